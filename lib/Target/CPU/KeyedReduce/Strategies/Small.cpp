//===- Small.cpp - A reduction that is not worth a second thread ----------===//
//
//   table = the initial state of every key
//   for each item: check it, and add it to table[key]
//   for each key: commit table[key]
//
// An update that needs no `finish` uses its destination as the table, and so
// checks all the items before it adds the first.
//
//===----------------------------------------------------------------------===//

#include "Target/CPU/KeyedReduce/ItemRange.h"
#include "Target/CPU/KeyedReduce/Strategy.h"
#include "Target/CPU/Parallel/Tasks.h"
#include "Target/CPU/Vector/Rows.h"

using namespace mlir;
using namespace mlir::segops;
using namespace mlir::segops::cpu;

void cpu::emitSmall(const Plan &plan) {
  Emitter &e = plan.e;
  emitTrace(e, "small", 1, 0, 1);
  forEachTask(e, e.index(1), [&](Index) {
    Index zero = e.index(0);
    ItemRange items(plan, {zero, plan.numItems, zero, plan.numKeys});
    if (!plan.op.getFresh() && !plan.isStaged) {
      emitKeyBounds(plan, zero, plan.numItems,
                    /*reportsErrors=*/e.boolean(true));
      return items.addTo(Table::getDest(plan, zero));
    }
    Scratch scratch(e);
    Table table = Table::allocate(scratch, plan, plan.layout, plan.numKeys);
    table.fill(plan.numKeys, [&](const Table &each) { items.addTo(each); });
    forEachRow(e, plan.width, 0, plan.numKeys,
               [&](Index key) { plan.commit(key, table.read(key)); });
  });
}
