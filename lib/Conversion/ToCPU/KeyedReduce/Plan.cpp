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

/// Beyond this a table leaves the level-2 cache, and its rows are prefetched.
static constexpr int64_t kLargeTableBytes = 512 << 10;

/// A row this long is read out of order at nearly full speed, so that it gains
/// nothing from a large table. Nor does a gathered one, which never is in
/// order.
static constexpr int64_t kLongRowBytes = 256;

/// Below this, a count beside its row saves a cache line and misaligns no
/// vector.
static constexpr int64_t kCountColumnBytes = 32;

/// A count in a column may have only 32 bits.
static constexpr int64_t kMaxPieceLength = INT32_MAX;

/// Moving a cache line in order costs less than fetching it out of order.
static constexpr int64_t kNarrowRowBytes = kCacheLine;

/// With this many entries per row, clearing and merging a slot is negligible.
static constexpr int64_t kAmpleEntriesPerRow = 32;

/// With fewer it costs a third of the work. A narrow row needs less, since
/// slots are merged by the vector and entries combined one at a time.
static constexpr int64_t kLeastEntriesPerRow = 8;
static constexpr int64_t kLeastEntriesPerNarrowRow = 2;

/// What an inexact combiner assumes, since it must not ask: that it is worth
/// some merging to occupy this many threads, and that it may have up to 16.
static constexpr int64_t kAssumedThreads = 4;
static constexpr int64_t kAssumedMaxPieces = 16 * kTasksPerThread;

Plan::Plan(Emitter &e, KeyedReduceOp op)
    : op(op), combiner(op), numItems(e.index(op.getNumItems())),
      numKeys(e.dim(op.getDest(), 0)), width(e.dim(op.getDest(), 1)) {
  int64_t elementSize = getElementSize(combiner.type);
  valueBytes = width * elementSize;
  bool isNarrow = (valueBytes <= kNarrowRowBytes).getConstant() == true;
  movesValues = isNarrow && (!op.getFused() || width.getConstant() == 1);
  usesRuns = op.getFresh() && !movesValues;
  hasCountColumn = op.needsCounts() && !usesRuns &&
                   combiner.type.isIntOrFloat() && elementSize >= 4 &&
                   (valueBytes < kCountColumnBytes).getConstant() == true;
  Index rowBytes = valueBytes + (hasCountColumn     ? elementSize
                                 : op.needsCounts() ? 8
                                                    : 0);
  Index tableBytes = numKeys * rowBytes;
  Bool isCached = tableBytes <= kCachedTableBytes;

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
  Bool isLong =
      (valueBytes >= kLongRowBytes) | e.boolean(op.getFused() && !movesValues);
  Values glance = e.choose(
      isSmall | (tableBytes <= kBucketBytes),
      [&] { return Values{e.boolean(true), e.boolean(false)}; },
      [&] {
        auto [ascend, differ] = emitGlance(e, op);
        return Values{ascend, differ};
      });
  mayBeInOrder = {&e, glance[0]};
  hasFewKeys = affordablePieces >= threads.min(maxTasks);
  hasFewKeys = hasFewKeys & !Bool{&e, glance[1]};
  hasFewKeys = hasFewKeys & (tableBytes <= e.select(isLong, kLargeTableBytes,
                                                    kCachedTableBytes));

  Index cachedShift = (e.index(kBucketBytes) / rowBytes).getBitWidth() - 1;
  Index leastShift =
      (numKeys.ceilDiv(maxTasks.min(kMaxBuckets)) - 1).getBitWidth();
  Index oneBucketShift = (numKeys - 1).getBitWidth();
  shift = cachedShift.max(leastShift).min(kMaxShift);
  shift = e.select(isSmall | hasFewKeys, oneBucketShift, shift);
  bucketRows = (e.index(1) << shift).min(numKeys);
  numBuckets = ((numKeys - 1) >> shift) + 1;
  hasLargeBuckets = bucketRows * rowBytes > kLargeTableBytes;

  // Pieces are ample where that leaves one for each thread.
  Index leastLength = bucketRows * leastPerRow;
  Index ampleLength = bucketRows * kAmpleEntriesPerRow;
  pieceLength = numItems.ceilDiv(threads).min(ampleLength).max(leastLength);
  pieceLength = pieceLength.max(numItems.ceilDiv(maxPieces.min(maxTasks)));
  // Where buckets alone are plenty of tasks, only a hot one is worth merging.
  Index hotLength = numItems * 2 / numBuckets;
  hotLength = e.select(numBuckets >= threads * kTasksPerThread, hotLength, 0);
  pieceLength = pieceLength.max(hotLength).min(kMaxPieceLength);
  if (isSmall.getConstant() == true)
    pieceLength = numItems.max(1);
}
