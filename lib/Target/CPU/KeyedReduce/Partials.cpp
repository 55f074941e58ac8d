//===- Partials.cpp - The results of pieces, and their merging ------------===//

#include "Partials.h"
#include "Buckets.h"
#include "Strategy.h"
#include "Thresholds.h"

#include "Target/CPU/Hints.h"
#include "Target/CPU/Vector/Rows.h"

using namespace mlir;
using namespace mlir::segops;
using namespace mlir::segops::cpu;

Partials::Partials(const Plan &plan, Index maxRows, Index numPieces,
                   Index numMerges)
    : plan(plan), scratch(plan.e), numMerges(numMerges),
      blockRows(
          (plan.e.index(kMergedBlockBytes) / plan.rowBytes).clamp(1, maxRows)),
      chunks(maxRows,
             maxRows * getRowWork(plan.width) * (numPieces / numMerges.max(1))),
      tables(Table::allocate(scratch, plan, plan.layout, maxRows, numPieces)),
      totals(Table::allocate(scratch, plan, plan.getLayoutOfTotals(), blockRows,
                             numMerges * chunks.count)) {}

///   parallel for each bucket, and each chunk of its rows:
///     for each block of the chunk's rows:
///       total = the initial state
///       for each piece: total = combine(total, the piece's table[block])
///       commit total
void Partials::emitMerges(function_ref<Merge(Index)> getMerge) const {
  Emitter &e = plan.e;
  forEachTask(e, numMerges * chunks.count, [&](Index task) {
    Merge merge = getMerge(task / chunks.count);
    Index chunk = task % chunks.count;
    Index end = chunks.getEnd(chunk).min(merge.numRows);
    Table total = totals[task];
    e.forRange(chunks.getBegin(chunk), end, {blockRows, Loop::Rolled},
               [&](Index first) {
                 Index numRows = (end - first).min(blockRows);
                 total.clear(0, numRows);
                 e.forRange(0, merge.numPieces, Loop::Rolled, [&](Index piece) {
                   Table partial = tables[merge.firstPiece + piece];
                   forEachRow(e, plan.width, 0, numRows, [&](Index row) {
                     total.merge(row, partial.read(first + row));
                   });
                 });
                 forEachRow(e, plan.width, 0, numRows, [&](Index row) {
                   plan.commit(merge.firstKey + first + row, total.read(row));
                 });
               });
  });
}

void cpu::reduceInPieces(
    const Plan &plan, StringRef strategy,
    function_ref<void(Index, Index, const Table &)> reduce) {
  Emitter &e = plan.e;
  Index zero = e.index(0), one = e.index(1);
  Index numPieces =
      plan.numItems.ceilDiv(getPieceLength(plan, plan.numKeys, one)).max(1);
  Index length = plan.numItems.ceilDiv(numPieces);
  Partials partials(plan, plan.numKeys, numPieces, /*numMerges=*/one);
  emitTrace(e, strategy, 1, 1, numPieces);
  forEachTask(e, numPieces, [&](Index piece) {
    Index begin = (piece * length).min(plan.numItems);
    reduce(begin, (begin + length).min(plan.numItems), partials[piece]);
  });
  partials.emitMerges([&](Index) {
    return Partials::Merge{zero, plan.numKeys, zero, numPieces};
  });
}
