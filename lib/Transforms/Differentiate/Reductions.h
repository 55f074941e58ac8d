//===- Reductions.h - The reductions that rules are written in --*- C++ -*-===//

#ifndef SEGOPS_LIB_TRANSFORMS_DIFFERENTIATE_REDUCTIONS_H
#define SEGOPS_LIB_TRANSFORMS_DIFFERENTIATE_REDUCTIONS_H

#include "Builder/Generics.h"
#include "segops/Dialect/IR/Segops.h"

namespace mlir::segops {

/// Each element's position in row-major order, as `i64`.
Value emitPositions(Emitter &e, ArrayRef<Index> sizes);

/// Sums `tensor` over `dims`, which ascend, in ops that fuse with its producer.
Value emitSum(Emitter &e, Value tensor, ArrayRef<int64_t> dims);

/// A `segops.grouped_reduce`. `order` may be null.
Value emitGroupedReduce(Emitter &e, ReductionKind kind, Value data,
                        Value offsets, Value order);

/// Which segment each row belongs to: all that a gather, a scatter and a
/// segment reduction have in common.
struct SegmentIds {
  /// Reduces the rows of each segment.
  Value reduce(ReductionKind kind, Value data) const;
  /// How many rows each segment has, as `i64`.
  Value count() const;
  /// Gives each row the value of its segment, or zeros if it is dropped. This
  /// is the transpose of a sum.
  Value spread(Value perSegment) const;

  Emitter &e;
  Value ids;
  Index numSegments;
  /// The same segments as a grouping, if there is one.
  Value offsets = nullptr, order = nullptr;
};

} // namespace mlir::segops

#endif // SEGOPS_LIB_TRANSFORMS_DIFFERENTIATE_REDUCTIONS_H
