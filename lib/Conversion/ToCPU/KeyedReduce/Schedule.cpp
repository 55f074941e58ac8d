//===- Schedule.cpp - Cutting buckets into tasks --------------------------===//

#include "KeyedReduce.h"

using namespace mlir;
using namespace mlir::segops;
using namespace mlir::segops::cpu;

static void storeRow(Emitter &e, Value table, Index row,
                     ArrayRef<Index> fields) {
  for (auto [column, field] : llvm::enumerate(fields))
    e.store(field, table, {row, e.index(static_cast<int64_t>(column))});
}

Schedule::Schedule(Emitter &e, const Plan &plan, Ranges ranges, bool fresh,
                   Bool alwaysPrivate)
    : e(e) {
  // The ranges add up to less than twice the items.
  Index maxTasks = plan.numItems * 2 / plan.pieceLength + plan.numBuckets;
  tasks = e.allocate(e.getIndexType(), {maxTasks, e.index(4)});
  merges = e.allocate(e.getIndexType(), {plan.numBuckets, e.index(3)});

  auto addBucket = [&](Index bucket, ValueRange counts) {
    Index task = e.index(counts[0]), merge = e.index(counts[1]),
          slot = e.index(counts[2]);
    Index first = e.loadIndex(ranges.first, {bucket});
    Index last = e.loadIndex(ranges.last, {bucket});
    // Fresh rows must be filled even if nothing lands in them.
    Index pieces = (last - first).ceilDiv(plan.pieceLength).max(fresh ? 1 : 0);
    Index length = (last - first).ceilDiv(pieces.max(1));
    Bool isPrivate = pieces > e.select(alwaysPrivate, 0, 1);
    e.forRange(0, pieces, [&](Index piece) {
      Index begin = first + piece * length;
      storeRow(e, tasks, task + piece,
               {bucket, begin, (begin + length).min(last),
                e.select(isPrivate, slot + piece, -1)});
    });
    // Overwritten by the next bucket, unless it is counted.
    storeRow(e, merges, merge, {bucket, slot, pieces});
    return Values{task + pieces, merge + e.select(isPrivate, 1, 0),
                  slot + e.select(isPrivate, pieces, 0)};
  };
  Values counts = e.fold(0, plan.numBuckets, Values(3, e.index(0)), addBucket);
  numTasks = e.index(counts[0]);
  numMerges = e.index(counts[1]);
  numSlots = e.index(counts[2]);
}

Schedule::Task Schedule::getTask(Index task) const {
  auto field = [&](int64_t n) {
    return e.loadIndex(tasks, {task, e.index(n)});
  };
  return {field(0), field(1), field(2), field(3)};
}

Schedule::Merge Schedule::getMerge(Index merge) const {
  auto field = [&](int64_t n) {
    return e.loadIndex(merges, {merge, e.index(n)});
  };
  return {field(0), field(1), field(2)};
}
