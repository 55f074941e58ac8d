//===- Buckets.h - Cutting keys into buckets, items into pieces -*- C++ -*-===//

#ifndef SEGOPS_LIB_TARGET_CPU_KEYEDREDUCE_BUCKETS_H
#define SEGOPS_LIB_TARGET_CPU_KEYEDREDUCE_BUCKETS_H

#include "Plan.h"

namespace mlir::segops::cpu {

/// What one task works on: the items, or the entries of a partition, from
/// `begin` up to `end`, and a bucket of `numRows` keys from `firstKey` on.
struct Task {
  Index begin, end, firstKey, numRows;
};

/// Takes what all of a task's items for one row combine to.
using FlushFn = function_ref<void(Index row, const RowState &)>;

/// Buckets of 2^`shift` neighbouring keys, whose tables fit in cache.
struct Buckets {
  explicit Buckets(const Plan &plan);

  Index getFirstKey(Index bucket) const { return bucket << shift; }
  Index getNumRows(Index bucket) const {
    return (numKeys - getFirstKey(bucket)).min(maxRows);
  }

  Index numKeys, shift, maxRows, count;
};

/// The most items that one task should take from a bucket of `numRows` keys. A
/// bucket with more is cut into *pieces*, whose results are then merged.
Index getPieceLength(const Plan &plan, Index numRows, Index numBuckets);

/// Bucket `b` has its items, or its entries, among `[first[b], last[b])`.
struct Ranges {
  explicit Ranges(const Buckets &buckets);
  Scratch scratch;
  Value first, last;
};

} // namespace mlir::segops::cpu

#endif // SEGOPS_LIB_TARGET_CPU_KEYEDREDUCE_BUCKETS_H
