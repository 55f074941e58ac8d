//===- Decompose.h - The public ops in terms of primitives ------*- C++ -*-===//

#ifndef SEGOPS_LIB_DIALECT_TRANSFORMS_DECOMPOSE_DECOMPOSE_H
#define SEGOPS_LIB_DIALECT_TRANSFORMS_DECOMPOSE_DECOMPOSE_H

#include "segops/Codegen/Emitter.h"
#include "segops/Dialect/IR/Segops.h"

namespace mlir::segops {

/// Each returns the op's results. Their types may differ from the declared ones
/// in signs, and in static sizes that the decomposition has checked.
Values decompose(Emitter &e, GatherOp op);
Values decompose(Emitter &e, ScatterAddOp op);
Values decompose(Emitter &e, ScatterMaxOp op);
Values decompose(Emitter &e, UnsortedSegmentMaxOp op);
Values decompose(Emitter &e, UnsortedSegmentMeanOp op);
Values decompose(Emitter &e, UnsortedSegmentMinOp op);
Values decompose(Emitter &e, UnsortedSegmentProdOp op);
Values decompose(Emitter &e, UnsortedSegmentSqrtNOp op);
Values decompose(Emitter &e, UnsortedSegmentSumOp op);
Values decompose(Emitter &e, UnsortedSegmentJoinOp op);
Values decompose(Emitter &e, ScatterMinOp op);
Values decompose(Emitter &e, SparseBincountOp op);
Values decompose(Emitter &e, SparseSplitOp op);

bool suitsGroupSpans(UnsortedSegmentJoinOp op);
Values decomposeToGroupSpans(Emitter &e, UnsortedSegmentJoinOp op);

/// Maps an item's number to its key and further scalars.
using ItemFn = function_ref<Values(Index item)>;
/// Maps a column and those scalars to an element.
using ValueFn = function_ref<Value(Index column, ValueRange scalars)>;

struct Reduction {
  CombinerKind combiner;
  Index numItems;
  Value dest;
  bool fresh;
  ItemFn item;
  ValueFn value;
  function_ref<Value(Value accumulator, Index count)> finish = nullptr;
};
Value emitKeyedReduce(Emitter &e, const Reduction &reduction);

/// Returns the offsets, and then `dests` filled. `value` is told which of them
/// it is filling.
Values emitGroupBy(
    Emitter &e, Index numItems, Index numKeys, ArrayRef<Value> dests,
    ItemFn item,
    function_ref<Value(size_t dest, Index column, ValueRange scalars)> value);

} // namespace mlir::segops

#endif // SEGOPS_LIB_DIALECT_TRANSFORMS_DECOMPOSE_DECOMPOSE_H
