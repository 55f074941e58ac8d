//===- KeyedReduce.h - The CPU kernel of keyed_reduce -----------*- C++ -*-===//
//
// Every strategy is the same three steps, sized and fed differently:
//
//   1. Cut the keys into *buckets* whose accumulators fit in cache (Plan), and
//      find each bucket's *entries*: a range of the items themselves if keys
//      come roughly in order (Survey), or else of a sorted copy (Partition).
//   2. Make a task of each bucket, or of each *piece* of a bucket with too many
//      entries (Schedule).
//   3. Run the tasks (Accumulate). One either combines its entries into a Table
//      as they come, or sorts them and sums each key's *run* in registers
//      (Runs). A piece's table is a *slot*, and slots are merged in order.
//
// With few keys there is one bucket in many pieces; a small input is one bucket
// in one piece; a hot key is a bucket in pieces among others that are whole.
// Within a piece, entries combine in item order. For an inexact combiner the
// cuts depend on shapes and data alone, so its bits never depend on threads.
//
//===----------------------------------------------------------------------===//

#ifndef SEGOPS_LIB_CONVERSION_TOCPU_KEYEDREDUCE_KEYEDREDUCE_H
#define SEGOPS_LIB_CONVERSION_TOCPU_KEYEDREDUCE_KEYEDREDUCE_H

#include "../Hints.h"
#include "../Rows.h"
#include "../Tasks.h"

#include "segops/Codegen/Combiner.h"
#include "segops/Codegen/Regions.h"
#include "segops/Codegen/Types.h"

namespace mlir::segops::cpu {

/// What follows from the sizes, and from a glance at the keys. `dest` must not
/// be empty.
struct Plan {
  Plan(Emitter &e, KeyedReduceOp op);

  Index getFirstKey(Index bucket) const { return bucket << shift; }
  Index getNumRows(Index bucket) const {
    return (numKeys - getFirstKey(bucket)).min(bucketRows);
  }

  /// A handle, whose accessors are not `const`.
  mutable KeyedReduceOp op;
  Combiner combiner;
  Index numItems, numKeys, width, valueBytes;
  /// Whether a row is of static width and costs less to move than to look up.
  bool movesValues;
  /// Whether tasks sum runs, when there are several buckets.
  bool usesRuns;
  /// Whether a row's count lies beside its values, in one more column.
  bool hasCountColumn;
  /// Whether all the work is worth only one task.
  Bool isSmall;
  /// Whether a survey could find the keys in order.
  Bool mayBeInOrder;
  /// Whether each piece can afford accumulators for every key.
  Bool hasFewKeys;
  /// A key's bucket is `key >> shift`.
  Index shift, bucketRows, numBuckets;
  /// Whether a bucket's accumulators outgrow the level-2 cache.
  Bool hasLargeBuckets;
  /// The most entries in a piece.
  Index pieceLength;
};

/// Bucket `b` has its entries among `[first[b], last[b])`.
struct Ranges {
  Value first, last;
};

/// Looks at a few keys. Returns whether they roughly ascend, and whether they
/// also differ.
std::pair<Bool, Bool> emitGlance(Emitter &e, KeyedReduceOp op);

/// Sets `ranges` to the items that may belong to each bucket; together they
/// cover every item. Returns whether they overlap little enough to be worth
/// scanning. If `isExact`, it checks every item; otherwise it guesses from
/// samples, and an item may lie outside its bucket's range.
Bool emitSurvey(Emitter &e, const Plan &plan, Ranges ranges, Bool isExact);

/// Arrays that say, for some items, where each goes and what its value is.
class Entries {
public:
  Entries(Emitter &e, const Plan &plan, Index count);

  /// `row` is that of the item's key within its bucket.
  void store(Index entry, Index row, ValueRange itemScalars) const;
  void storeRow(Index entry, Index row) const;
  Index loadRow(Index entry) const;
  Values loadScalars(Index entry) const;
  /// An entry's value, given what `loadScalars` returned for it.
  Value loadValue(Index entry, Index column, ValueRange itemScalars) const;
  void prefetch(Index entry, int64_t bytesAhead) const;
  void release() const;

private:
  Emitter &e;
  const Plan &plan;
  Value rows;
  /// Null unless the plan moves values.
  Value values;
  /// One per scalar of an item; null where it is unused or values move.
  Values scalars;
};

/// Checks the items, sorts them stably by bucket into `entries`, and sets
/// `ranges`.
void emitPartition(Emitter &e, const Plan &plan, const Entries &entries,
                   Ranges ranges);

using ReduceFn = function_ref<void(KeyedReduceOp)>;

/// Has `reduce` emit `op`, or parts of it, with a gather that reads from a copy
/// of its table where that pays.
void emitWithCopiedTable(Emitter &e, KeyedReduceOp op, ReduceFn reduce);

/// How many entries ahead to fetch.
Index getPrefetchDistance(const Plan &plan);
/// Starts to fetch a row of a matrix of accumulators.
void emitRowPrefetch(Emitter &e, const Plan &plan, Value matrix, Index row);
/// Starts to fetch what the value of an item with these scalars will read.
void emitValuePrefetch(Emitter &e, const Plan &plan, ValueRange scalars);

/// The tables of tasks and of merges.
class Schedule {
public:
  /// If `alwaysPrivate`, a bucket in one piece gets a slot too.
  Schedule(Emitter &e, const Plan &plan, Ranges ranges, Bool alwaysPrivate);

  struct Task {
    /// `slot` is -1 for a whole bucket.
    Index number, bucket, begin, end, slot;
  };
  struct Merge {
    Index bucket, firstSlot, numSlots;
  };
  Task getTask(Index task) const;
  Merge getMerge(Index merge) const;

  struct Candidate {
    /// Whether the item passes its checks and is in the task's bucket.
    Bool isOwn;
    /// Whether it passes them and is not dropped.
    Bool isKept;
    /// Its key less the bucket's first.
    Index row;
    Values scalars;
  };
  Candidate inspect(const Task &task, Index item) const;
  /// For an item that is not the task's own: checks it, and that it is in the
  /// range of its own bucket.
  void passOver(const Task &task, Index item) const;
  /// Whether any task met an item that lies outside its bucket's range.
  Bool emitHasStrays() const;
  void emitRelease() { e.release({tasks, merges}); }

  Index numTasks, numMerges, numSlots;

private:
  Emitter &e;
  const Plan &plan;
  Ranges ranges;
  Value tasks, merges;
};

using RowFn = function_ref<Value(Index column)>;

/// The accumulators of one bucket: rows of `values` from `base`, with their
/// counts if `finish` needs them.
struct Table {
  static Table allocate(Emitter &e, const Plan &plan, Index rows);
  static Table select(Bool condition, const Table &lhs, const Table &rhs);

  Value load(Index row, Index column) const;
  Index loadCount(Index row) const;
  void store(Index row, Index count, RowFn value) const;
  /// The row loop, which LLVM vectorises. It leaves the count alone.
  void combine(Index row, RowFn value) const;
  /// Likewise, for one more entry.
  void add(Index row, RowFn value) const;
  void release() const { base.e->release({values, counts}); }

  const Plan &plan;
  Value values, counts;
  Index base;

private:
  void storeCount(Index row, Index count) const;
};

/// Takes what all the entries of a row combine to.
using FlushFn = function_ref<void(Index row, Index count, RowFn)>;

/// Sorts a task's entries, and flushes every row of its bucket.
void emitEntryRuns(Emitter &e, const Plan &plan, const Schedule::Task &task,
                   const Entries &partition, FlushFn flush);

/// Likewise for a task's items, which it does not sort. Returns whether they
/// were in order; if not, what it flushed is wrong.
Bool emitItemRuns(Emitter &e, const Plan &plan, const Schedule &schedule,
                  const Schedule::Task &task, FlushFn flush);

/// Runs the tasks and the merges. Entries are those of `partition` if
/// `isPartitioned`, and otherwise the items.
void emitAccumulate(Emitter &e, const Plan &plan, const Schedule &schedule,
                    const Entries &partition, Bool isPartitioned);

} // namespace mlir::segops::cpu

#endif // SEGOPS_LIB_CONVERSION_TOCPU_KEYEDREDUCE_KEYEDREDUCE_H
