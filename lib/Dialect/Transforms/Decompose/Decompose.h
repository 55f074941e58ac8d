//===- Decompose.h - The public ops in terms of primitives ------*- C++ -*-===//

#ifndef SEGOPS_LIB_DIALECT_TRANSFORMS_DECOMPOSE_DECOMPOSE_H
#define SEGOPS_LIB_DIALECT_TRANSFORMS_DECOMPOSE_DECOMPOSE_H

#include "Dialect/Internal/Internal.h"
#include "Support/Emitter.h"

namespace mlir::segops {

/// Rows that are grouped already, as `keyed_reduce` takes them. Either vector
/// may be null.
struct Grouping {
  Value offsets = {}, order = {};
};

/// Each returns the op's results. Their types may differ from the declared ones
/// in signs, and in static sizes that the decomposition has checked.
Values decompose(Emitter &e, GatherOp op);
Values decompose(Emitter &e, GroupOp op);
Values decompose(Emitter &e, GroupedJoinOp op);
Values decompose(Emitter &e, SparseBincountOp op);
Values decompose(Emitter &e, SparseSplitOp op, bool slicesAreApart = false);
Values decompose(Emitter &e, StringsFromOffsetsOp op);
Values decompose(Emitter &e, StringsToOffsetsOp op);
Values decompose(Emitter &e, UnsortedSegmentJoinOp op);
Values decomposeScatter(Emitter &e, Operation *op);

/// For an op that has a `ReductionKind`. Reductions by the same ids may pass
/// the same `shared`: the first fills it in, and all of them use it.
Values decomposeReduction(Emitter &e, Operation *op,
                          Grouping *shared = nullptr);

/// The reductions in `block` that gain by sharing a grouping, in order. Those
/// in one list have the same ids.
SmallVector<SmallVector<Operation *>> findSharedGroupings(Block &block);

bool suitsSlicesApart(SparseSplitOp op);
/// Gives such a split's `group_by` one destination for all keys again.
void mergeDestsOfKeys(GroupByOp op);

bool suitsGroupSpans(UnsortedSegmentJoinOp op);
Values decomposeToGroupSpans(Emitter &e, UnsortedSegmentJoinOp op);

/// What a decomposition has made of `result`, in the type that was declared.
Value emitAsDeclared(Emitter &e, Value made, OpResult result);

} // namespace mlir::segops

#endif // SEGOPS_LIB_DIALECT_TRANSFORMS_DECOMPOSE_DECOMPOSE_H
