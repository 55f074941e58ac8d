//===- CountingSort.cpp - A parallel, stable counting sort ----------------===//

#include "Target/CPU/Hints.h"
#include "Target/CPU/Kernels.h"
#include "Target/CPU/Parallel/Tasks.h"

#include "Builder/KeyOrder.h"
#include "Builder/LoopState.h"
#include "Target/Common/Reduction.h"

using namespace mlir;
using namespace mlir::segops;
using namespace mlir::segops::cpu;

/// Reads ahead once for this many items, which is a line of 32-bit keys.
static constexpr int64_t kItemsPerReadAhead = 16;

/// Up to this many keys, items take turns among several counters for each, so
/// that the count of a key which repeats need not wait for its last store.
static constexpr int64_t kMostKeysInLanes = 1024;

static void forEachItem(Emitter &e, const SortedItems &items, Index begin,
                        Index end, bool readsValues,
                        function_ref<void(Index)> body) {
  e.forRange(begin, end, {kItemsPerReadAhead, Loop::Rolled}, [&](Index first) {
    Values arrays = items.inOrder;
    if (readsValues)
      llvm::append_range(arrays, items.moved);
    emitReadAhead(e, arrays, first, kItemsPerReadAhead);
    e.forRange(first, (first + kItemsPerReadAhead).min(end), Loop::Rolled,
               body);
  });
}

///   parallel for chunk: for i in chunk: next[chunk, key(i)] += 1
///   next = prefix sums of itself, by key and then by chunk
///   parallel for chunk: for i in chunk: move(i, next[chunk, key(i)]++)
void cpu::emitCountingSort(Emitter &e, const SortedItems &items,
                           Value offsets) {
  Index numKeys = e.dim(offsets, 0) - 1;
  // Each chunk has a counter per key, and writes its own part of every group.
  // So there is one per thread at most, and no more than two counters an item.
  Index affordable = items.count * 2 / numKeys.max(1);
  Chunks chunks(items.count, items.count * items.work,
                emitNumThreads(e).min(affordable));
  Index gap = e.select(numKeys <= kMostKeysInLanes, numKeys, 0);
  Index numCounters = numKeys + gap * (kNumLanes - 1);
  Scratch scratch(e);
  Value next = scratch.allocate(
      e.getIndexType(), {chunks.count, numCounters + kPaddingBytes / 8});
  auto add = [&](Index chunk, Index counter, IndexOperand count) {
    Index before = e.loadIndex(next, {chunk, counter});
    e.store(before + count, next, {chunk, counter});
    return before;
  };

  forEachChunk(e, chunks, [&](Index chunk, Index begin, Index end) {
    e.forRange(0, numCounters, [&](Index counter) {
      e.store(e.index(0), next, {chunk, counter});
    });
    forEachItem(e, items, begin, end, /*readsValues=*/false, [&](Index i) {
      Index key = items.get(i, Checks::Keep).key;
      e.when(emitLikely(key >= 0),
             [&] { add(chunk, key + gap * (i & (kNumLanes - 1)), 1); });
    });
    e.forRange(0, gap, Loop::OneVectorWide, [&](Index key) {
      for (int64_t lane : llvm::seq<int64_t>(1, kNumLanes))
        add(chunk, key, e.loadIndex(next, {chunk, key + gap * lane}));
    });
  });

  auto sumChunks = [&](Index key) {
    return e.foldIndex(0, chunks.count, Loop::Rolled, 0,
                       [&](Index chunk, Index sum) {
                         return sum + e.loadIndex(next, {chunk, key});
                       });
  };
  auto placeChunks = [&](Index key, Index first) {
    e.foldIndex(0, chunks.count, Loop::Rolled, first,
                [&](Index chunk, Index position) {
                  Index count = e.loadIndex(next, {chunk, key});
                  e.store(position, next, {chunk, key});
                  return position + count;
                });
  };
  emitScan(e, numKeys, chunks.count, offsets, sumChunks, placeChunks);

  forEachChunk(e, chunks, [&](Index chunk, Index begin, Index end) {
    forEachItem(e, items, begin, end, /*readsValues=*/true, [&](Index i) {
      Item item = items.get(i, Checks::Drop);
      e.when(emitLikely(item.key >= 0),
             [&] { items.move(item, add(chunk, item.key, 1)); });
    });
  });
}

//===----------------------------------------------------------------------===//
// Items that are in order already
//===----------------------------------------------------------------------===//

/// The offsets are found by binary searches, each as slow as this many items.
static constexpr int64_t kLeastItemsPerSearch = 256;

/// -1 for an item that fails its checks.
static Index emitUncheckedKey(Emitter &e, const SortedItems &items, Index i) {
  auto [item, isValid] = inlineWithDeferredChecks(e, items.item, i);
  return e.select(isValid, item.key, -1);
}

///   parallel for chunk: for i in chunk: check it, and move(i, i)
///   return whether no key was dropped, or less than the one before
static Bool emitMovesInOrder(Emitter &e, const SortedItems &items) {
  Chunks chunks(items.count, items.count * items.work);
  Scratch scratch(e);
  Value disorders = scratch.allocate(e.getIndexType(), chunks.count);
  forEachChunk(e, chunks, [&](Index chunk, Index begin, Index end) {
    Value last = allocateOnStack(e, e.getIndexType(), {});
    e.store(emitUncheckedKey(e, items, (begin - 1).max(0)).max(0), last, {});
    e.store(e.index(0), disorders, {chunk});
    // It goes on after a disorder, since the first bad item gives the error.
    forEachItem(e, items, begin, end, /*readsValues=*/true, [&](Index i) {
      Item item = items.get(i, Checks::Keep);
      e.when(
          emitLikely(item.key >= e.loadIndex(last, {})),
          [&] {
            e.store(item.key, last, {});
            items.move(item, i);
          },
          [&] {
            e.store(e.index(INT64_MAX), last, {});
            e.store(e.index(1), disorders, {chunk});
          });
    });
  });
  Index count = e.foldIndex(0, chunks.count, 0, [&](Index chunk, Index sum) {
    return sum + e.loadIndex(disorders, {chunk});
  });
  return count == 0;
}

Bool cpu::emitSortIfInOrder(Emitter &e, const SortedItems &items,
                            Value offsets) {
  auto fail = [&] { return e.boolean(false); };
  if (!canDeferChecks(items.item))
    return fail();
  Index numKeys = e.dim(offsets, 0) - 1;
  auto getKey = [&](Index i) { return emitUncheckedKey(e, items, i); };
  auto sample = [&] {
    return emitSampledOrder(e, items.count, numKeys, getKey).ascends;
  };
  Bool mayPay = items.count / kLeastItemsPerSearch > numKeys;
  Bool isDone = choose(
      choose(mayPay, sample, fail), [&] { return emitMovesInOrder(e, items); },
      fail);
  e.when(isDone, [&] {
    Chunks chunks(numKeys + 1, numKeys * kLeastItemsPerSearch);
    forEachChunk(e, chunks, [&](Index, Index begin, Index end) {
      e.forRange(begin, end, Loop::Rolled, [&](Index key) {
        auto hasBegun = [&](Index i) { return getKey(i) >= key; };
        e.store(emitBinarySearch(e, e.index(0), items.count, hasBegun), offsets,
                {key});
      });
    });
  });
  return isDone;
}
