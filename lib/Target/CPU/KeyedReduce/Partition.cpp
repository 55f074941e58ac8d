//===- Partition.cpp - Sorting items by bucket ----------------------------===//

#include "Partition.h"

#include "Target/CPU/Hints.h"
#include "Target/CPU/Kernels.h"

using namespace mlir;
using namespace mlir::segops;
using namespace mlir::segops::cpu;

void cpu::emitPartition(const Plan &plan, const Buckets &buckets,
                        const Entries &entries, const Ranges &ranges) {
  Emitter &e = plan.e;
  Scratch scratch(e);
  // Dropped items go before the first bucket, which costs less than a branch.
  Value offsets = scratch.allocate(e.getIndexType(), buckets.count + 2);
  // The key rides along as the last scalar.
  auto item = [&](Index i, Checks checks) {
    Item current = plan.emitItem(i, checks);
    current.scalars.push_back(current.key);
    current.key = current.key.apply<arith::ShRSIOp>(buckets.shift) + 1;
    return current;
  };
  Index mask = (e.index(1) << buckets.shift) - 1;
  auto move = [&](const Item &current, Index entry) {
    entries.prefetch(entry, kWriteAhead);
    emitGatherPrefetch(e, plan.op.getItem(), e.index(current.scalars.front()),
                       plan.numItems);
    entries.store(entry, e.index(current.scalars.back()) & mask,
                  ArrayRef(current.scalars).drop_back());
  };
  Values moved = plan.isCheapToMove ? plan.getPerItemArrays() : Values();
  emitCountingSort(e,
                   {plan.numItems, e.index(2), plan.op.getItem(),
                    plan.op.getInOrder(), moved, item, move},
                   offsets);
  e.forRange(0, buckets.count, [&](Index bucket) {
    e.store(e.load(offsets, {bucket + 1}), ranges.first, {bucket});
    e.store(e.load(offsets, {bucket + 2}), ranges.last, {bucket});
  });
}
