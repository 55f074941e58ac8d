//===- FewKeys.cpp - A table of every key for each task -------------------===//
//
// There are so many items for each key that every task can afford a table of
// all the keys. The items are read once, in order.
//
//   parallel for each piece of the items:
//     tables[piece] = the initial state of every key
//     for each of its items: check it, and add it to tables[piece][key]
//   parallel for each key: commit the merge of tables[:][key]
//
//===----------------------------------------------------------------------===//

#include "Target/CPU/KeyedReduce/Items.h"
#include "Target/CPU/KeyedReduce/Partials.h"
#include "Target/CPU/KeyedReduce/Strategy.h"

using namespace mlir;
using namespace mlir::segops;
using namespace mlir::segops::cpu;

void cpu::emitFewKeys(const Plan &plan) {
  Emitter &e = plan.e;
  Index zero = e.index(0), one = e.index(1);
  Index numPieces =
      plan.numItems.ceilDiv(getPieceLength(plan, plan.numKeys, one)).max(1);
  Index length = plan.numItems.ceilDiv(numPieces);
  Partials partials(plan, plan.numKeys, numPieces, /*numMerges=*/one);
  emitTrace(e, "few keys", 1, 1, numPieces);
  forEachTask(e, numPieces, [&](Index piece) {
    Index begin = (piece * length).min(plan.numItems);
    Index end = (begin + length).min(plan.numItems);
    partials[piece].fill(plan.numKeys, [&](const Table &table) {
      Items(plan, {begin, end, zero, plan.numKeys}).addTo(table);
    });
  });
  partials.emitMerges([&](Index) {
    return Partials::Merge{zero, plan.numKeys, zero, numPieces};
  });
  partials.release();
}
