//===- Fusion.h - Fusing pointwise ops into primitives ----------*- C++ -*-===//

#ifndef SEGOPS_LIB_TRANSFORMS_FUSION_FUSION_H
#define SEGOPS_LIB_TRANSFORMS_FUSION_FUSION_H

#include "Builder/Emitter.h"
#include "Dialect/Internal/Internal.h"

#include "mlir/Dialect/Linalg/IR/Linalg.h"

namespace mlir::segops {

/// False for a host's op that holds ops or types which only the host knows.
bool canJoinKernel(linalg::LinalgOp op);

/// Whether `op` is a linalg op that makes each element of one tensor on its
/// own, with no effects.
bool isPointwise(Operation *op);

/// Whether a reader of the result of `op` could compute it instead: it is
/// pointwise, or a `map_items` with no sum.
bool isFusableProducer(Operation *op);

/// The addition of `op`, if that only sums along its last loop, with no
/// effects, in a type whose sums may be taken in any order. Otherwise null.
Operation *findRowSum(linalg::LinalgOp op);

/// The one op that reads the elements of `tensor`, if it is in the same block.
Operation *getOnlyReader(Value tensor);

/// Tells `--remarks-filter=fusion` that `op` stays an op of its own.
void remarkNotFused(Operation *op, StringRef reason);

/// Computes in `op` the producers of its inputs, where that pays. It erases
/// those that nothing else reads, and adds them to `erased`.
void fuseProducers(StructuredOpInterface op, DenseSet<Operation *> &erased);

/// Likewise, for a linalg op that is pointwise or a row sum. It becomes a
/// `map_items` if a gather fuses into it, or if `alwaysConverts`.
void fuseProducers(linalg::LinalgOp op, bool alwaysConverts,
                   DenseSet<Operation *> &erased);

/// Computes in the `item` region of `op` the cheap pointwise ops that give its
/// ids, unless another reduction reads those too.
void fuseKeys(KeyedReduceOp op);

/// Moves into the `finish` of `op` the pointwise op that alone reads its
/// result. Returns whether there was one.
bool fuseConsumer(KeyedReduceOp op);

} // namespace mlir::segops

#endif // SEGOPS_LIB_TRANSFORMS_FUSION_FUSION_H
