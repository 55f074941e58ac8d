//===- Thresholds.h - The numbers that steer keyed_reduce -------*- C++ -*-===//
//
// None of these may follow the host's caches or vectors: they decide the order
// of float sums, which is the same on every machine.
//
//===----------------------------------------------------------------------===//

#ifndef SEGOPS_LIB_TARGET_CPU_KEYEDREDUCE_THRESHOLDS_H
#define SEGOPS_LIB_TARGET_CPU_KEYEDREDUCE_THRESHOLDS_H

#include "Target/CPU/Parallel/Tasks.h"

namespace mlir::segops::cpu {

//===----------------------------------------------------------------------===//
// Rows and tables
//===----------------------------------------------------------------------===//

/// Moving a row of up to this size in order costs less than fetching it out of
/// order.
inline constexpr int64_t kMostMovedBytes = 48;

/// A row this long is read out of order at nearly full speed, so that it gains
/// nothing from a large table. Nor does a gathered one, which never is in
/// order.
inline constexpr int64_t kLongRowBytes = 256;

/// A row up to this size is on the stack, where LLVM can keep it in registers.
inline constexpr int64_t kStackRowBytes = 1024;

/// Below this, a counter beside its row saves a cache line and misaligns no
/// vector.
inline constexpr int64_t kCounterColumnBytes = 32;

/// With fewer items, a dynamic width wastes under a millisecond a call, which
/// would seldom repay a kernel for that width.
inline constexpr int64_t kLeastItemsForOwnWidth = 1 << 16;

/// Without a JIT, each width up to this has a kernel. The next few would gain
/// up to half of their time, but each kernel adds to the compile time.
inline constexpr int64_t kMostSpecializedWidth = 4;

/// Beyond this a table leaves the level-2 cache, and its rows are prefetched.
inline constexpr int64_t kLargeTableBytes = 512 << 10;

/// Up to here a table stays in the last-level cache, where a random access is
/// cheaper than sorting the item.
inline constexpr int64_t kCachedTableBytes = 8 << 20;

//===----------------------------------------------------------------------===//
// Buckets and pieces
//===----------------------------------------------------------------------===//

/// A bucket's table leaves most of a small level-2 cache to the items.
inline constexpr int64_t kBucketBytes = 128 << 10;

/// Sorting writes to two places per bucket, which should stay in that cache.
inline constexpr int64_t kMaxBuckets = 512;

/// The rows of a bucket, and the items of a piece, are counted in 32 bits.
inline constexpr int64_t kMaxShift = 31;
inline constexpr int64_t kMaxPieceLength = INT32_MAX;

/// With this many items per row, clearing and merging a table is negligible.
inline constexpr int64_t kAmpleItemsPerRow = 32;

/// With fewer it costs a third of the work. A narrow row needs less, since
/// tables are merged by the vector and items combined one at a time.
inline constexpr int64_t kLeastItemsPerRow = 8;
inline constexpr int64_t kLeastItemsPerNarrowRow = 2;

/// What a sort keeps of an item.
inline constexpr int64_t kEntryBytes = 8;

/// An inexact reduction must not ask how many threads there are. It plans for
/// one to each half a millisecond of work, within these bounds: more would cost
/// a small machine more in merging than they could save a large one.
inline constexpr int64_t kWorkPerAssumedThread = 1 << 19;
inline constexpr int64_t kLeastAssumedThreads = 4;
inline constexpr int64_t kMostAssumedThreads = 16;
inline constexpr int64_t kAssumedMaxPieces =
    kMostAssumedThreads * kTasksPerThread;

/// Partial results are merged in blocks of this size, in the level-1 cache.
inline constexpr int64_t kMergedBlockBytes = 8 << 10;

/// Over offsets, each task may leave two partial rows, which one thread merges.
/// So there are at most this many tasks, with at least this many steps each.
inline constexpr int64_t kMaxOffsetTasks = 256;
inline constexpr int64_t kLeastStepsPerOffsetTask = 32;

//===----------------------------------------------------------------------===//
// Prefetching
//===----------------------------------------------------------------------===//

/// What the fastest cores take from their last-level cache in the time of a
/// slow trip to it. It leaves over half of a level-1 cache to all else.
inline constexpr int64_t kBytesInFlight = 12 << 10;

/// A row up to this size is fetched all at once.
inline constexpr int64_t kMostBytesAtOnce = 512;

/// Tiny rows are bound by instructions. A batch of items shares its prefetches
/// and its loop's overhead, and its keys still fit in registers.
inline constexpr int64_t kBatchLength = 4;

//===----------------------------------------------------------------------===//
// Finding sorted keys
//===----------------------------------------------------------------------===//

/// A bucket scans up to three blocks of its neighbours' items, which should be
/// a small share. Below the least a block's loop is mostly overhead; the most
/// keeps a skewed bucket's neighbours from scanning much of it.
inline constexpr int64_t kBlocksPerBucket = 64;
inline constexpr int64_t kLeastBlock = 64;
inline constexpr int64_t kMostBlock = 4096;

/// Up to this size, a table of every key takes tiny rows that come in runs
/// about as fast as buckets do.
inline constexpr int64_t kMostRunTableBytes = 4 << 20;

/// Enough items to show how far neighbouring keys spread, in a line or two.
inline constexpr int64_t kSampleLength = 8;

//===----------------------------------------------------------------------===//
// Crowded keys
//===----------------------------------------------------------------------===//

/// A table skips a row after every 128 keys if it is skewed.
inline constexpr int64_t kSkewShift = 7;

/// This many items are looked at, `kSampleLength` neighbours at a time.
inline constexpr int64_t kCrowdingSamples = 256;

/// Keys count as crowded if more than one item in this many repeats the key
/// before it, or is dropped; or if all keys are a multiple of this apart.
inline constexpr int64_t kItemsPerRepeat = 5;
inline constexpr int64_t kItemsPerDrop = 32;
inline constexpr int64_t kLeastStride = 64;

//===----------------------------------------------------------------------===//
// Hot keys of an update
//===----------------------------------------------------------------------===//

/// One item in this many is sampled, and a key is hot if it has this many
/// samples. A key needs over 4,000 items to drift by 1e-4 in practice; it then
/// expects 64 samples, and is missed by a chance of 1e-16.
inline constexpr int64_t kItemsPerHotSample = 64;
inline constexpr int64_t kLeastHotSamples = 12;

//===----------------------------------------------------------------------===//
// Copying a matrix that is gathered from
//===----------------------------------------------------------------------===//

/// Below this a matrix stays in the level-2 cache, where a line costs little.
inline constexpr int64_t kLeastAlignedBytes = 512 << 10;

/// Fusion is meant to save memory, so a larger matrix is read as it is.
inline constexpr int64_t kMostCopiedBytes = 64 << 20;

/// Copying a line reads one and writes one, and evicts a third, where each
/// visit to an aligned row saves one. With this many visits the gain is clear.
inline constexpr int64_t kVisitsPerCopiedLine = 4;

} // namespace mlir::segops::cpu

#endif // SEGOPS_LIB_TARGET_CPU_KEYEDREDUCE_THRESHOLDS_H
