//===- Scan.cpp - Parallel prefix sums ------------------------------------===//

#include "Target/CPU/Hints.h"
#include "Target/CPU/Kernels.h"
#include "Target/CPU/Parallel/Tasks.h"

using namespace mlir;
using namespace mlir::segops;

///   parallel for chunk: sums[chunk] = its own prefix sums; keep its total
///   bases = prefix sums of the totals
///   parallel for chunk: sums[chunk] += its base
void cpu::emitScan(Emitter &e, Index numItems, Index itemWork, Value sums,
                   function_ref<Index(Index)> length,
                   function_ref<void(Index, Index)> visit) {
  Chunks chunks(numItems, numItems * itemWork);
  Scratch scratch(e);
  Value bases = scratch.allocate(e.getIndexType(), chunks.count);
  forEachChunk(e, chunks, [&](Index chunk, Index begin, Index end) {
    Index total =
        e.foldIndex(begin, end, Loop::Rolled, 0, [&](Index i, Index sum) {
          e.store(sum, sums, {i});
          return sum + length(i);
        });
    e.store(total, bases, {chunk});
  });

  Index total = e.foldIndex(0, chunks.count, 0, [&](Index chunk, Index sum) {
    Index own = e.loadIndex(bases, {chunk});
    e.store(sum, bases, {chunk});
    return sum + own;
  });
  e.store(total, sums, {numItems});

  forEachChunk(e, chunks, [&](Index chunk, Index begin, Index end) {
    Index base = e.loadIndex(bases, {chunk});
    e.forRange(begin, end, Loop::OneVectorWide, [&](Index i) {
      Index sum = e.loadIndex(sums, {i}) + base;
      e.store(sum, sums, {i});
      if (visit)
        visit(i, sum);
    });
  });
}

void cpu::emitKernel(Emitter &e, ScanOp op) {
  emitScan(e, e.index(op.getNumItems()), e.index(1), op.getDest(),
           [&](Index i) {
             return e.index(inlineRegion(e, op.getItem(), i.value)[0]);
           });
}
