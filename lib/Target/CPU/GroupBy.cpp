//===- GroupBy.cpp - A parallel, stable counting sort ---------------------===//

#include "Hints.h"
#include "Kernels.h"
#include "Rows.h"
#include "Tasks.h"

#include "mlir/Dialect/MemRef/IR/MemRef.h"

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

/// A vector of `buffers`, on the stack.
static Value emitList(Emitter &e, ValueRange buffers) {
  auto type = cast<MemRefType>(buffers.front().getType());
  if (!llvm::all_equal(buffers.getTypes())) {
    SmallVector<int64_t> unknown(type.getRank(), ShapedType::kDynamic);
    type = MemRefType::get(
        unknown, type.getElementType(),
        StridedLayoutAttr::get(e.getContext(), ShapedType::kDynamic, unknown));
  }
  Value list =
      memref::AllocaOp::create(e, MemRefType::get({std::ssize(buffers)}, type));
  for (auto [number, buffer] : llvm::enumerate(buffers))
    e.store(e.createOrFold<memref::CastOp>(type, buffer), list,
            {e.index(static_cast<int64_t>(number))});
  return list;
}

void cpu::emitKernel(Emitter &e, GroupByOp op) {
  Index itemWork = e.index(0);
  // For each region, its destination or the list of them, and their width.
  Values targets;
  SmallVector<Index> widths;
  for (Region &value : op.getValues()) {
    OperandRange dests = op.getDestsOf(value);
    targets.push_back(op.hasDestPerKey() ? emitList(e, dests) : dests.front());
    widths.push_back(e.dim(dests.front(), 1));
    itemWork = itemWork + getRowWork(widths.back());
  }
  auto item = [&](Index i, Checks checks) {
    emitItemReadAhead(e, op.getItem(), i);
    if (checks == Checks::Drop)
      for (Region &value : op.getValues())
        emitValueReadAhead(e, op.getItem(), value, i);
    return inlineItem(e, op.getItem(), i, checks);
  };
  auto move = [&](const Item &current, Index row) {
    Values dests = targets;
    if (op.hasDestPerKey()) {
      row = row - e.loadIndex(op.getOffsets(), {current.key});
      for (Value &dest : dests)
        dest = e.load(dest, {current.key});
    }
    for (Value dest : dests)
      emitPrefetchAhead(e, dest, row, kWriteAhead);
    for (auto [value, dest, width] :
         llvm::zip_equal(op.getValues(), dests, widths))
      forEachColumn(e, width, [&](Index j) {
        e.store(inlineValue(e, value, j, current.scalars), dest, {row, j});
      });
  };
  emitCountingSort(e, e.index(op.getNumItems()), itemWork, op.getOffsets(),
                   item, move);
}
