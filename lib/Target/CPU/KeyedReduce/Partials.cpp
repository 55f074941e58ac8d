//===- Partials.cpp - The results of pieces, and their merging ------------===//

#include "Partials.h"
#include "Thresholds.h"

#include "Target/CPU/Hints.h"
#include "Target/CPU/Rows.h"

using namespace mlir;
using namespace mlir::segops;
using namespace mlir::segops::cpu;

Partials::Partials(const Plan &plan, Index maxRows, Index numPieces,
                   Index numMerges)
    : plan(plan), numMerges(numMerges),
      blockRows(
          (plan.e.index(kMergedBlockBytes) / plan.rowBytes).clamp(1, maxRows)),
      chunks(maxRows,
             maxRows * getRowWork(plan.width) * (numPieces / numMerges.max(1))),
      tables(Table::allocate(plan, plan.layout, maxRows, numPieces)),
      totals(Table::allocate(plan, plan.getLayoutOfTotals(), blockRows,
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
    e.forRange(chunks.getBegin(chunk), end, blockRows, [&](Index first) {
      Index numRows = (end - first).min(blockRows);
      total.clear(0, numRows);
      e.forRange(0, merge.numPieces, [&](Index piece) {
        Table partial = tables[merge.firstPiece + piece];
        forEachRow(e, plan.width, 0, numRows, [&](Index row) {
          total.merge(row, partial.read(first + row));
        });
      });
      keepRolled(e);
      forEachRow(e, plan.width, 0, numRows, [&](Index row) {
        plan.commit(merge.firstKey + first + row, total.read(row));
      });
    });
    keepRolled(e);
  });
}

void Partials::release() const {
  totals.release();
  tables.release();
}
