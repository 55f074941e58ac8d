//===- Ties.h - Which results update which arguments ------------*- C++ -*-===//

#ifndef SEGOPS_LIB_DIALECT_TRANSFORMS_TIES_H
#define SEGOPS_LIB_DIALECT_TRANSFORMS_TIES_H

#include "mlir/Dialect/Func/IR/FuncOps.h"

namespace mlir::segops {

struct Tie {
  unsigned argument;
  /// Whether a scatter on the way has `use_locking`.
  bool locked;
};

/// The argument of `func` that `result` comes from, on every path, through the
/// destinations of scatters, of which there is at least one.
std::optional<Tie> findTie(func::FuncOp func, Value result);

} // namespace mlir::segops

#endif // SEGOPS_LIB_DIALECT_TRANSFORMS_TIES_H
