//===- Scan.cpp - Prefix sums across blocks -------------------------------===//

#include "Target/CUDA/Kernels.h"
#include "Target/CUDA/Warp.h"

using namespace mlir;
using namespace mlir::segops;
using namespace mlir::segops::simt;

/// A thread's share of a tile is one 32-byte sector.
static constexpr int64_t kItemsPerThread = 4;
static constexpr int64_t kTile = kBlockSize * kItemsPerThread;

/// About what fills a device. Each block adds up the totals of those before it,
/// which saves a kernel, and needs no block to wait for another.
static constexpr int64_t kMaxBlocks = 1024;

///   kernel: totals[block] = the sum of its chunk's lengths
///   kernel: base = the sum of the earlier totals
///           for each tile of the chunk: scan it from base, and advance base
static void emitScan(Emitter &e, Index numItems, Value sums,
                     function_ref<Index(Index)> length) {
  Index chunk = numItems.ceilDiv(kMaxBlocks * kTile).max(1) * kTile;
  Index numBlocks = numItems.ceilDiv(chunk).max(1);
  Scratch scratch(e);
  Value totals = scratch.allocate(e.getIndexType(), numBlocks);
  auto addUp = [&](const Thread &thread, Index begin, Index end,
                   function_ref<Index(Index)> term) {
    Values own = e.fold(begin + thread.id, end, kBlockSize, {e.index(0)},
                        [&](Index i, ValueRange sum) {
                          return Values{term(i) + e.index(sum[0])};
                        });
    return BlockScan(thread, e.index(own[0])).total;
  };

  launch(e, "scan_totals", numBlocks, [&](const Thread &thread) {
    Index begin = thread.block * chunk;
    Index total =
        addUp(thread, begin, (begin + chunk).min(numItems), [&](Index i) {
          Index own = length(i);
          e.store(own, sums, {i});
          return own;
        });
    e.when(thread.id == 0, [&] { e.store(total, totals, {thread.block}); });
  });

  launch(e, "scan", numBlocks, [&](const Thread &thread) {
    auto scanTile = [&](Index tile, ValueRange base) {
      Index first = tile + thread.id * kItemsPerThread;
      SmallVector<Index> own = {e.index(0)};
      for (int64_t n : llvm::seq(kItemsPerThread)) {
        Values loaded = e.choose(
            first + n < numItems,
            [&] { return Values{e.load(sums, {first + n})}; },
            [&] { return Values{e.index(0)}; });
        own.push_back(own.back() + e.index(loaded[0]));
      }
      BlockScan scan(thread, own.back());
      Index before = scan.before + e.index(base[0]);
      for (int64_t n : llvm::seq(kItemsPerThread))
        e.when(first + n < numItems,
               [&] { e.store(before + own[n], sums, {first + n}); });
      return Values{scan.total + e.index(base[0])};
    };
    Index base = addUp(thread, e.index(0), thread.block, [&](Index block) {
      return e.loadIndex(totals, {block});
    });
    Index begin = thread.block * chunk;
    Value total = e.fold(begin, (begin + chunk).min(numItems), kTile, {base},
                         scanTile)[0];
    e.when(thread.getGlobalId() + 1 == thread.getGridSize(),
           [&] { e.store(total, sums, {numItems}); });
  });
}

void simt::emitKernels(Emitter &e, ScanOp op) {
  Index numItems = e.index(op.getNumItems());
  auto length = [&](Index i) {
    return e.index(inlineRegion(e, op.getItem(), i.value, Checks::Drop)[0]);
  };
  launchChecks(e, op.getItem(), numItems);
  emitScan(e, numItems, op.getDest(), length);
}
