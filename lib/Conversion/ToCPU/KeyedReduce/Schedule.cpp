//===- Schedule.cpp - Cutting buckets into tasks --------------------------===//

#include "KeyedReduce.h"

using namespace mlir;
using namespace mlir::segops;
using namespace mlir::segops::cpu;

/// The last column of the table of tasks is 1 if the task met a stray.
static constexpr int64_t kStrayColumn = 4;

static void storeRow(Emitter &e, Value table, Index row,
                     ArrayRef<Index> fields) {
  for (auto [column, field] : llvm::enumerate(fields))
    e.store(field, table, {row, e.index(static_cast<int64_t>(column))});
}

Schedule::Schedule(Emitter &e, const Plan &plan, Ranges ranges,
                   Bool alwaysPrivate)
    : e(e), plan(plan), ranges(ranges) {
  // The ranges add up to less than twice the items.
  Index maxTasks = plan.numItems * 2 / plan.pieceLength + plan.numBuckets;
  tasks = e.allocate(e.getIndexType(), {maxTasks, e.index(kStrayColumn + 1)});
  merges = e.allocate(e.getIndexType(), {plan.numBuckets, e.index(3)});

  auto addBucket = [&](Index bucket, ValueRange counts) {
    Index task = e.index(counts[0]), merge = e.index(counts[1]),
          slot = e.index(counts[2]);
    Index first = e.loadIndex(ranges.first, {bucket});
    Index last = e.loadIndex(ranges.last, {bucket});
    // Fresh rows must be filled even if nothing lands in them.
    Index pieces = (last - first)
                       .ceilDiv(plan.pieceLength)
                       .max(plan.op.getFresh() ? 1 : 0);
    Index length = (last - first).ceilDiv(pieces.max(1));
    Bool isPrivate = pieces > e.select(alwaysPrivate, 0, 1);
    e.forRange(0, pieces, [&](Index piece) {
      Index begin = (first + piece * length).min(last);
      storeRow(e, tasks, task + piece,
               {bucket, begin, (begin + length).min(last),
                e.select(isPrivate, slot + piece, -1), e.index(0)});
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
  return {task, field(0), field(1), field(2), field(3)};
}

Schedule::Merge Schedule::getMerge(Index merge) const {
  auto field = [&](int64_t n) {
    return e.loadIndex(merges, {merge, e.index(n)});
  };
  return {field(0), field(1), field(2)};
}

/// Takes apart a key that is computed to be -1 for a dropped item: a branch on
/// the cause costs fewer instructions. The key may then be any negative number.
static void unfoldDrop(Index &key, Bool &isKept) {
  auto isMinusOne = [](Index value) { return value.getConstant() == -1; };
  Emitter &e = *key.e;
  if (auto max = key.value.getDefiningOp<arith::MaxSIOp>();
      max && isMinusOne(e.index(max.getRhs())))
    key = e.index(max.getLhs());
  if (auto select = key.value.getDefiningOp<arith::SelectOp>();
      select && isMinusOne(e.index(select.getFalseValue()))) {
    key = e.index(select.getTrueValue());
    isKept = isKept & Bool{&e, select.getCondition()};
  }
}

Schedule::Candidate Schedule::inspect(const Task &task, Index i) const {
  Region &region = plan.op.getItem();
  auto [item, ok] = canDeferChecks(region)
                        ? inlineWithDeferredChecks(e, region, i)
                        : std::pair(inlineItem(e, region, i), e.boolean(true));
  unfoldDrop(item.key, ok);
  Index row = item.key - plan.getFirstKey(task.bucket);
  return {ok & row.isBelow(plan.getNumRows(task.bucket)), ok & (item.key >= 0),
          row, item.scalars};
}

void Schedule::passOver(const Task &task, Index i) const {
  Index key = inlineItem(e, plan.op.getItem(), i).key;
  e.when((key >= 0) & e.boolean(plan.op.getFresh()), [&] {
    Index first = e.loadIndex(ranges.first, {key >> plan.shift});
    Index last = e.loadIndex(ranges.last, {key >> plan.shift});
    e.when(!(i - first).isBelow(last - first), [&] {
      e.store(e.index(1), tasks, {task.number, e.index(kStrayColumn)});
    });
  });
}

Bool Schedule::emitHasStrays() const {
  return e.foldIndex(0, numTasks, 0, [&](Index task, Index sum) {
    return sum + e.loadIndex(tasks, {task, e.index(kStrayColumn)});
  }) > 0;
}
