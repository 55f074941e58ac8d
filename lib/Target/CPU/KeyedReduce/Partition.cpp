//===- Partition.cpp - Sorting items by bucket ----------------------------===//

#include "Partition.h"
#include "Prefetch.h"

#include "Target/CPU/Hints.h"
#include "Target/CPU/Kernels.h"

using namespace mlir;
using namespace mlir::segops;
using namespace mlir::segops::cpu;

Entries::Entries(const Plan &plan, Payload payload, Index count)
    : plan(plan), e(plan.e), payload(payload),
      rows(e.allocate(e.getI32Type(), count)) {
  if (payload == Payload::Scalars) {
    for (Value scalar : plan.op.getValue().getArguments().drop_front())
      arrays.push_back(
          scalar.use_empty() ? Value() : e.allocate(scalar.getType(), count));
    return;
  }
  for (const Accumulator &each : plan.accumulators) {
    Index width = each.isPerRow ? e.index(1) : plan.width;
    arrays.push_back(plan.isConstant(each)
                         ? Value()
                         : e.allocate(each.type, {count, width}));
  }
}

void Entries::storeRow(Index entry, Index row) const {
  e.store(e.integer(e.getI32Type(), row), rows, {entry});
}

void Entries::store(Index entry, Index row, ValueRange itemScalars) const {
  auto storeEach = [&](ValueRange values, ArrayRef<Value> indices) {
    for (auto [value, array] : llvm::zip_equal(values, arrays))
      if (value && array)
        e.store(value, array, indices);
  };
  storeRow(entry, row);
  if (payload == Payload::Scalars)
    return storeEach(itemScalars, {entry});
  RowState state = plan.getState(itemScalars);
  storeEach(state.perRow, {entry, e.index(0)});
  plan.forEachColumn([&](Index column) {
    storeEach(state.getColumn(column), {entry, column});
  });
}

Index Entries::loadRow(Index entry) const { return e.loadIndex(rows, {entry}); }

Values Entries::loadScalars(Index entry) const {
  assert(payload == Payload::Scalars && "these entries hold values");
  return llvm::map_to_vector(arrays, [&](Value array) {
    return array ? e.load(array, {entry}) : Value();
  });
}

Values Entries::loadPart(Part part, Index entry, Index column) const {
  Region &value = plan.op.getValue();
  Values state(arrays.size()), noArguments(value.getNumArguments());
  for (const Accumulator &each : plan.get(part)) {
    Value array = arrays[each.number], yielded = getYielded(value)[each.number];
    state[each.number] = array ? e.load(array, {entry, column})
                               : inlineSlice(e, value, noArguments, yielded)[0];
  }
  return state;
}

RowState Entries::loadState(Index entry) const {
  if (payload == Payload::Scalars)
    return plan.getState(loadScalars(entry));
  return {.perRow = loadPart(Part::PerRow, entry, e.index(0)),
          .getColumn = [this, entry](Index column) {
            return loadPart(Part::PerColumn, entry, column);
          }};
}

void Entries::prefetch(Index entry, int64_t bytesAhead) const {
  emitPrefetchAhead(e, rows, entry, bytesAhead);
  for (Value array : arrays)
    if (array)
      emitPrefetchAhead(e, array, entry, bytesAhead);
}

void Entries::prefetchValue(Index entry) const {
  if (payload == Payload::Scalars)
    emitValuePrefetch(plan, loadScalars(entry));
}

void Entries::addTo(const Table &table, const Task &task) const {
  Index distance = getPrefetchDistance(plan);
  e.forRange(task.begin, task.end, [&](Index entry) {
    prefetch(entry, kReadAhead);
    Index later = (entry + distance).min(task.end - 1);
    prefetchValue(later);
    // Fresh rows have just been cleared, so they are in cache.
    if (!plan.op.getFresh())
      table.prefetch(loadRow(later));
    Index row = loadRow(entry);
    table.add(row, loadState(entry));
  });
  keepRolled(e);
}

void Entries::release() const {
  e.release(arrays);
  e.release(rows);
}

void cpu::emitPartition(const Plan &plan, const Buckets &buckets,
                        const Entries &entries, const Ranges &ranges) {
  Emitter &e = plan.e;
  Value offsets = e.allocate(e.getIndexType(), buckets.count + 1);
  // The key rides along as the last scalar.
  auto item = [&](Index i, Checks checks) {
    emitItemReadAhead(e, plan.op.getItem(), i);
    if (plan.isCheapToMove && checks == Checks::Drop)
      emitValueReadAhead(e, plan.op.getItem(), plan.op.getValue(), i);
    Item current = plan.emitItem(i, checks);
    current.scalars.push_back(current.key);
    current.key = current.key.apply<arith::ShRSIOp>(buckets.shift);
    return current;
  };
  Index mask = (e.index(1) << buckets.shift) - 1;
  auto move = [&](const Item &current, Index entry) {
    entries.prefetch(entry, kWriteAhead);
    entries.store(entry, e.index(current.scalars.back()) & mask,
                  ArrayRef(current.scalars).drop_back());
  };
  emitCountingSort(e, plan.numItems, e.index(2), offsets, item, move);
  e.forRange(0, buckets.count, [&](Index bucket) {
    e.store(e.load(offsets, {bucket}), ranges.first, {bucket});
    e.store(e.load(offsets, {bucket + 1}), ranges.last, {bucket});
  });
  e.release(offsets);
}
