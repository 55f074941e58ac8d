//===- BucketSort.cpp - A stable sort by very many keys -------------------===//
//
// One counting sort would miss the cache twice for each item: at its key's
// counter, and at its new place. Two keep both in cache.
//
//   sort the items' numbers by bucket, which is the high part of the key
//   parallel for each bucket:
//     count the items of each of its keys, which gives their offsets
//     move each item
//
//===----------------------------------------------------------------------===//

#include "Target/CPU/Hints.h"
#include "Target/CPU/Kernels.h"
#include "Target/CPU/Parallel/Tasks.h"

using namespace mlir;
using namespace mlir::segops;
using namespace mlir::segops::cpu;

/// A bucket of more items leaves the level-2 cache.
static constexpr int64_t kItemsPerBucket = 1 << 14;

/// The first sort writes to a line for each, and those stay in that cache.
static constexpr int64_t kMostBuckets = 1024;

void cpu::emitBucketSort(Emitter &e, const SortedItems &items, Value offsets) {
  Index numKeys = e.dim(offsets, 0) - 1;
  Index wanted =
      (items.count.max(numKeys) / kItemsPerBucket).clamp(1, kMostBuckets);
  // An entry holds both the item's number and the low part of its key.
  Index shift = (numKeys.ceilDiv(wanted) - 1)
                    .getBitWidth()
                    .min(e.index(64) - items.count.getBitWidth());
  Index length = e.index(1) << shift, mask = length - 1;
  Index numBuckets = numKeys.ceilDiv(length);
  Scratch scratch(e);
  Value starts = scratch.allocate(e.getIndexType(), numBuckets + 1);
  Value entries = scratch.allocate(e.getIndexType(), items.count);

  auto getEntry = [&](Index number, Checks checks) {
    Index key = items.get(number, checks).key;
    return Item{.key = key.apply<arith::ShRSIOp>(shift),
                .scalars = {(number << shift) + (key & mask)}};
  };
  auto storeEntry = [&](const Item &entry, Index position) {
    emitPrefetchAhead(e, entries, position, kWriteAhead);
    e.store(entry.scalars.front(), entries, {position});
  };
  emitCountingSort(e,
                   {items.count, e.index(2), items.item, items.inOrder,
                    /*moved=*/{}, getEntry, storeEntry},
                   starts);

  e.store(e.load(starts, {numBuckets}), offsets, {numKeys});
  forEachTask(e, numBuckets, [&](Index bucket) {
    Index firstKey = bucket << shift, numRows = length.min(numKeys - firstKey);
    Index begin = e.loadIndex(starts, {bucket});
    Index end = e.loadIndex(starts, {bucket + 1});
    Scratch own(e);
    Value next = own.allocate(e.getIndexType(), numRows);
    auto advance = [&](Index entry) {
      Index position = e.loadIndex(next, {entry & mask});
      e.store(position + 1, next, {entry & mask});
      return position;
    };
    e.forRange(0, numRows,
               [&](Index row) { e.store(e.index(0), next, {row}); });
    e.forRange(begin, end, Loop::Rolled, [&](Index at) {
      emitPrefetchAhead(e, entries, at, kReadAhead);
      items.prepare(at);
      advance(e.loadIndex(entries, {at}));
    });
    e.foldIndex(0, numRows, Loop::Rolled, begin, [&](Index row, Index first) {
      Index count = e.loadIndex(next, {row});
      e.store(first, next, {row});
      e.store(first, offsets, {firstKey + row});
      return first + count;
    });
    e.forRange(begin, end, Loop::Rolled, [&](Index at) {
      Index entry = e.loadIndex(entries, {at});
      items.move(items.get(entry >> shift, Checks::Drop), advance(entry));
    });
  });
}
