//===- Survey.cpp - Finding whether keys come in order --------------------===//

#include "KeyedReduce.h"

using namespace mlir;
using namespace mlir::segops;
using namespace mlir::segops::cpu;

/// Keys in no order pass this many looks by a chance too small to matter.
static constexpr int64_t kLooks = 32;

/// A bucket scans up to three blocks of its neighbours', which should be a
/// small share. Below the least a block's loop is mostly overhead; the most
/// keeps a skewed bucket's neighbours from scanning much of it.
static constexpr int64_t kBlocksPerBucket = 32;
static constexpr int64_t kLeastBlock = 64;
static constexpr int64_t kMostBlock = 4096;

/// Enough items to show how far neighbouring keys spread, in a line or two.
static constexpr int64_t kSampleLength = 8;

std::pair<Bool, Bool> cpu::emitGlance(Emitter &e, KeyedReduceOp op) {
  if (!canDeferChecks(op.getItem()))
    return {e.boolean(true), e.boolean(false)};
  Index n = e.index(op.getNumItems()), step = (n / kLooks).max(1);
  // Keys that are sorted only by their high part fall back a little.
  Index slack = e.dim(op.getDest(), 0) / (kLooks / 2);
  Value none = e.index(-1);
  Values found =
      e.fold(0, n.min(kLooks), {none, none, e.boolean(true)},
             [&](Index look, ValueRange acc) {
               auto [item, ok] =
                   inlineWithDeferredChecks(e, op.getItem(), look * step);
               Index key = e.select(ok, item.key, -1), high = e.index(acc[1]);
               Bool ascends = (key < 0) | (key >= high - slack);
               return Values{e.index(acc[0]).apply<arith::MinUIOp>(key),
                             high.max(key), Bool{&e, acc[2]} & ascends};
             });
  Bool ascends = {&e, found[2]};
  return {ascends, ascends & (e.index(found[0]) != e.index(found[1]))};
}

/// The least and the greatest key among the items, which it checks if
/// `reports`. Dropped items count for neither, so both are -1 if all are.
static std::pair<Index, Index>
emitKeyBounds(Emitter &e, Region &item, Index begin, Index end, Bool reports) {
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
  keepOneVectorWide(e);
  Bool ok = {&e, found[2]};
  if (defers)
    e.when((!ok) & reports, [&] {
      e.forRange(begin, end, [&](Index i) { inlineItem(e, item, i); });
    });
  return {e.select(ok, e.index(found[0]), -1),
          e.select(ok, e.index(found[1]), -1)};
}

/// Makes the ranges ascend, with no gaps. Returns their total length.
static Index emitClosure(Emitter &e, const Plan &plan, Ranges ranges) {
  e.foldIndex(
      0, plan.numBuckets, plan.numItems, [&](Index fromEnd, Index next) {
        Index bucket = plan.numBuckets - 1 - fromEnd;
        e.store(next.max(e.loadIndex(ranges.last, {bucket})), ranges.last,
                {bucket});
        Index first = next.min(e.loadIndex(ranges.first, {bucket}));
        e.store(e.select(bucket == 0, 0, first), ranges.first, {bucket});
        return first;
      });
  Value zero = e.index(0);
  Values totals = e.fold(
      0, plan.numBuckets, {zero, zero}, [&](Index bucket, ValueRange acc) {
        Index last = e.index(acc[0]).max(e.loadIndex(ranges.last, {bucket}));
        e.store(last, ranges.last, {bucket});
        return Values{last, e.index(acc[1]) + last -
                                e.loadIndex(ranges.first, {bucket})};
      });
  return e.index(totals[1]);
}

///   parallel for block: low[block], high[block] = the bounds of its keys
///   first[b] = the start of the first block with a key in bucket b or later
///   last[b]  = the end of the last block with a key in bucket b or earlier
///
/// This finds sorted keys, and also keys that are sorted only by their high
/// part, as a batched bincount's are. A sample, at the start of a block, stands
/// for two blocks on either side and for twice its own spread.
Bool cpu::emitSurvey(Emitter &e, const Plan &plan, Ranges ranges,
                     Bool isExact) {
  Index n = plan.numItems;
  Index blockLength =
      (n / (plan.numBuckets * kBlocksPerBucket)).clamp(kLeastBlock, kMostBlock);
  Index numBlocks = n.ceilDiv(blockLength);
  Index readLength = e.select(isExact, blockLength, kSampleLength);
  Value bounds = e.allocate(e.getIndexType(), {numBlocks, e.index(2)});
  Chunks chunks(numBlocks, numBlocks * (readLength + kCacheMissWork));
  forEachChunk(e, chunks, [&](Index, Index first, Index last) {
    e.forRange(first, last, [&](Index block) {
      Index begin = block * blockLength;
      auto [low, high] = emitKeyBounds(e, plan.op.getItem(), begin,
                                       (begin + readLength).min(n), isExact);
      e.store(low, bounds, {block, e.index(0)});
      e.store(high, bounds, {block, e.index(1)});
    });
  });

  e.forRange(0, plan.numBuckets, [&](Index bucket) {
    e.store(n, ranges.first, {bucket});
    e.store(e.index(0), ranges.last, {bucket});
  });
  Index before = e.select(isExact, 0, 2), after = e.select(isExact, 1, 2);
  e.forRange(0, numBlocks, [&](Index block) {
    Index low = e.loadIndex(bounds, {block, e.index(0)});
    Index high = e.loadIndex(bounds, {block, e.index(1)});
    e.when(high >= 0, [&] {
      Index margin = e.select(isExact, 0, (high - low) >> 1);
      Index highBucket = (high + margin).min(plan.numKeys - 1) >> plan.shift;
      Index first = e.loadIndex(ranges.first, {highBucket});
      first = first.min((block - before).max(0) * blockLength);
      e.store(first, ranges.first, {highBucket});
      Index lowBucket = (low - margin).max(0) >> plan.shift;
      e.store(((block + after) * blockLength).min(n), ranges.last, {lowBucket});
    });
  });
  e.release(bounds);
  // Skipping another bucket's item is a mispredicted branch, so scanning half
  // as much again costs about as much as sorting.
  return emitClosure(e, plan, ranges) <= n + (n >> 1);
}
