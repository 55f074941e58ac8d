//===- Sort.cpp - A radix sort of items by key ----------------------------===//

#include "Kernels.h"

#include "Support/Reduction.h"

using namespace mlir;
using namespace mlir::segops;
using namespace mlir::segops::simt;

///   kernel: entries[i] = key(i), i
///   for each digit of the keys, from the lowest: partition the entries by it
SortedItems::SortedItems(Emitter &e, Region &item, Index numItems,
                         Index numKeys)
    : e(e), item(item), numItems(numItems),
      numberBits((numItems.max(1) - 1).getBitWidth()) {
  Index keyBits = numKeys.getBitWidth();
  e.check(keyBits + numberBits <= 64,
          "cannot sort {0} items by {1} keys on the device: an item's number "
          "and its key must fit in 64 bits",
          {numItems, numKeys});
  entries = e.allocate(e.getIndexType(), {e.index(2), numItems});
  launchEach(e, "sort_keys", numItems, [&](Index i) {
    withItems(e, item, {i, 1, 1, std::nullopt}, {}, [&](ArrayRef<Item> items) {
      Index key = items[0].key.apply<arith::MinUIOp>(numKeys);
      e.store((key << numberBits) + i, entries, {e.index(0), i});
      return Values();
    });
  });

  // Digits of equal size have the fewest values, and so the longest runs.
  Index numPasses = keyBits.ceilDiv(kMaxDigitBits);
  Index digitBits = keyBits.ceilDiv(numPasses.max(1));
  Index numDigits = e.index(1) << digitBits;
  e.forRange(0, numPasses, [&](Index pass) {
    Index from = pass & 1;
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
    emitPartition(e, {numItems, numDigits, getDigits, getEntry, move});
  });
  side = numPasses & 1;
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
