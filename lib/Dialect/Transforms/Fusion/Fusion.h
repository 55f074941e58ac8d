//===- Fusion.h - Fusing linalg ops into keyed_reduce -----------*- C++ -*-===//

#ifndef SEGOPS_LIB_DIALECT_TRANSFORMS_FUSION_FUSION_H
#define SEGOPS_LIB_DIALECT_TRANSFORMS_FUSION_FUSION_H

#include "segops/Codegen/Emitter.h"
#include "segops/Dialect/IR/Segops.h"

#include "mlir/Dialect/Linalg/IR/Linalg.h"

namespace mlir::segops {

/// Whether `op` makes each element of one tensor on its own, with no effects.
bool isPointwise(Operation *op);

/// The element of such an op at `indices`. `known`, if not null, stands in for
/// each read of `operand`.
Value inlinePoint(Emitter &e, linalg::LinalgOp op, ArrayRef<Value> indices,
                  Value operand = nullptr, Value known = nullptr);

/// A cast, a collapse or an expansion.
bool isReshape(Operation *op);

/// The indices into a shape `to` of the element at `indices` of a shape `from`,
/// where `reshape` turns one into the other, whichever way round.
Values mapIndices(Emitter &e, Operation *reshape, ArrayRef<Value> indices,
                  ArrayRef<Index> from, ArrayRef<Index> to);

/// Computes in the regions of `op` what only it reads.
void fuseProducers(KeyedReduceOp op);

/// Moves into its `finish` the op that alone reads its result. Returns the new
/// reduction, or null if there is nothing to fuse.
KeyedReduceOp fuseConsumer(KeyedReduceOp op);

} // namespace mlir::segops

#endif // SEGOPS_LIB_DIALECT_TRANSFORMS_FUSION_FUSION_H
