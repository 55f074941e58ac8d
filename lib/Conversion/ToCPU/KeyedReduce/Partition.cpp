//===- Partition.cpp - Sorting items by bucket ----------------------------===//

#include "../Kernels.h"
#include "KeyedReduce.h"

using namespace mlir;
using namespace mlir::segops;
using namespace mlir::segops::cpu;

Entries::Entries(Emitter &e, const Plan &plan, Index count) : e(e), plan(plan) {
  rows = e.allocate(e.getI32Type(), count);
  auto arguments = plan.op.getValue().getArguments().drop_front();
  scalars.resize(arguments.size());
  auto isUsed = [](Value argument) { return !argument.use_empty(); };
  if (plan.movesValues && llvm::any_of(arguments, isUsed)) {
    values = e.allocate(plan.combiner.type, {count, plan.width});
    return;
  }
  for (auto [argument, array] : llvm::zip_equal(arguments, scalars))
    if (isUsed(argument))
      array = e.allocate(argument.getType(), count);
}

void Entries::storeRow(Index entry, Index row) const {
  e.store(e.integer(e.getI32Type(), row), rows, {entry});
}

void Entries::store(Index entry, Index row, ValueRange itemScalars) const {
  storeRow(entry, row);
  for (auto [scalar, array] : llvm::zip_equal(itemScalars, scalars))
    if (array)
      e.store(scalar, array, {entry});
  if (values)
    forEachColumn(e, plan.width, [&](Index j) {
      e.store(inlineValue(e, plan.op.getValue(), j, itemScalars), values,
              {entry, j});
    });
}

Index Entries::loadRow(Index entry) const { return e.loadIndex(rows, {entry}); }

Values Entries::loadScalars(Index entry) const {
  return llvm::map_to_vector(scalars, [&](Value array) {
    return array ? e.load(array, {entry}) : Value();
  });
}

Value Entries::loadValue(Index entry, Index column,
                         ValueRange itemScalars) const {
  return values ? e.load(values, {entry, column})
                : inlineValue(e, plan.op.getValue(), column, itemScalars);
}

void Entries::prefetch(Index entry, int64_t bytesAhead) const {
  Values arrays = {rows, values};
  llvm::append_range(arrays, scalars);
  for (Value array : arrays)
    if (array)
      emitPrefetchAhead(e, array, entry, bytesAhead);
}

void Entries::release() const {
  e.release({rows, values});
  e.release(scalars);
}

void cpu::emitPartition(Emitter &e, const Plan &plan, const Entries &entries,
                        Ranges ranges) {
  Value offsets = e.allocate(e.getIndexType(), plan.numBuckets + 1);
  // The key rides along as the last scalar.
  auto item = [&](Index i, Checks checks) {
    emitItemReadAhead(e, plan.op.getItem(), i);
    if (plan.movesValues && checks == Checks::Drop)
      emitValueReadAhead(e, plan.op.getItem(), plan.op.getValue(), i);
    Item current = inlineItem(e, plan.op.getItem(), i, checks);
    current.scalars.push_back(current.key);
    current.key = current.key.apply<arith::ShRSIOp>(plan.shift);
    return current;
  };
  Index mask = (e.index(1) << plan.shift) - 1;
  auto move = [&](const Item &current, Index entry) {
    entries.prefetch(entry, kWriteAhead);
    entries.store(entry, e.index(current.scalars.back()) & mask,
                  ArrayRef(current.scalars).drop_back());
  };
  emitCountingSort(e, plan.numItems, e.index(2), offsets, item, move);
  e.forRange(0, plan.numBuckets, [&](Index bucket) {
    e.store(e.load(offsets, {bucket}), ranges.first, {bucket});
    e.store(e.load(offsets, {bucket + 1}), ranges.last, {bucket});
  });
  e.release(offsets);
}
