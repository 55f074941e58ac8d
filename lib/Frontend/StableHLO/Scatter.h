//===- Scatter.h - What the scatters of several dialects share --*- C++ -*-===//

#ifndef SEGOPS_LIB_FRONTEND_STABLEHLO_SCATTER_H
#define SEGOPS_LIB_FRONTEND_STABLEHLO_SCATTER_H

#include "Windows.h"

namespace mlir::segops::stablehlo {

struct ScatterCombiner {
  /// As `getCombinerName` gives it.
  StringRef name;
  /// It takes an element of each input, and then of each of the updates.
  function_ref<Results(ValueRange)> emit;
};

/// `windows` must have their sizes, and each input the type of its updates.
Results emitScatter(Node &node, const Windows &windows, ArrayRef<Value> inputs,
                    ArrayRef<Value> updates, ScatterCombiner combiner);

/// A scatter by one id for each slice of `updates` along `dim`.
struct SliceScatter {
  Value updates, ids;
  int64_t dim;
};

/// torch-mlir lists the coordinates of every element of a scatter, even if its
/// index is a vector that has been broadcast. This finds that vector again.
std::optional<SliceScatter> findSlices(Emitter &e, Value updates,
                                       Value coordinates);

} // namespace mlir::segops::stablehlo

#endif // SEGOPS_LIB_FRONTEND_STABLEHLO_SCATTER_H
