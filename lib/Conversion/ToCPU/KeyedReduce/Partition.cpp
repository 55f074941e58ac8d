//===- Partition.cpp - Sorting items by bucket ----------------------------===//

#include "../Kernels.h"
#include "KeyedReduce.h"

#include "mlir/Dialect/MemRef/IR/MemRef.h"

using namespace mlir;
using namespace mlir::segops;
using namespace mlir::segops::cpu;

/// After this much of a row, the hardware's prefetcher has noticed the stream.
static constexpr int64_t kPrefetchedRowBytes = 512;

void cpu::forEachLineOfRow(Emitter &e, Index width, Type element,
                           function_ref<void(Index)> prefetch) {
  int64_t size = getElementSize(element);
  Index columns = width.min(kPrefetchedRowBytes / size);
  e.forRange(0, columns.ceilDiv(kCacheLine / size),
             [&](Index line) { prefetch(line * (kCacheLine / size)); });
  // A row need not start where a line does.
  if (width.getConstant() != 1)
    prefetch(columns - 1);
}

void cpu::emitValuePrefetch(Emitter &e, KeyedReduceOp op, const Plan &plan,
                            ValueRange scalars) {
  auto loads = op.getValue().getOps<memref::LoadOp>();
  if (loads.empty())
    return;
  // Inlines the value only for the addresses of its loads; the rest is dead.
  forEachLineOfRow(e, plan.width, (*loads.begin()).getType(), [&](Index j) {
    Block::iterator before = std::prev(e.getInsertionPoint());
    inlineValue(e, op.getValue(), j, scalars);
    SmallVector<memref::LoadOp> inlined;
    for (Operation &added :
         llvm::make_range(std::next(before), e.getInsertionPoint()))
      if (auto load = dyn_cast<memref::LoadOp>(added))
        inlined.push_back(load);
    for (memref::LoadOp load : inlined)
      memref::PrefetchOp::create(e, load.getMemRef(), load.getIndices(),
                                 /*isWrite=*/false, /*localityHint=*/3,
                                 /*isDataCache=*/true);
  });
}

Partition::Partition(Emitter &e, KeyedReduceOp op, const Plan &plan,
                     Bool needed)
    : e(e), op(op), plan(plan) {
  Index count = e.select(needed, plan.numItems, 0);
  rows = e.allocate(e.getI32Type(), count);
  auto arguments = op.getValue().getArguments().drop_front();
  scalars.resize(arguments.size());
  auto isUsed = [](Value argument) { return !argument.use_empty(); };
  bool mayStore = !op.getFused() || plan.width.getConstant() == 1;
  if (plan.isNarrow && mayStore && llvm::any_of(arguments, isUsed)) {
    values = e.allocate(op.getAccumulatorType(), {count, plan.width});
    return;
  }
  for (auto [argument, array] : llvm::zip_equal(arguments, scalars))
    if (isUsed(argument))
      array = e.allocate(argument.getType(), count);
}

void Partition::emitSort(Ranges ranges) {
  Value offsets = e.allocate(e.getIndexType(), plan.numBuckets + 1);
  // The key rides along as the last scalar.
  auto item = [&](Index i, Checks) {
    Item current = inlineItem(e, op.getItem(), i, Checks::Drop);
    current.scalars.push_back(current.key);
    current.key = current.key.apply<arith::ShRSIOp>(plan.shift);
    return current;
  };
  auto move = [&](const Item &current, Index entry) {
    Index row = e.index(current.scalars.back()) - plan.getFirstKey(current.key);
    e.store(e.integer(e.getI32Type(), row), rows, {entry});
    ArrayRef<Value> own = ArrayRef(current.scalars).drop_back();
    for (auto [scalar, array] : llvm::zip_equal(own, scalars))
      if (array)
        e.store(scalar, array, {entry});
    if (values)
      e.forRange(0, plan.width, [&](Index j) {
        e.store(inlineValue(e, op.getValue(), j, own), values, {entry, j});
      });
  };
  emitCountingSort(e, plan.numItems, e.index(2), offsets, item, move);
  e.forRange(0, plan.numBuckets, [&](Index bucket) {
    e.store(e.load(offsets, {bucket}), ranges.first, {bucket});
    e.store(e.load(offsets, {bucket + 1}), ranges.last, {bucket});
  });
  e.release(offsets);
}

Index Partition::emitRow(Index entry) { return e.loadIndex(rows, {entry}); }

Values Partition::emitScalars(Index entry) {
  return llvm::map_to_vector(scalars, [&](Value array) {
    return array ? e.load(array, {entry}) : Value();
  });
}

Value Partition::emitValue(Index entry, Index column, ValueRange scalars) {
  return values ? e.load(values, {entry, column})
                : inlineValue(e, op.getValue(), column, scalars);
}

void Partition::emitPrefetch(Index entry) {
  if (!values)
    emitValuePrefetch(e, op, plan, emitScalars(entry));
}

void Partition::emitRelease() {
  e.release({rows, values});
  e.release(scalars);
}
