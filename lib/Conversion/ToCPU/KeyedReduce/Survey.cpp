//===- Survey.cpp - Finding whether keys come in order --------------------===//

#include "KeyedReduce.h"

using namespace mlir;
using namespace mlir::segops;
using namespace mlir::segops::cpu;

/// A bucket scans whole blocks, so a quarter of its share wastes little. Below
/// the least a block's loop is mostly overhead; the most keeps a skewed
/// bucket's neighbours from scanning much of it.
static constexpr int64_t kBlocksPerBucket = 4;
static constexpr int64_t kLeastBlock = 64;
static constexpr int64_t kMostBlock = 4096;

/// The least and the greatest key among the items, which it checks. Dropped
/// items count for neither, so the greatest is -1 if all are dropped.
static std::pair<Index, Index> emitKeyBounds(Emitter &e, Region &item,
                                             Index begin, Index end) {
  bool defers = canDeferChecks(item);
  Value none = e.index(-1);
  Values found = e.fold(
      begin, end, {none, none, e.boolean(true)}, [&](Index i, ValueRange acc) {
        auto [current, ok] =
            defers ? inlineWithDeferredChecks(e, item, i)
                   : std::pair(inlineItem(e, item, i), e.boolean(true));
        Index key = current.key;
        return Values{e.index(acc[0]).apply<arith::MinUIOp>(key),
                      e.index(acc[1]).max(key), Bool{&e, acc[2]} & ok};
      });
  if (defers)
    e.when(!Bool{&e, found[2]}, [&] {
      e.forRange(begin, end, [&](Index i) { inlineItem(e, item, i); });
    });
  return {e.index(found[0]), e.index(found[1])};
}

///   parallel for block: low[block], high[block] = the bounds of its keys
///   first[b] = the start of the first block with a key in bucket b or later
///   last[b]  = the end of the last block with a key in bucket b or earlier
///
/// This finds sorted keys, and also keys that are sorted only by their high
/// part, as a batched bincount's are.
Bool cpu::emitSurvey(Emitter &e, KeyedReduceOp op, const Plan &plan,
                     Ranges ranges) {
  Index n = plan.numItems;
  Index blockLength =
      (n / (plan.numBuckets * kBlocksPerBucket)).clamp(kLeastBlock, kMostBlock);
  Index numBlocks = n.ceilDiv(blockLength);
  auto getEnd = [&](Index block) { return ((block + 1) * blockLength).min(n); };

  Value bounds = e.allocate(e.getIndexType(), {numBlocks, e.index(2)});
  forEachChunk(e, Chunks(numBlocks, n), [&](Index, Index first, Index last) {
    e.forRange(first, last, [&](Index block) {
      Index begin = block * blockLength;
      auto [low, high] = emitKeyBounds(e, op.getItem(), begin, getEnd(block));
      e.store(low, bounds, {block, e.index(0)});
      e.store(high, bounds, {block, e.index(1)});
    });
  });

  e.forRange(0, plan.numBuckets, [&](Index bucket) {
    e.store(n, ranges.first, {bucket});
    e.store(e.index(0), ranges.last, {bucket});
  });
  e.forRange(0, numBlocks, [&](Index block) {
    Index high = e.loadIndex(bounds, {block, e.index(1)});
    e.when(high >= 0, [&] {
      Index highBucket = high >> plan.shift;
      Index first = e.loadIndex(ranges.first, {highBucket});
      e.store(first.min(block * blockLength), ranges.first, {highBucket});
      Index lowBucket = e.loadIndex(bounds, {block, e.index(0)}) >> plan.shift;
      e.store(getEnd(block), ranges.last, {lowBucket});
    });
  });
  e.release(bounds);

  e.foldIndex(0, plan.numBuckets, n, [&](Index fromEnd, Index first) {
    Index bucket = plan.numBuckets - 1 - fromEnd;
    first = first.min(e.loadIndex(ranges.first, {bucket}));
    e.store(first, ranges.first, {bucket});
    return first;
  });
  Value zero = e.index(0);
  Values totals = e.fold(
      0, plan.numBuckets, {zero, zero}, [&](Index bucket, ValueRange acc) {
        Index last = e.index(acc[0]).max(e.loadIndex(ranges.last, {bucket}));
        Index first = e.loadIndex(ranges.first, {bucket});
        e.store(last.max(first), ranges.last, {bucket});
        return Values{last, e.index(acc[1]) + (last - first).max(0)};
      });
  // Skipping another bucket's item is a mispredicted branch, so scanning half
  // as much again costs about as much as sorting.
  Index scanned = e.index(totals[1]);
  return scanned <= n + (n >> 1);
}
