//===- Accumulate.cpp - Running tasks, and merging slots ------------------===//

#include "KeyedReduce.h"

using namespace mlir;
using namespace mlir::segops;
using namespace mlir::segops::cpu;

/// Tiny rows are bound by instructions. A group shares its prefetches and its
/// loop's overhead, and its keys still fit in registers.
static constexpr int64_t kGroupLength = 4;

namespace {
class Accumulator {
public:
  Accumulator(Emitter &e, const Plan &plan, const Schedule &schedule)
      : e(e), op(plan.op), plan(plan), schedule(schedule),
        finishes(!op.getFinish().empty()),
        slotRows(plan.bucketRows +
                 e.index(kPaddingBytes).ceilDiv(plan.valueBytes)),
        slots(Table::allocate(e, plan, schedule.numSlots * slotRows)) {}

  void emitTask(Index number, const Entries &partition, Bool isPartitioned);
  void emitMerges();
  void emitRelease() { slots.release(); }

private:
  Table getSlot(Index slot) const {
    return {plan, slots.values, slots.counts, slot * slotRows};
  }

  void commit(Index key, Index count, RowFn value);
  void prefetchItems(const Table &table, const Schedule::Task &task,
                     Index first, int64_t count);
  void combineItems(const Table &table, const Schedule::Task &task);
  void combineEntries(const Table &table, const Schedule::Task &task,
                      const Entries &partition);
  void fillTable(const Schedule::Task &task, const Entries &partition,
                 Bool isPartitioned);

  Emitter &e;
  KeyedReduceOp op;
  const Plan &plan;
  const Schedule &schedule;
  bool finishes;
  Index slotRows;
  Table slots;
};
} // namespace

/// Writes what all the entries of a key combine to, to `dest`.
void Accumulator::commit(Index key, Index count, RowFn value) {
  forEachColumn(e, plan.width, [&](Index j) {
    Value x = value(j);
    if (finishes)
      x = inlineFinish(e, op.getFinish(), x, count, key, j);
    else if (!op.getFresh())
      x = plan.combiner.emitCombine(e, e.load(op.getDest(), {key, j}), x);
    e.store(x, op.getDest(), {key, j});
  });
}

/// Starts to fetch what the items from `first` on will need, `count` of them.
void Accumulator::prefetchItems(const Table &table, const Schedule::Task &task,
                                Index first, int64_t count) {
  emitItemReadAhead(e, op.getItem(), first);
  emitValueReadAhead(e, op.getItem(), op.getValue(), first);
  // A later item is not checked yet. A wrong key only wastes its prefetch.
  if (!canDeferChecks(op.getItem()))
    return;
  Index later = (first + getPrefetchDistance(plan)).min(task.end - count);
  if (!plan.movesValues)
    emitValuePrefetch(e, plan, schedule.inspect(task, later).scalars);
  e.when(plan.hasLargeBuckets, [&] {
    for (int64_t n : llvm::seq(count))
      emitRowPrefetch(e, plan, table.values,
                      table.base + schedule.inspect(task, later + n).row);
  });
}

///   for each group of the task's items:
///     if all are its own: table[key] = combine(table[key], value), for each
///     else: the same for those that are, and pass the others over
void Accumulator::combineItems(const Table &table, const Schedule::Task &task) {
  auto add = [&](const Schedule::Candidate &item) {
    table.add(item.row, [&](Index j) {
      return inlineValue(e, op.getValue(), j, item.scalars);
    });
  };
  auto addOne = [&](Index i) {
    Schedule::Candidate item = schedule.inspect(task, i);
    e.when(
        emitLikely(item.isOwn), [&] { add(item); },
        [&] { schedule.passOver(task, i); });
  };
  if (!plan.movesValues || !canDeferChecks(op.getItem()) ||
      (plan.valueBytes * kGroupLength <= kCacheLine).getConstant() != true) {
    return e.forRange(task.begin, task.end, [&](Index i) {
      prefetchItems(table, task, i, 1);
      addOne(i);
    });
  }
  auto addGroup = [&](Index first) {
    prefetchItems(table, task, first, kGroupLength);
    SmallVector<Schedule::Candidate> items;
    Bool areOwn = e.boolean(true);
    for (int64_t n : llvm::seq(kGroupLength))
      areOwn =
          areOwn & items.emplace_back(schedule.inspect(task, first + n)).isOwn;
    e.when(emitLikely(areOwn), [&] { llvm::for_each(items, add); });
    return Values{areOwn};
  };
  e.forRange(task.begin, task.end, kGroupLength, [&](Index first) {
    Values isDone = e.choose(
        emitLikely(first + kGroupLength <= task.end),
        [&] { return addGroup(first); },
        [&] { return Values{e.boolean(false)}; });
    e.when(!Bool{&e, isDone[0]}, [&] {
      e.forRange(first, (first + kGroupLength).min(task.end), addOne);
      keepRolled(e);
    });
  });
}

///   for entry in the task's range:
///     prefetch the rows of a later entry
///     table[row(entry)] = combine(table[row(entry)], value(entry))
void Accumulator::combineEntries(const Table &table, const Schedule::Task &task,
                                 const Entries &partition) {
  Index distance = getPrefetchDistance(plan);
  e.forRange(task.begin, task.end, [&](Index entry) {
    partition.prefetch(entry, kReadAhead);
    Index later = (entry + distance).min(task.end - 1);
    if (!plan.movesValues)
      emitValuePrefetch(e, plan, partition.loadScalars(later));
    // Fresh rows have just been cleared, so they are in cache.
    if (!op.getFresh())
      emitRowPrefetch(e, plan, table.values,
                      table.base + partition.loadRow(later));
    Values scalars = partition.loadScalars(entry);
    table.add(partition.loadRow(entry),
              [&](Index j) { return partition.loadValue(entry, j, scalars); });
  });
  keepRolled(e);
}

/// A piece accumulates in its slot. A whole bucket accumulates in `dest`, or,
/// if its rows need finishing, in scratch memory that stays in cache.
void Accumulator::fillTable(const Schedule::Task &task,
                            const Entries &partition, Bool isPartitioned) {
  Index firstKey = plan.getFirstKey(task.bucket);
  Index rows = plan.getNumRows(task.bucket);
  Bool isPiece = task.slot >= 0;
  Table whole = finishes ? Table::allocate(e, plan, e.select(isPiece, 0, rows))
                         : Table{plan, op.getDest(), nullptr, firstKey};
  Table table = Table::select(isPiece, getSlot(task.slot), whole);
  e.when(isPiece | e.boolean(op.getFresh()), [&] {
    forEachRow(e, plan.width, 0, rows, [&](Index row) {
      table.store(row, e.index(0),
                  [&](Index) { return plan.combiner.emitIdentity(e); });
    });
  });
  e.when(
      isPartitioned, [&] { combineEntries(table, task, partition); },
      [&] { combineItems(table, task); });
  if (!finishes)
    return;
  e.when(!isPiece, [&] {
    forEachRow(e, plan.width, 0, rows, [&](Index row) {
      commit(firstKey + row, whole.loadCount(row),
             [&](Index j) { return whole.load(row, j); });
    });
  });
  whole.release();
}

void Accumulator::emitTask(Index number, const Entries &partition,
                           Bool isPartitioned) {
  Schedule::Task task = schedule.getTask(number);
  if (!plan.usesRuns)
    return fillTable(task, partition, isPartitioned);
  auto flush = [&](Index row, Index count, RowFn value) {
    e.when(
        task.slot >= 0, [&] { getSlot(task.slot).store(row, count, value); },
        [&] { commit(plan.getFirstKey(task.bucket) + row, count, value); });
  };
  Value yes = e.boolean(true), no = e.boolean(false);
  Values isDone = e.choose(
      isPartitioned,
      [&] {
        emitEntryRuns(e, plan, task, partition, flush);
        return Values{yes};
      },
      [&] {
        return e.choose(
            plan.numBuckets == 1, [&] { return Values{no}; },
            [&] {
              return Values{emitItemRuns(e, plan, schedule, task, flush)};
            });
      });
  e.when(!Bool{&e, isDone[0]}, [&] { fillTable(task, partition, {&e, no}); });
}

///   parallel for (bucket in pieces, chunk of its rows):
///     for each later slot: first slot[chunk] = combine(first slot, that slot)
///     commit first slot[chunk]
void Accumulator::emitMerges() {
  Index slotsPerMerge = schedule.numSlots / schedule.numMerges.max(1);
  Chunks chunks(plan.bucketRows,
                plan.bucketRows * getRowWork(plan.width) * slotsPerMerge);
  forEachTask(e, schedule.numMerges * chunks.count, [&](Index number) {
    Schedule::Merge merge = schedule.getMerge(number / chunks.count);
    Index chunk = number % chunks.count;
    Index begin = chunks.getBegin(chunk);
    Index end = chunks.getEnd(chunk).min(plan.getNumRows(merge.bucket));
    Table total = getSlot(merge.firstSlot);
    // Those of the later slots. A slot's own may be too narrow for the sum.
    Value counts;
    if (op.needsCounts()) {
      counts = e.allocate(e.getIndexType(), chunks.length);
      e.forRange(0, chunks.length,
                 [&](Index i) { e.store(e.index(0), counts, {i}); });
    }
    auto addCount = [&](const Table &table, Index row) {
      return counts ? table.loadCount(row) + e.loadIndex(counts, {row - begin})
                    : e.index(0);
    };
    e.forRange(1, merge.numSlots, [&](Index piece) {
      Table slot = getSlot(merge.firstSlot + piece);
      forEachRow(e, plan.width, begin, end, [&](Index row) {
        total.combine(row, [&](Index j) { return slot.load(row, j); });
        if (counts)
          e.store(addCount(slot, row), counts, {row - begin});
      });
    });
    forEachRow(e, plan.width, begin, end, [&](Index row) {
      commit(plan.getFirstKey(merge.bucket) + row, addCount(total, row),
             [&](Index j) { return total.load(row, j); });
    });
    e.release(counts);
  });
}

void cpu::emitAccumulate(Emitter &e, const Plan &plan, const Schedule &schedule,
                         const Entries &partition, Bool isPartitioned) {
  Accumulator accumulator(e, plan, schedule);
  forEachTask(e, schedule.numTasks, [&](Index task) {
    accumulator.emitTask(task, partition, isPartitioned);
  });
  // A small fresh result is a single task.
  if (!plan.op.getFresh() || plan.isSmall.getConstant() != true)
    accumulator.emitMerges();
  accumulator.emitRelease();
}
