//===- Decompose.h - The public ops in terms of primitives ------*- C++ -*-===//

#ifndef SEGOPS_LIB_TRANSFORMS_DECOMPOSE_DECOMPOSE_H
#define SEGOPS_LIB_TRANSFORMS_DECOMPOSE_DECOMPOSE_H

#include "Builder/Emitter.h"
#include "Dialect/Internal/Internal.h"

namespace mlir::segops {

class Groupings;

/// Each returns the op's results. Their types may differ from the declared ones
/// in signs, and in static sizes that the decomposition has checked.
Values decompose(Emitter &e, GatherOp op);
Values decompose(Emitter &e, GroupOp op, Groupings &groupings);
Values decompose(Emitter &e, GroupedJoinOp op, Groupings &groupings);
Values decompose(Emitter &e, SparseBincountOp op);
Values decompose(Emitter &e, SparseSplitOp op, bool slicesAreApart = false);
Values decompose(Emitter &e, StringsFromOffsetsOp op);
Values decompose(Emitter &e, StringsToOffsetsOp op);
Values decompose(Emitter &e, UnsortedSegmentJoinOp op);
Values decompose(Emitter &e, ScatterOpInterface op);

/// With `prefersIds`, an op on a grouping reads the ids of that where they are
/// known, and faster.
Values decompose(Emitter &e, ReductionOpInterface op, Groupings &groupings,
                 bool prefersIds);

Values decompose(Emitter &e, SegmentMatmulOp op, Groupings &groupings,
                 bool asGroupedProduct);
Values decompose(Emitter &e, GroupedMatmulOp op, Groupings &groupings,
                 bool asGroupedProduct);

/// Whether `op` sums outer products that are large enough for that primitive.
bool suitsGroupedProduct(ReductionOpInterface op);
Values decomposeToGroupedProduct(Emitter &e, ReductionOpInterface op,
                                 Groupings &groupings);

bool suitsSlicesApart(SparseSplitOp op);
/// Gives such a split's `group_by` one destination for all keys again.
void mergeDestsOfKeys(GroupByOp op);

bool suitsGroupSpans(UnsortedSegmentJoinOp op);
Values decomposeToGroupSpans(Emitter &e, UnsortedSegmentJoinOp op);

/// What a decomposition has made of `result`, in the type that was declared.
Value emitAsDeclared(Emitter &e, Value made, OpResult result);

} // namespace mlir::segops

#endif // SEGOPS_LIB_TRANSFORMS_DECOMPOSE_DECOMPOSE_H
