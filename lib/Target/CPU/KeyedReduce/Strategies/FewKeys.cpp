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

#include "Target/CPU/KeyedReduce/ItemRange.h"
#include "Target/CPU/KeyedReduce/Partials.h"
#include "Target/CPU/KeyedReduce/Strategy.h"

using namespace mlir;
using namespace mlir::segops;
using namespace mlir::segops::cpu;

void cpu::emitFewKeys(const Plan &plan) {
  reduceInPieces(
      plan, "few keys", [&](Index begin, Index end, const Table &result) {
        result.fill(plan.numKeys, [&](const Table &table) {
          ItemRange(plan, {begin, end, plan.e.index(0), plan.numKeys})
              .addTo(table);
        });
      });
}
