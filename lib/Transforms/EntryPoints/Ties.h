//===- Ties.h - Which results update which arguments ------------*- C++ -*-===//

#ifndef SEGOPS_LIB_TRANSFORMS_ENTRYPOINTS_TIES_H
#define SEGOPS_LIB_TRANSFORMS_ENTRYPOINTS_TIES_H

#include "mlir/Dialect/Func/IR/FuncOps.h"

namespace mlir::segops {

/// On a public function: the only arguments that it may update in place.
inline constexpr StringLiteral kUpdatesAttrName = "segops.updates";

struct Tie {
  unsigned argument;
  /// Whether a scatter on the way has `use_locking`.
  bool locked;
  /// The argument, the result, and every value in between.
  SetVector<Value> versions;
  /// The uses that pass one version on to the next.
  DenseSet<OpOperand *> links;
};

/// The argument of `func` that `result` comes from, on every path, through the
/// destinations of scatters, of which there is at least one.
std::optional<Tie> findTie(func::FuncOp func, Value result);

/// Gives a copy to every other op that might write to a version of `tie`.
/// Bufferization would lend it the caller's buffer once that version is dead,
/// and an error would then leave neither the old value nor a new one there.
void protectTie(const Tie &tie);

} // namespace mlir::segops

#endif // SEGOPS_LIB_TRANSFORMS_ENTRYPOINTS_TIES_H
