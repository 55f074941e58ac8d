//===- Accumulate.cpp - Combining entries, and merging slots --------------===//

#include "KeyedReduce.h"

#include "mlir/Dialect/MemRef/IR/MemRef.h"

using namespace mlir;
using namespace mlir::segops;
using namespace mlir::segops::cpu;

/// How many entries ahead to fetch: a trip to memory over the time of a row.
static constexpr int64_t kPrefetchDistance = 16;

/// A type to which both matrices can be cast, as static as it can be.
static MemRefType getCommonType(MemRefType lhs, MemRefType rhs) {
  auto meet = [](int64_t a, int64_t b) {
    return a == b ? a : ShapedType::kDynamic;
  };
  SmallVector<int64_t> shape = {ShapedType::kDynamic,
                                meet(lhs.getDimSize(1), rhs.getDimSize(1))};
  if (lhs.getLayout().isIdentity() && rhs.getLayout().isIdentity())
    return MemRefType::get(shape, lhs.getElementType());
  auto [lhsStrides, lhsOffset] = lhs.getStridesAndOffset();
  auto [rhsStrides, rhsOffset] = rhs.getStridesAndOffset();
  return MemRefType::get(
      shape, lhs.getElementType(),
      StridedLayoutAttr::get(lhs.getContext(), meet(lhsOffset, rhsOffset),
                             {meet(lhsStrides[0], rhsStrides[0]),
                              meet(lhsStrides[1], rhsStrides[1])}));
}

static Value selectMemRef(Emitter &e, Bool condition, Value lhs, Value rhs) {
  if (!lhs)
    return nullptr;
  auto type = cast<MemRefType>(lhs.getType());
  type = type.getRank() == 2
             ? getCommonType(type, cast<MemRefType>(rhs.getType()))
             : MemRefType::get({ShapedType::kDynamic}, type.getElementType());
  lhs = e.createOrFold<memref::CastOp>(type, lhs);
  rhs = e.createOrFold<memref::CastOp>(type, rhs);
  return arith::SelectOp::create(e, condition, lhs, rhs);
}

namespace {
/// The accumulators of one bucket: rows of `values` from `base`, and as many
/// `counts` if `finish` needs them.
struct Table {
  Value values, counts;
  Index base;
};

class Accumulator {
public:
  Accumulator(Emitter &e, KeyedReduceOp op, const Plan &plan,
              const Schedule &schedule)
      : e(e), op(op), plan(plan), schedule(schedule), combiner(op),
        finishes(!op.getFinish().empty()) {
    Index rowBytes = plan.width * getElementSize(combiner.type);
    slotRows = plan.bucketRows + e.index(kPaddingBytes).ceilDiv(rowBytes);
    slots = allocate(schedule.numSlots * slotRows);
  }

  void emitTask(Index number, Partition &partition, Bool isPartitioned);
  void emitMerges();
  void emitRelease() { e.release({slots.values, slots.counts}); }

private:
  Table allocate(Index rows) {
    Value values = e.allocate(combiner.type, {rows, plan.width});
    Value counts =
        op.needsCounts() ? e.allocate(e.getIndexType(), rows) : Value();
    return {values, counts, e.index(0)};
  }

  Table getSlot(Index slot) const {
    return {slots.values, slots.counts, slot * slotRows};
  }

  void clear(const Table &table, Index rows) {
    e.forRange(table.base, table.base + rows, [&](Index row) {
      e.forRange(0, plan.width, [&](Index j) {
        e.store(combiner.emitIdentity(e), table.values, {row, j});
      });
      if (table.counts)
        e.store(e.index(0), table.counts, {row});
    });
  }

  /// The row loop, which LLVM vectorises.
  void combine(const Table &table, Index row, IndexOperand count,
               function_ref<Value(Index column)> value) {
    row = table.base + row;
    e.forRange(0, plan.width, [&](Index j) {
      Value element = value(j);
      Value old = e.load(table.values, {row, j});
      e.store(combiner.emitCombine(e, old, element), table.values, {row, j});
    });
    if (table.counts)
      e.store(e.loadIndex(table.counts, {row}) + count, table.counts, {row});
  }

  Index loadCount(const Table &table, Index row) {
    return table.counts ? e.loadIndex(table.counts, {table.base + row})
                        : e.index(0);
  }

  void commit(const Table &table, Index firstKey, Index begin, Index end);
  void combineItems(const Table &table, const Schedule::Task &task);
  void combineSorted(const Table &table, const Schedule::Task &task,
                     Partition &partition);

  Emitter &e;
  KeyedReduceOp op;
  const Plan &plan;
  const Schedule &schedule;
  Combiner combiner;
  bool finishes;
  Index slotRows;
  Table slots;
};
} // namespace

/// Writes rows `[begin, end)` of a table of its own to `dest`.
void Accumulator::commit(const Table &table, Index firstKey, Index begin,
                         Index end) {
  e.forRange(begin, end, [&](Index row) {
    Index count = loadCount(table, row);
    Index key = firstKey + row;
    e.forRange(0, plan.width, [&](Index j) {
      Value x = e.load(table.values, {table.base + row, j});
      if (finishes)
        x = inlineFinish(e, op.getFinish(), x, count, key, j);
      else if (!op.getFresh())
        x = combiner.emitCombine(e, e.load(op.getDest(), {key, j}), x);
      e.store(x, op.getDest(), {key, j});
    });
  });
}

///   for i in the task's range:
///     key, scalars = item(i)
///     if key is in the bucket: table[key] = combine(table[key],
///     value(scalars))
void Accumulator::combineItems(const Table &table, const Schedule::Task &task) {
  Index firstKey = plan.getFirstKey(task.bucket);
  Index rows = plan.getNumRows(task.bucket);
  e.forRange(task.begin, task.end, [&](Index i) {
    // Gathered rows are out of order even when the items are not.
    if (op.getFused() && plan.width.getConstant() != 1) {
      Index later = (i + kPrefetchDistance).min(task.end - 1);
      emitValuePrefetch(
          e, op, plan,
          inlineItem(e, op.getItem(), later, Checks::Drop).scalars);
    }
    Item item = inlineItem(e, op.getItem(), i);
    Index row = item.key - firstKey;
    e.when(row.isBelow(rows), [&] {
      combine(table, row, 1, [&](Index j) {
        return inlineValue(e, op.getValue(), j, item.scalars);
      });
    });
  });
}

///   for entry in the task's range:
///     prefetch the rows of a later entry
///     table[row(entry)] = combine(table[row(entry)], value(entry))
void Accumulator::combineSorted(const Table &table, const Schedule::Task &task,
                                Partition &partition) {
  e.forRange(task.begin, task.end, [&](Index entry) {
    Index later = (entry + kPrefetchDistance).min(task.end - 1);
    partition.emitPrefetch(later);
    // Fresh rows have just been cleared, so they are in cache.
    if (!op.getFresh()) {
      Index row = table.base + partition.emitRow(later);
      forEachLineOfRow(e, plan.width, combiner.type, [&](Index j) {
        memref::PrefetchOp::create(e, table.values, ValueRange{row, j},
                                   /*isWrite=*/true, /*localityHint=*/3,
                                   /*isDataCache=*/true);
      });
    }
    Values scalars = partition.emitScalars(entry);
    combine(table, partition.emitRow(entry), 1,
            [&](Index j) { return partition.emitValue(entry, j, scalars); });
  });
}

/// A piece accumulates in its slot. A whole bucket accumulates in `dest`, or,
/// if its rows need finishing, in scratch memory that stays in cache.
void Accumulator::emitTask(Index number, Partition &partition,
                           Bool isPartitioned) {
  Schedule::Task task = schedule.getTask(number);
  Index firstKey = plan.getFirstKey(task.bucket);
  Index rows = plan.getNumRows(task.bucket);
  Bool isPiece = task.slot >= 0;

  Table whole = finishes ? allocate(e.select(isPiece, 0, rows))
                         : Table{op.getDest(), nullptr, firstKey};
  Table slot = getSlot(task.slot);
  Table table = {selectMemRef(e, isPiece, slot.values, whole.values),
                 selectMemRef(e, isPiece, slot.counts, whole.counts),
                 e.select(isPiece, slot.base, whole.base)};
  e.when(isPiece | e.boolean(op.getFresh()), [&] { clear(table, rows); });
  e.when(
      isPartitioned, [&] { combineSorted(table, task, partition); },
      [&] { combineItems(table, task); });
  if (!finishes)
    return;
  e.when(!isPiece, [&] { commit(whole, firstKey, e.index(0), rows); });
  e.release({whole.values, whole.counts});
}

///   parallel for (bucket in pieces, chunk of its rows):
///     for each later slot: first slot[chunk] = combine(first slot, that slot)
///     commit first slot[chunk]
void Accumulator::emitMerges() {
  Index slotsPerMerge = schedule.numSlots / schedule.numMerges.max(1);
  Chunks chunks(plan.bucketRows,
                (plan.bucketRows * plan.width * slotsPerMerge) >> 3);
  forEachTask(e, schedule.numMerges * chunks.count, [&](Index number) {
    Schedule::Merge merge = schedule.getMerge(number / chunks.count);
    Index chunk = number % chunks.count;
    Index begin = chunks.getBegin(chunk);
    Index end = chunks.getEnd(chunk);
    end = end.min(plan.getNumRows(merge.bucket));
    Table total = getSlot(merge.firstSlot);
    e.forRange(1, merge.numSlots, [&](Index piece) {
      Table slot = getSlot(merge.firstSlot + piece);
      e.forRange(begin, end, [&](Index row) {
        combine(total, row, loadCount(slot, row), [&](Index j) {
          return e.load(slot.values, {slot.base + row, j});
        });
      });
    });
    commit(total, plan.getFirstKey(merge.bucket), begin, end);
  });
}

void cpu::emitAccumulate(Emitter &e, KeyedReduceOp op, const Plan &plan,
                         const Schedule &schedule, Partition &partition,
                         Bool isPartitioned) {
  Accumulator accumulator(e, op, plan, schedule);
  forEachTask(e, schedule.numTasks, [&](Index task) {
    accumulator.emitTask(task, partition, isPartitioned);
  });
  // A small fresh result is a single task.
  if (!op.getFresh() || plan.isSmall.getConstant() != true)
    accumulator.emitMerges();
  accumulator.emitRelease();
}
