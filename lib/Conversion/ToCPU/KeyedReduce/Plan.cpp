//===- Plan.cpp - Sizing buckets and pieces -------------------------------===//

#include "KeyedReduce.h"

using namespace mlir;
using namespace mlir::segops;
using namespace mlir::segops::cpu;

// None of these may follow the host's caches: they decide the order of float
// sums, which is the same on every machine.

/// A bucket's accumulators leave most of a small level-2 cache to the entries.
static constexpr int64_t kBucketBytes = 128 << 10;

/// Sorting writes to two places per bucket, which should stay in that cache.
static constexpr int64_t kMaxBuckets = 512;

/// The rows of a bucket are numbered in 32 bits.
static constexpr int64_t kMaxShift = 31;

/// Up to here a table of accumulators stays in the last-level cache, where a
/// random access is cheaper than sorting the item.
static constexpr int64_t kCachedTableBytes = 8 << 20;

/// The work of reaching a row that is in no cache, even with prefetching.
static constexpr int64_t kCacheMissWork = 16;

/// Moving a cache line in order costs less than fetching it out of order.
static constexpr int64_t kNarrowRowBytes = kCacheLine;

/// With this many entries per row, clearing and merging a slot is negligible.
static constexpr int64_t kAmpleEntriesPerRow = 16;

/// With fewer it costs a third of the work. A narrow row needs less, since
/// slots are merged by the vector and entries combined one at a time.
static constexpr int64_t kLeastEntriesPerRow = 8;
static constexpr int64_t kLeastEntriesPerNarrowRow = 2;

/// What an inexact combiner assumes, since it must not ask: that it is worth
/// some merging to occupy this many threads, and that it may have up to 16.
static constexpr int64_t kAssumedThreads = 4;
static constexpr int64_t kAssumedMaxPieces = 16 * kTasksPerThread;

Plan::Plan(Emitter &e, KeyedReduceOp op)
    : numItems(e.index(op.getNumItems())), numKeys(e.dim(op.getDest(), 0)),
      width(e.dim(op.getDest(), 1)) {
  Combiner combiner(op);
  Index valueBytes = width * getElementSize(combiner.type);
  isNarrow = (valueBytes <= kNarrowRowBytes).getConstant() == true;
  Index rowBytes = valueBytes + (op.needsCounts() ? 8 : 0);
  Bool isCached = numKeys * rowBytes <= kCachedTableBytes;

  Index rowWork = getRowWork(width);
  Index work = numItems * (rowWork + e.select(isCached, 0, kCacheMissWork));
  if (op.getFresh())
    work = work + numKeys * rowWork;
  Index maxTasks = (work / kGrain).max(1);
  isSmall = maxTasks == 1;

  Index threads =
      combiner.isExact() ? emitNumThreads(e) : e.index(kAssumedThreads);
  Index maxPieces = combiner.isExact() ? threads * kTasksPerThread
                                       : e.index(kAssumedMaxPieces);
  int64_t leastPerRow =
      isNarrow ? kLeastEntriesPerNarrowRow : kLeastEntriesPerRow;
  Index affordablePieces = numItems / (numKeys * leastPerRow);
  hasFewKeys = affordablePieces >= threads.min(maxTasks);
  hasFewKeys = hasFewKeys & isCached;

  Index cachedShift = (e.index(kBucketBytes) / rowBytes).getBitWidth() - 1;
  Index leastShift =
      (numKeys.ceilDiv(maxTasks.min(kMaxBuckets)) - 1).getBitWidth();
  Index oneBucketShift = (numKeys - 1).getBitWidth();
  shift = cachedShift.max(leastShift).min(kMaxShift);
  shift = e.select(isSmall | hasFewKeys, oneBucketShift, shift);
  bucketRows = (e.index(1) << shift).min(numKeys);
  numBuckets = ((numKeys - 1) >> shift) + 1;

  // Pieces are ample where that leaves one for each thread.
  Index leastLength = bucketRows * leastPerRow;
  Index ampleLength = bucketRows * kAmpleEntriesPerRow;
  pieceLength = numItems.ceilDiv(threads).min(ampleLength).max(leastLength);
  pieceLength = pieceLength.max(numItems.ceilDiv(maxPieces.min(maxTasks)));
  // Where buckets alone are plenty of tasks, only a hot one is worth merging.
  Index hotLength = numItems * 2 / numBuckets;
  hotLength = e.select(numBuckets >= threads * kTasksPerThread, hotLength, 0);
  pieceLength = pieceLength.max(hotLength);
  if (isSmall.getConstant() == true)
    pieceLength = numItems.max(1);
}
