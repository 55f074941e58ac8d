//===- ItemRange.cpp - Combining items where they lie ---------------------===//

#include "ItemRange.h"
#include "Prefetch.h"
#include "Thresholds.h"

#include "Builder/LoopState.h"
#include "Target/CPU/Hints.h"
#include "Target/CPU/Vector/Blocks.h"
#include "Target/CPU/Vector/Polynomials.h"

#include "mlir/Dialect/MemRef/IR/MemRef.h"

using namespace mlir;
using namespace mlir::segops;
using namespace mlir::segops::cpu;

/// An item and whether it passes its checks, with no branch if that is safe.
static std::pair<Item, Bool> inlineUnchecked(const Plan &plan, Index number) {
  Region &region = plan.op.getItem();
  if (canDeferChecks(region))
    return inlineWithDeferredChecks(plan.e, region, number);
  return {plan.emitItem(number), plan.e.boolean(true)};
}

KeyBounds cpu::emitKeyBounds(const Plan &plan, Index begin, Index end,
                             Bool reportsErrors) {
  struct Seen {
    Index least, greatest;
    Bool areValid;
    auto fields() { return std::tie(least, greatest, areValid); }
  };
  Emitter &e = plan.e;
  Index none = e.index(-1);
  Seen seen = fold(
      e, begin, end, Loop::OneVectorWide, Seen{none, none, e.boolean(true)},
      [&](Index number, const Seen &before) {
        auto [item, isValid] = inlineUnchecked(plan, number);
        return Seen{.least = before.least.apply<arith::MinUIOp>(item.key),
                    .greatest = before.greatest.max(item.key),
                    .areValid = before.areValid & isValid};
      });
  e.when(reportsErrors & !seen.areValid, [&] {
    e.forRange(begin, end, [&](Index number) { plan.emitItem(number); });
  });
  return {.least = e.select(seen.areValid, seen.least, -1),
          .greatest = e.select(seen.areValid, seen.greatest, -1)};
}

ItemRange::Candidate ItemRange::inspect(Index number) const {
  auto [item, isValid] = inlineUnchecked(plan, number);
  isValid = isValid & item.isUnmasked;
  Index row = item.rawKey - task.firstKey;
  return {.isOwn = isValid & row.isBelow(task.numRows),
          .isKept = isValid & (item.rawKey >= 0),
          .row = row,
          .scalars = item.scalars};
}

void ItemRange::passOver(Index item) const {
  Index key = plan.emitItem(item).key;
  if (onForeign)
    e.when(key >= 0, [&] { onForeign(item, key); });
}

//===----------------------------------------------------------------------===//
// Into a table
//===----------------------------------------------------------------------===//

/// Starts to fetch the value and the row of an item some way past this one.
void ItemRange::prefetch(const Table &table, Index number) const {
  emitGatherPrefetch(e, plan.op.getItem(), number, task.end);
  // A later item is not checked yet. A wrong key only wastes its prefetch.
  if (!canDeferChecks(plan.op.getItem()))
    return;
  Index later = (number + getPrefetchDistanceWithTable(plan)).min(task.end - 1);
  if (!plan.isCheapToMove)
    emitValuePrefetch(plan, inspect(later).scalars);
  e.when(hasLargeTable(), [&] { table.prefetch(inspect(later).row); });
}

Bool ItemRange::hasLargeTable() const {
  return task.numRows * plan.rowBytes > kLargeTableBytes;
}

void ItemRange::addItem(const Table &table, Index number) const {
  Candidate item = inspect(number);
  e.when(
      emitLikely(item.isOwn),
      [&] { table.add(item.row, plan.getState(item.scalars)); },
      [&] { passOver(number); });
}

/// The item's own element that `key` is a selection of, or null.
static Value findUsualKey(Value key, Region &item) {
  if (auto load = key.getDefiningOp<memref::LoadOp>())
    return llvm::equal(load.getIndices(), item.getArguments()) ? key : Value();
  if (auto select = key.getDefiningOp<arith::SelectOp>()) {
    Value found = findUsualKey(select.getTrueValue(), item);
    return found ? found : findUsualKey(select.getFalseValue(), item);
  }
  if (auto check = key.getDefiningOp<CheckOp>())
    return findUsualKey(
        check.getForwarded()[cast<OpResult>(key).getResultNumber()], item);
  Operation *op = key.getDefiningOp();
  return isa_and_present<arith::ExtSIOp, arith::IndexCastOp>(op)
             ? findUsualKey(op->getOperand(0), item)
             : Value();
}

/// An id that might be wrapped or dropped seldom is. So a block takes only
/// items whose key is their id, and need not compute the keys a second time.
ItemRange::Candidate ItemRange::inspectInBlock(Index number) const {
  Candidate item = inspect(number);
  Region &region = plan.op.getItem();
  if (Value usual = findUsualKey(getYielded(region).front(), region)) {
    Index row =
        e.index(inlineSlice(e, region, number.value, usual)[0]) - task.firstKey;
    item.isOwn = item.isOwn & (item.row == row);
    item.row = row;
  }
  return item;
}

/// Adds a block of items that are all the task's own.
void ItemRange::addBlock(const Table &table, Index first) const {
  Index later = (first + kBlockLength).min(task.end - kBlockLength);
  auto prefetchBatch = [&](Index batch) {
    plan.readAhead(first + batch, kBatchLength);
    e.when(hasLargeTable(), [&] {
      for (int64_t n : llvm::seq(kBatchLength))
        table.prefetch(inspect(later + batch + n).row);
    });
  };
  auto add = [&](Index n) {
    Candidate item = inspectInBlock(first + n);
    table.add(item.row, plan.getState(item.scalars));
  };
  Pace byBatches = {kBatchLength, Loop::Rolled};
  if (plan.hasScalarPolynomials) {
    e.forRange(0, kBlockLength, byBatches, prefetchBatch);
    return forEachInOrder(e, kBlockLength, add);
  }
  e.forRange(0, kBlockLength, byBatches, [&](Index batch) {
    prefetchBatch(batch);
    for (int64_t n : llvm::seq(kBatchLength))
      add(batch + n);
  });
}

void ItemRange::addTo(const Table &table) const {
  if (plan.takesBatches())
    return forEachBlock(
        e, task.begin, task.end,
        [&](Index number) { return inspectInBlock(number).isOwn; },
        [&](Index first) { addBlock(table, first); },
        [&](Index number) {
          plan.readAhead(number);
          addItem(table, number);
        });
  e.forRange(task.begin, task.end, [&](Index number) {
    plan.readAhead(number);
    prefetch(table, number);
    addItem(table, number);
  });
}

//===----------------------------------------------------------------------===//
// By runs
//===----------------------------------------------------------------------===//

namespace {
struct Cursor {
  Index item;
  /// Whether no item so far has come after those of a later row.
  Bool isInOrder;
  auto fields() { return std::tie(item, isInOrder); }
};
} // namespace

///   for each row of the bucket:
///     state = the initial state
///     while the next item is not of a later row:
///       if it is of this row: add it to state; else pass it over
///     flush(row, state)
Bool ItemRange::emitRuns(FlushFn flush) const {
  Scratch scratch(e);
  Table run = Table::allocateRow(scratch, plan);
  Index zero = e.index(0), distance = getPrefetchDistance(plan);
  auto skip = [&](const Cursor &at) {
    passOver(at.item);
    return Cursor{at.item + 1, at.isInOrder & !inspect(at.item).isOwn};
  };
  auto getState = [&](Index item, ValueRange scalars) {
    if (!canDeferChecks(plan.op.getItem()))
      return plan.getState(scalars);
    Index later = (item + distance).min(task.end - 1);
    return getStateAndPrefetch(plan, scalars,
                               plan.emitItem(later, Checks::Drop).scalars);
  };
  auto takeRun = [&](Index row, const Cursor &start) {
    auto goesOn = [&](const Cursor &at) {
      auto isNotLater = [&] {
        Candidate next = inspect(at.item);
        return (next.row <= row) | !next.isKept;
      };
      return choose(at.item < task.end, isNotLater,
                    [&] { return e.boolean(false); });
    };
    auto step = [&](const Cursor &at) {
      emitReadAhead(e, plan.op.getInOrder(), at.item);
      emitGatherPrefetch(e, plan.op.getItem(), at.item, task.end);
      Candidate next = inspect(at.item);
      auto add = [&] {
        run.add(zero, getState(at.item, next.scalars));
        return Cursor{at.item + 1, at.isInOrder};
      };
      return choose(emitLikely(next.isKept & (next.row == row)), add,
                    [&] { return skip(at); });
    };
    run.clear(zero);
    Cursor after = repeat(e, start, goesOn, step);
    run.settle(zero);
    flush(row, run.read(zero));
    return after;
  };
  Cursor rest =
      fold(e, 0, task.numRows, Cursor{task.begin, e.boolean(true)}, takeRun);
  return repeat(
             e, rest, [&](const Cursor &at) { return at.item < task.end; },
             skip)
      .isInOrder;
}
