//===- GroupedItems.cpp - Items in the order of their groups --------------===//

#include "GroupedItems.h"
#include "Prefetch.h"

#include "Target/CPU/Hints.h"
#include "Target/CPU/Parallel/Tasks.h"

#include "mlir/Dialect/MemRef/IR/MemRef.h"

using namespace mlir;
using namespace mlir::segops;
using namespace mlir::segops::cpu;

/// The loads that `values` need and whose place follows from the item's number
/// alone, as in `ids[i]` or `weights[i, 0]`.
static SmallVector<memref::LoadOp> findOwnLoads(Region &item,
                                                ValueRange values) {
  SmallVector<memref::LoadOp> loads;
  for (Operation *op : getNeededOps(item, values))
    if (auto load = dyn_cast<memref::LoadOp>(op);
        load && dependsOn(load, item.getArgument(0)) &&
        llvm::all_of(getNeededOps(item, load.getIndices()), isPure))
      loads.push_back(load);
  return loads;
}

/// A weight is computed whole, which keeps its lookups, calls and branches out
/// of the loop over rows. A row's number is kept as it was read, since that may
/// be narrower than an index.
static Values chooseCollected(Region &item, ValueRange scalars) {
  SetVector<Value> chosen;
  for (Value scalar : scalars) {
    SmallVector<memref::LoadOp> loads = findOwnLoads(item, scalar);
    if (scalar.getType().isIndex())
      chosen.insert_range(loads);
    else if (!loads.empty())
      chosen.insert(scalar);
  }
  return llvm::to_vector(chosen);
}

GroupedItems::GroupedItems(const Plan &plan, Index count)
    : plan(plan), e(plan.e), scratch(e), count(count) {
  if (plan.op.getOrder())
    collected =
        chooseCollected(plan.op.getItem(), plan.structured.getYieldedScalars());
  for (Value each : collected)
    arrays.push_back(scratch.allocate(each.getType(), count));
  if (!collected.empty())
    collect();
}

void GroupedItems::collect() const {
  Region &item = plan.op.getItem();
  forEachChunk(e, Chunks(count, count), [&](Index, Index begin, Index end) {
    e.forRange(begin, end, Loop::Rolled, [&](Index position) {
      emitPrefetchAhead(e, plan.op.getOrder(), position, kReadAhead);
      Index number = getNumber(position, Checks::Keep);
      Index later =
          getNumber((position + kElementsAhead).min(count - 1), Checks::Drop);
      for (memref::LoadOp load : findOwnLoads(item, collected)) {
        Values indices = load.getIndices();
        emitPrefetch(e, load.getMemRef(),
                     inlineSlice(e, item, later.value, indices));
      }
      for (auto [value, array] : llvm::zip_equal(
               inlineSlice(e, item, number.value, collected), arrays))
        e.store(value, array, {position});
    });
  });
}

Index GroupedItems::getNumber(Index position, Checks checks) const {
  Index number = plan.emitItemNumber(position);
  if (plan.op.getKeyless())
    return number;
  // A prefetch runs ahead of the check.
  if (checks == Checks::Drop)
    return number.apply<arith::MinUIOp>((plan.numItems - 1).max(0));
  return e.check(number.isBelow(plan.numItems),
                 "order names row {0}, but data has {1} rows",
                 {number, plan.numItems}, number)[0];
}

Values GroupedItems::getScalars(Index position, Checks checks) const {
  Index number = getNumber(position, collected.empty() ? checks : Checks::Drop);
  IRMapping known;
  for (auto [value, array] : llvm::zip_equal(collected, arrays))
    known.map(value, e.load(array, {position}));
  Values scalars = {number};
  scalars.append(inlineSlice(e, plan.op.getItem(), number.value,
                             Values(plan.structured.getYieldedScalars()),
                             known));
  return scalars;
}

RowState GroupedItems::getState(Index position) const {
  KeyedReduceOp op = plan.op;
  if (!op.getOrder()) {
    emitReadAhead(e, op.getInOrder(), position);
    emitGatherPrefetch(e, op.getItem(), position, count);
  } else if (collected.empty()) {
    emitPrefetchAhead(e, op.getOrder(), position, kReadAhead);
  }
  emitReadAhead(e, arrays, position);
  Index later = (position + getPrefetchDistance(plan)).min(count - 1);
  Values ahead = getScalars(later, Checks::Drop);
  return getStateAndPrefetch(plan, getScalars(position, Checks::Keep), ahead);
}
