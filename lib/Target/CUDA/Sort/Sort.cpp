//===- Sort.cpp - A radix sort of items by key ----------------------------===//

#include "Target/CUDA/Kernels.h"
#include "Target/CUDA/Warp.h"

#include "Builder/LoopState.h"
#include "Target/Common/Reduction.h"

using namespace mlir;
using namespace mlir::segops;
using namespace mlir::segops::simt;

/// To compare each of so many items with all the others takes about as long as
/// a launch, of which a pass has two.
static constexpr int64_t kMostRankedItems = 2048;

/// A warp for each entry of the second row counts the lower ones, and so finds
/// its place in the first.
static void launchRanks(Emitter &e, Value entries, Index numItems) {
  auto place = [&](Index number, Bool) {
    Index one = e.index(1), lane = number & (kWarpSize - 1);
    Index own = e.loadIndex(entries, {one, number >> kWarpShift});
    Index rank =
        e.foldIndex(lane, numItems, kWarpSize, 0, [&](Index i, Index sum) {
          return sum +
                 e.select(e.loadIndex(entries, {one, i}).isBelow(own), 1, 0);
        });
    rank = e.index(emitAcrossLanes(
        e, rank.value, 0, kWarpShift, [&](ValueRange sum, ValueRange other) {
          return Values{e.index(sum[0]) + e.index(other[0])};
        })[0]);
    e.when(lane == 0, [&] { e.store(own, entries, {e.index(0), rank}); });
  };
  launchEachInStep(e, "sort_ranks", numItems * kWarpSize, place);
}

///   kernel: entries[i] = key(i), i
///   if they are few, kernel: move each to its rank
///   else, for each digit of the keys, from the lowest: partition them by it
///
/// The host does not wait to learn that the keys were in order already. The
/// kernels of the passes find that out, and return.
SortedItems::SortedItems(Emitter &e, Region &item, Index numItems,
                         Index numKeys)
    : e(e), scratch(e), item(item), numItems(numItems),
      numberBits((numItems.max(1) - 1).getBitWidth()) {
  Index keyBits = numKeys.getBitWidth();
  e.check(keyBits + numberBits <= 64,
          "cannot sort {0} items by {1} keys on the device: an item's number "
          "and its key must fit in 64 bits",
          {numItems, numKeys});
  // Digits of equal size have the fewest values, and so the longest runs.
  Index numPasses = keyBits.ceilDiv(kMaxDigitBits);
  Index digitBits = keyBits.ceilDiv(numPasses.max(1));
  Index numDigits = e.index(1) << digitBits, zero = e.index(0);
  Partitioner partitioner(e, numItems, numDigits);

  // A word after the first row says whether any key is out of order.
  entries = scratch.allocate(e.getIndexType(), {e.index(2), numItems + 1});
  Bool areFew = numItems <= kMostRankedItems;
  Bool looksAtOrder = !partitioner.isSmall();
  launch(
      e, "sort_start", e.select(looksAtOrder, 1, 0),
      [&](const Thread &) { e.store(zero, entries, {zero, numItems}); },
      /*blockSize=*/1);
  launchEachInStep(e, "sort_keys", numItems, [&](Index i, Bool isActive) {
    auto write = [&](ArrayRef<Item> items) {
      Index before = items[0].key.apply<arith::MinUIOp>(numKeys);
      Index key =
          e.select(i == 0, before, items[1].key.apply<arith::MinUIOp>(numKeys));
      Index entry = (key << numberBits) + i;
      e.when(isActive, [&] {
        e.store(entry, entries, {zero, i});
        e.when(areFew | ((numPasses & 1) != 0),
               [&] { e.store(entry, entries, {e.index(1), i}); });
      });
      return Values{key < before};
    };
    // The first item is paired with itself.
    Values descends = withItems(e, item, {i.max(1) - 1, 1, 2, i + 1},
                                {e.boolean(false)}, write);
    // Atomics on one address are serialised, so a warp makes only one.
    Bool isUnsorted = emitAnyLane({&e, descends[0]});
    Bool reports = isActive & ((i & (kWarpSize - 1)) == 0);
    e.when(reports & looksAtOrder & isUnsorted, [&] {
      Values flag = {zero, numItems};
      e.when(e.index(AtomicLoadOp::create(e, e.getI64Type(), entries, flag)) ==
                 0,
             [&] {
               AtomicOp::create(e, arith::AtomicRMWKind::maxu, e.index(1),
                                entries, flag);
             });
    });
  });
  auto isNeeded = [&] {
    return choose(
        looksAtOrder,
        [&] { return e.loadIndex(entries, {zero, numItems}) != 0; },
        [&] { return e.boolean(true); });
  };

  launchRanks(e, entries, e.select(areFew, numItems, 0));
  e.forRange(0, e.select(areFew, 0, numPasses), [&](Index pass) {
    Index from = (numPasses - pass) & 1;
    Index shift = numberBits + pass * digitBits;
    auto getEntry = [&](Index i) -> Item {
      Index entry = e.loadIndex(entries, {from, i});
      return {(entry >> shift) & (numDigits - 1), {entry}};
    };
    auto getDigits = [&](const Batch &batch) {
      return llvm::map_to_vector(llvm::seq(batch.size), [&](int64_t n) {
        Index i = batch.first + n * batch.stride;
        Index digit = getEntry(i.min(numItems - 1)).key;
        return e.select(i < numItems, digit, -1).value;
      });
    };
    auto move = [&](const Item &entry, Index position) {
      e.store(entry.scalars[0], entries, {e.index(1) - from, position});
    };
    partitioner.emit(
        {getDigits, getEntry, move, /*offsets=*/nullptr, isNeeded});
  });
}

Item SortedItems::getItem(Index position) const {
  Index mask = (e.index(1) << numberBits) - 1;
  return inlineItem(e, item, getEntry(position) & mask, Checks::Drop);
}

Index SortedItems::findFirst(Index key) const {
  return emitBinarySearch(e, e.index(0), numItems, [&](Index position) {
    return getKey(position) >= key;
  });
}

void SortedItems::launchOffsets(Value offsets) const {
  launchEach(e, "sort_offsets", e.dim(offsets, 0),
             [&](Index key) { e.store(findFirst(key), offsets, {key}); });
}
