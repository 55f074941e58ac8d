//===- Empty.cpp - A reduction that has nothing to write ------------------===//
//
// The destination has no elements, or an update has no items. A bad item is an
// error all the same.
//
//   for each item: check it
//
//===----------------------------------------------------------------------===//

#include "Target/CPU/KeyedReduce/Strategy.h"

using namespace mlir;
using namespace mlir::segops;
using namespace mlir::segops::cpu;

void cpu::emitEmpty(const Plan &plan) {
  if (hasChecks(plan.op.getItem()))
    plan.e.forRange(0, plan.numItems, [&](Index item) { plan.emitItem(item); });
}
