//===- GroupBy.cpp - Moving rows into the order of their keys -------------===//

#include "Target/CUDA/Kernels.h"

using namespace mlir;
using namespace mlir::segops;
using namespace mlir::segops::simt;

/// One thread moves a whole row in a partition, so rows should be short.
static constexpr int64_t kMaxPartitionedWidth = 16;

/// With few keys, one partition moves the rows themselves.
static void emitByPartition(Emitter &e, GroupByOp op, Index numKeys) {
  auto getKeys = [&](const Batch &batch) {
    return withItems(e, op.getItem(), batch, Values(batch.size, e.index(-1)),
                     [](ArrayRef<Item> items) {
                       return llvm::map_to_vector(items, [](const Item &item) {
                         return item.key.value;
                       });
                     });
  };
  auto getItem = [&](Index i) {
    return inlineItem(e, op.getItem(), i, Checks::Drop);
  };
  auto move = [&](const Item &item, Index row) {
    for (auto [value, dest] : llvm::zip_equal(op.getValues(), op.getDests()))
      e.forRange(0, e.dim(dest, 1), [&](Index j) {
        e.store(inlineValue(e, value, j, item.scalars), dest, {row, j});
      });
  };
  TraceOp::create(e, "partition: {0} keys", numKeys.value);
  Partitioner partitioner(e, e.index(op.getNumItems()), numKeys);
  partitioner.emit({getKeys, getItem, move, op.getOffsets()});
}

/// Otherwise the items' numbers are sorted, and each element then fetched.
static void emitBySort(Emitter &e, GroupByOp op, Index numKeys) {
  Index numItems = e.index(op.getNumItems());
  TraceOp::create(e, "radix sort: {0} keys", numKeys.value);
  SortedItems sorted(e, op.getItem(), numItems, numKeys);
  sorted.launchOffsets(op.getOffsets());
  for (auto [value, dest] : llvm::zip_equal(op.getValues(), op.getDests())) {
    Index width = e.dim(dest, 1);
    launchEach(e, "group_rows", numItems * width, [&](Index element) {
      Index row = element / width, j = element % width;
      e.when(sorted.getKey(row) < numKeys, [&] {
        Item item = sorted.getItem(row);
        e.store(inlineValue(e, value, j, item.scalars), dest, {row, j});
      });
    });
  }
}

void simt::emitKernels(Emitter &e, GroupByOp op) {
  Index numKeys = e.dim(op.getOffsets(), 0) - 1;
  // Chosen at compile time: a sort suits any input, and halves the code.
  bool isWide = llvm::any_of(op.getDests(), [&](Value dest) {
    return (e.dim(dest, 1) > kMaxPartitionedWidth).getConstant() == true;
  });
  if (!isWide && (numKeys <= 1 << kMaxDigitBits).getConstant() == true)
    emitByPartition(e, op, numKeys);
  else
    emitBySort(e, op, numKeys);
}
