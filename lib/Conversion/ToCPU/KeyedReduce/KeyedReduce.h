//===- KeyedReduce.h - The CPU kernel of keyed_reduce -----------*- C++ -*-===//
//
// Every strategy is the same three steps, sized and fed differently:
//
//   1. Cut the keys into *buckets* whose accumulators fit in cache (Plan), and
//      find each bucket's *entries*: a range of the items themselves if keys
//      come roughly in order (Survey), or else of a sorted copy (Partition).
//   2. Make a task of each bucket, or of each *piece* of a bucket with too many
//      entries (Schedule).
//   3. Run the tasks. A piece has private accumulators, in a *slot*, and slots
//      are merged in order afterwards (Accumulate).
//
// With few keys there is one bucket in many pieces; a small input is one bucket
// in one piece; a hot key is a bucket in pieces among others that are whole.
// Within a piece, entries combine in item order. For an inexact combiner the
// cuts depend on shapes and data alone, so its bits never depend on threads.
//
//===----------------------------------------------------------------------===//

#ifndef SEGOPS_LIB_CONVERSION_TOCPU_KEYEDREDUCE_KEYEDREDUCE_H
#define SEGOPS_LIB_CONVERSION_TOCPU_KEYEDREDUCE_KEYEDREDUCE_H

#include "../Tasks.h"

#include "segops/Codegen/Combiner.h"
#include "segops/Codegen/Regions.h"
#include "segops/Codegen/Types.h"

namespace mlir::segops::cpu {

/// What follows from the sizes alone. `dest` must not be empty.
struct Plan {
  Plan(Emitter &e, KeyedReduceOp op);

  Index getFirstKey(Index bucket) const { return bucket << shift; }
  Index getNumRows(Index bucket) const {
    return (numKeys - getFirstKey(bucket)).min(bucketRows);
  }

  Index numItems, numKeys, width;
  /// Whether a row is of static width and costs less to move than to look up.
  bool isNarrow;
  /// Whether all the work is worth only one task.
  Bool isSmall;
  /// Whether each piece can afford accumulators for every key.
  Bool hasFewKeys;
  /// A key's bucket is `key >> shift`.
  Index shift, bucketRows, numBuckets;
  /// The most entries in a piece.
  Index pieceLength;
};

/// Bucket `b` has its entries among `[first[b], last[b])`.
struct Ranges {
  Value first, last;
};

/// Checks every item, and sets `ranges` to the items that may belong to each
/// bucket. Returns whether they overlap little enough to be worth scanning.
Bool emitSurvey(Emitter &e, KeyedReduceOp op, const Plan &plan, Ranges ranges);

/// The items, stably sorted by bucket.
class Partition {
public:
  /// Allocates room for the items if `needed`.
  Partition(Emitter &e, KeyedReduceOp op, const Plan &plan, Bool needed);

  /// Sorts the items, which must have been checked, and sets `ranges`.
  void emitSort(Ranges ranges);
  /// The row of an entry's key within its bucket.
  Index emitRow(Index entry);
  /// An entry's value, given what `emitScalars` returned for it.
  Value emitValue(Index entry, Index column, ValueRange scalars);
  Values emitScalars(Index entry);
  /// Starts to fetch what `emitValue` will read out of order.
  void emitPrefetch(Index entry);
  void emitRelease();

private:
  Emitter &e;
  KeyedReduceOp op;
  const Plan &plan;
  Value rows;
  /// Null if values are looked up, rather than moved with their items.
  Value values;
  /// One per scalar of an item; null where it is unused or values move.
  Values scalars;
};

/// Calls `prefetch` for the start of a row: enough columns of `element` to hand
/// over to the hardware's prefetcher.
void forEachLineOfRow(Emitter &e, Index width, Type element,
                      function_ref<void(Index column)> prefetch);

/// Starts to fetch what the value of an item with these scalars will read.
void emitValuePrefetch(Emitter &e, KeyedReduceOp op, const Plan &plan,
                       ValueRange scalars);

/// The tables of tasks and of merges.
class Schedule {
public:
  /// If `alwaysPrivate`, a bucket in one piece gets a slot too.
  Schedule(Emitter &e, const Plan &plan, Ranges ranges, bool fresh,
           Bool alwaysPrivate);

  struct Task {
    /// `slot` is -1 for a whole bucket.
    Index bucket, begin, end, slot;
  };
  struct Merge {
    Index bucket, firstSlot, numSlots;
  };
  Task getTask(Index task) const;
  Merge getMerge(Index merge) const;
  void emitRelease() { e.release({tasks, merges}); }

  Index numTasks, numMerges, numSlots;

private:
  Emitter &e;
  Value tasks, merges;
};

/// Runs the tasks and the merges. Entries are those of `partition` if
/// `isPartitioned`, and otherwise the items.
void emitAccumulate(Emitter &e, KeyedReduceOp op, const Plan &plan,
                    const Schedule &schedule, Partition &partition,
                    Bool isPartitioned);

} // namespace mlir::segops::cpu

#endif // SEGOPS_LIB_CONVERSION_TOCPU_KEYEDREDUCE_KEYEDREDUCE_H
