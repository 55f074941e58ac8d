//===- Buckets.cpp - Cutting keys into buckets, items into pieces ---------===//

#include "Buckets.h"
#include "Thresholds.h"

using namespace mlir;
using namespace mlir::segops;
using namespace mlir::segops::cpu;

Buckets::Buckets(const Plan &plan) : numKeys(plan.numKeys) {
  Emitter &e = plan.e;
  // For sums that are stored wide, twice the buckets would cost more than twice
  // the bytes in each.
  int64_t bytes = kBucketBytes * (plan.layout.isWide && plan.mayDrift ? 2 : 1);
  Index cachedShift = (e.index(bytes) / plan.rowBytes).getBitWidth() - 1;
  Index leastShift =
      (numKeys.ceilDiv(plan.maxTasks.min(kMaxBuckets)) - 1).getBitWidth();
  shift = cachedShift.max(leastShift).min(kMaxShift);
  // An entry holds both a row of the bucket and the position in one word.
  if (plan.position)
    shift = shift.min(e.index(64) - plan.position->bound.getBitWidth());
  maxRows = (e.index(1) << shift).min(numKeys);
  count = ((numKeys - 1) >> shift) + 1;
}

Index cpu::getPieceLength(const Plan &plan, Index numRows, Index numBuckets) {
  Index numItems = plan.numItems;
  // Pieces are ample where that leaves one for each thread.
  Index length = numItems.ceilDiv(plan.numThreads);
  length = length.min(numRows * kAmpleItemsPerRow);
  length = length.max(numRows * plan.getLeastItemsPerRow());
  length = length.max(numItems.ceilDiv(plan.maxPieces.min(plan.maxTasks)));
  // Where buckets alone are plenty of tasks, only a hot one is worth merging.
  Bool isPlenty = numBuckets >= plan.numThreads * kTasksPerThread;
  Index hotLength = plan.e.select(isPlenty, numItems * 2 / numBuckets, 0);
  return length.max(hotLength).min(kMaxPieceLength);
}

Ranges::Ranges(const Buckets &buckets) : scratch(*buckets.count.e) {
  Emitter &e = *buckets.count.e;
  first = scratch.allocate(e.getIndexType(), buckets.count);
  last = scratch.allocate(e.getIndexType(), buckets.count);
}
