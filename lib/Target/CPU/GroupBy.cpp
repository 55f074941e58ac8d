//===- GroupBy.cpp - A parallel, stable counting sort ---------------------===//

#include "Hints.h"
#include "Kernels.h"
#include "Rows.h"
#include "Tasks.h"

using namespace mlir;
using namespace mlir::segops;

///   parallel for chunk: for i in chunk: next[chunk, key(i)] += 1
///   next = prefix sums of itself, by key and then by chunk
///   parallel for chunk: for i in chunk: move(i, next[chunk, key(i)]++)
void cpu::emitCountingSort(Emitter &e, Index numItems, Index itemWork,
                           Value offsets,
                           function_ref<Item(Index, Checks)> item,
                           function_ref<void(const Item &, Index)> move) {
  Index numKeys = e.dim(offsets, 0) - 1;
  // Each chunk has a counter per key, and writes its own part of every group.
  // So there is one per thread at most, and no more than two counters an item.
  Index affordable = numItems * 2 / numKeys.max(1);
  Chunks chunks(numItems, numItems * itemWork,
                emitNumThreads(e).min(affordable));
  Value next =
      e.allocate(e.getIndexType(), {chunks.count, numKeys + kPaddingBytes / 8});
  auto forEachKept = [&](Index chunk, Index begin, Index end, Checks checks,
                         function_ref<void(const Item &, Index)> body) {
    e.forRange(begin, end, [&](Index i) {
      Item current = item(i, checks);
      e.when(current.key >= 0, [&] {
        Index position = e.loadIndex(next, {chunk, current.key});
        e.store(position + 1, next, {chunk, current.key});
        if (body)
          body(current, position);
      });
    });
    keepRolled(e);
  };

  forEachChunk(e, chunks, [&](Index chunk, Index begin, Index end) {
    e.forRange(0, numKeys,
               [&](Index key) { e.store(e.index(0), next, {chunk, key}); });
    forEachKept(chunk, begin, end, Checks::Keep, nullptr);
  });

  auto sumChunks = [&](Index key) {
    Index total = e.foldIndex(0, chunks.count, 0, [&](Index chunk, Index sum) {
      return sum + e.loadIndex(next, {chunk, key});
    });
    keepRolled(e);
    return total;
  };
  auto placeChunks = [&](Index key, Index first) {
    e.foldIndex(0, chunks.count, first, [&](Index chunk, Index position) {
      Index count = e.loadIndex(next, {chunk, key});
      e.store(position, next, {chunk, key});
      return position + count;
    });
    keepRolled(e);
  };
  emitScan(e, numKeys, chunks.count, offsets, sumChunks, placeChunks);

  forEachChunk(e, chunks, [&](Index chunk, Index begin, Index end) {
    forEachKept(chunk, begin, end, Checks::Drop, move);
  });
  e.release(next);
}

void cpu::emitKernel(Emitter &e, GroupByOp op) {
  Index itemWork = e.index(0);
  for (Value dest : op.getDests())
    itemWork = itemWork + getRowWork(e.dim(dest, 1));
  auto item = [&](Index i, Checks checks) {
    emitItemReadAhead(e, op.getItem(), i);
    if (checks == Checks::Drop)
      for (Region &value : op.getValues())
        emitValueReadAhead(e, op.getItem(), value, i);
    return inlineItem(e, op.getItem(), i, checks);
  };
  auto move = [&](const Item &current, Index row) {
    for (Value dest : op.getDests())
      emitPrefetchAhead(e, dest, row, kWriteAhead);
    for (auto [value, dest] : llvm::zip_equal(op.getValues(), op.getDests()))
      forEachColumn(e, e.dim(dest, 1), [&](Index j) {
        e.store(inlineValue(e, value, j, current.scalars), dest, {row, j});
      });
  };
  emitCountingSort(e, e.index(op.getNumItems()), itemWork, op.getOffsets(),
                   item, move);
}
