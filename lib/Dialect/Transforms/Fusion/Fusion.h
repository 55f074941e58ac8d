//===- Fusion.h - Fusing linalg ops into keyed_reduce -----------*- C++ -*-===//

#ifndef SEGOPS_LIB_DIALECT_TRANSFORMS_FUSION_FUSION_H
#define SEGOPS_LIB_DIALECT_TRANSFORMS_FUSION_FUSION_H

#include "Dialect/Internal/Internal.h"
#include "Support/Emitter.h"

#include "mlir/Dialect/Linalg/IR/Linalg.h"

namespace mlir::segops {

/// False for a host's op that holds ops or types which only the host knows.
bool canJoinKernel(linalg::LinalgOp op);

/// Whether `op` makes each element of one tensor on its own, with no effects.
bool isPointwise(Operation *op);

/// What `op` yields in the iteration `loops`. `known`, if not null, stands in
/// for each read of `operand`.
Value inlineIteration(Emitter &e, linalg::LinalgOp op, ArrayRef<Value> loops,
                      Value operand, Value known);

/// Likewise, the element of a pointwise op at `indices`.
Value inlinePoint(Emitter &e, linalg::LinalgOp op, ArrayRef<Value> indices,
                  Value operand = nullptr, Value known = nullptr);

/// A cast, a collapse or an expansion.
bool isReshape(Operation *op);

/// What `tensor` is a reshape of, or else itself.
Value skipReshapes(Value tensor);

/// The indices into a shape `to` of the element at `indices` of a shape `from`,
/// where `reshape` turns one into the other, whichever way round.
Values mapIndices(Emitter &e, Operation *reshape, ArrayRef<Value> indices,
                  ArrayRef<Index> from, ArrayRef<Index> to);

/// Computes in `body` the pointwise ops that only it reads, and reads once per
/// element because it moves on with a value for which `isItem`. Returns whether
/// there were any. One that reads `updated`, if that is not null, stays.
bool absorbProducers(Region &body, function_ref<bool(Value)> isItem,
                     Value updated = nullptr);

/// Computes in the regions of `op` what only it reads.
void fuseProducers(KeyedReduceOp op);

/// Moves into its `finish` the op that alone reads its result. Returns the new
/// reduction, or null if there is nothing to fuse.
KeyedReduceOp fuseConsumer(KeyedReduceOp op);

} // namespace mlir::segops

#endif // SEGOPS_LIB_DIALECT_TRANSFORMS_FUSION_FUSION_H
