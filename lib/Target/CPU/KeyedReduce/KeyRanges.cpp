//===- KeyRanges.cpp - Finding the items of each bucket in place ----------===//

#include "KeyRanges.h"
#include "ItemRange.h"
#include "Thresholds.h"

#include "Builder/LoopState.h"

using namespace mlir;
using namespace mlir::segops;
using namespace mlir::segops::cpu;

/// Makes the ranges ascend, with no gaps. Returns their total length.
static Index emitClosure(const Plan &plan, Index numBuckets,
                         const Ranges &ranges) {
  Emitter &e = plan.e;
  e.foldIndex(0, numBuckets, plan.numItems, [&](Index fromEnd, Index next) {
    Index bucket = numBuckets - 1 - fromEnd;
    e.store(next.max(e.loadIndex(ranges.last, {bucket})), ranges.last,
            {bucket});
    Index first = next.min(e.loadIndex(ranges.first, {bucket}));
    e.store(e.select(bucket == 0, 0, first), ranges.first, {bucket});
    return first;
  });
  struct Covered {
    Index last, length;
    auto fields() { return std::tie(last, length); }
  };
  auto extend = [&](Index bucket, const Covered &before) {
    Index last = before.last.max(e.loadIndex(ranges.last, {bucket}));
    e.store(last, ranges.last, {bucket});
    return Covered{last,
                   before.length + last - e.loadIndex(ranges.first, {bucket})};
  };
  return fold(e, 0, numBuckets, Covered{e.index(0), e.index(0)}, extend).length;
}

///   parallel for block: low[block], high[block] = the bounds of its keys
///   first[b] = the start of the first block with a key in bucket b or later
///   last[b]  = the end of the last block with a key in bucket b or earlier
///
/// This finds sorted keys, and also keys that are sorted only by their high
/// part, as a batched bincount's are. A sample, at the start of a block, stands
/// for two blocks on either side and for twice its own spread.
Bool cpu::emitKeyRanges(const Plan &plan, const Buckets &buckets,
                        const Ranges &ranges, Bool isExact) {
  Emitter &e = plan.e;
  Index n = plan.numItems;
  Index blockLength =
      (n / (buckets.count * kBlocksPerBucket)).clamp(kLeastBlock, kMostBlock);
  Index numBlocks = n.ceilDiv(blockLength);
  Index readLength = e.select(isExact, blockLength, kSampleLength);
  Scratch scratch(e);
  Value bounds = scratch.allocate(e.getIndexType(), {numBlocks, e.index(2)});
  Chunks chunks(numBlocks, numBlocks * (readLength + kCacheMissWork));
  forEachChunk(e, chunks, [&](Index, Index first, Index last) {
    e.forRange(first, last, [&](Index block) {
      Index begin = block * blockLength;
      KeyBounds keys =
          emitKeyBounds(plan, begin, (begin + readLength).min(n), isExact);
      e.store(keys.least, bounds, {block, e.index(0)});
      e.store(keys.greatest, bounds, {block, e.index(1)});
    });
  });

  e.forRange(0, buckets.count, [&](Index bucket) {
    e.store(n, ranges.first, {bucket});
    e.store(e.index(0), ranges.last, {bucket});
  });
  Index before = e.select(isExact, 0, 2), after = e.select(isExact, 1, 2);
  e.forRange(0, numBlocks, [&](Index block) {
    Index low = e.loadIndex(bounds, {block, e.index(0)});
    Index high = e.loadIndex(bounds, {block, e.index(1)});
    e.when(high >= 0, [&] {
      Index margin = e.select(isExact, 0, (high - low) >> 1);
      Index highBucket = (high + margin).min(plan.numKeys - 1) >> buckets.shift;
      Index first = e.loadIndex(ranges.first, {highBucket});
      first = first.min((block - before).max(0) * blockLength);
      e.store(first, ranges.first, {highBucket});
      Index lowBucket = (low - margin).max(0) >> buckets.shift;
      e.store(((block + after) * blockLength).min(n), ranges.last, {lowBucket});
    });
  });
  // Skipping another bucket's item is a mispredicted branch, so scanning half
  // as much again costs about as much as sorting.
  return emitClosure(plan, buckets.count, ranges) <= n + (n >> 1);
}
