//===- KeyedReduce.cpp - The steps around a reduction ---------------------===//

#include "KeyedReduce.h"

#include "mlir/IR/TypeUtilities.h"

using namespace mlir;
using namespace mlir::segops;
using namespace mlir::segops::simt;

/// An `f32` atomic rounds each time and flushes subnormals, so such a sum takes
/// one in `f64` for each element. For a wider row, a sort costs less.
static constexpr int64_t kWidestAtomicSum = 8;

/// So many atomics take about as long as the launches of a sort.
static constexpr int64_t kFewAtomics = 1 << 21;

/// An update in place may clear and read this many rows of a table for each
/// item, or this many elements in all.
static constexpr int64_t kMostKeysPerUpdate = 4;
static constexpr int64_t kSmallTable = 1 << 18;

///   kernel: table = identity
///   kernel: combine the items into the table, checking them
///   kernel: dest = finish(table)
///
/// An update in place writes only the rows that something has been added to.
static void emitThroughTable(const RowLanes &lanes, Strategy forced) {
  Emitter &e = lanes.e;
  KeyedReduceOp op = lanes.op;
  Index numKeys = lanes.reduction.numKeys;
  ArrayRef<Accumulator> counts = lanes.reduction.get(Part::PerRow);
  Type type = Table::getElementType(lanes, /*isShared=*/false);
  bool fitsInDest = type == getElementTypeOrSelf(op.getDest());
  Scratch scratch(e);
  Table table = {fitsInDest ? op.getDest()
                            : scratch.allocate(type, {numKeys, lanes.width}),
                 counts.empty() ? Value()
                                : scratch.allocate(e.getIndexType(), numKeys)};

  lanes.launchEach("reduce_clear", numKeys, [&](Index key, Index column) {
    table.clear(lanes, key, column);
    if (table.counts)
      e.when(column == 0, [&] { e.store(e.index(0), table.counts, {key}); });
  });
  emitAtomicReduce(lanes, table, Checks::Keep, forced);
  if (fitsInDest && lanes.reduction.accumulatesInDest())
    return;
  lanes.launchEach("reduce_finish", numKeys, [&](Index key, Index column) {
    Values state = table.read(lanes, key, column);
    Bool isWritten = e.boolean(op.getFresh());
    for (Value element : state)
      isWritten = isWritten | emitIsSet(lanes, element);
    e.when(isWritten, [&] {
      lanes.finish(state, key, column,
                   [&] { return e.loadIndex(table.counts, {key}); });
    });
  });
}

static bool canUseAtomics(const Reduction &reduction, bool deterministic) {
  if (!hasPlainState(reduction) ||
      (!reduction.op.getFresh() && !reduction.accumulatesInDest()))
    return false;
  const std::optional<Combiner> &combiner =
      reduction.accumulators.front().combiner;
  // These have no atomic on every chip.
  if (!combiner || combiner->kind == Combiner::Mul ||
      (combiner->kind == Combiner::Add && combiner->type.isBF16()))
    return false;
  // A scatter's extremum keeps the first of two zeros, so it needs their order.
  return !deterministic || combiner->type.isIntOrIndex() ||
         combiner->keepsNaN();
}

/// Whether atomics, where they can be used, are likely to beat a sort.
static Bool emitAtomicsPay(const Reduction &reduction) {
  if (!reduction.accumulators.front().mayDrift())
    return reduction.e.boolean(true);
  Index numItems = reduction.numItems, numKeys = reduction.numKeys,
        width = reduction.width;
  Bool pay =
      numItems.max(numKeys) <= reduction.e.index(kFewAtomics) / width.max(1);
  pay = (width <= kWidestAtomicSum) | pay;
  if (reduction.op.getFresh())
    return pay;
  Bool isAffordable = numKeys / kMostKeysPerUpdate <= numItems;
  isAffordable = isAffordable | (numKeys * width <= kSmallTable);
  return pay & isAffordable;
}

static void emitWithAtomics(const Reduction &reduction, Strategy forced) {
  KeyedReduceOp op = reduction.op;
  bool isInPlace = !op.getFresh() && !reduction.accumulators.front().mayDrift();
  // Such an update checks every item before its first write.
  if (isInPlace)
    launchChecks(reduction.e, op.getItem(), reduction.numItems);
  RowLanes::choose(reduction, /*isOrdered=*/false, [&](const RowLanes &lanes) {
    if (isInPlace)
      emitAtomicReduce(lanes, {op.getDest(), nullptr}, Checks::Drop, forced);
    else
      emitThroughTable(lanes, forced);
  });
}

void simt::emitKernels(Emitter &e, KeyedReduceOp op, bool deterministic,
                       Strategy forced) {
  GroupingChecks checks(op);
  Reduction reduction(e, op);
  auto emitUngrouped = [&] {
    if (forced == Strategy::Ordered || !canUseAtomics(reduction, deterministic))
      return emitSortedReduce(reduction);
    e.when(
        forced == Strategy::Any ? emitAtomicsPay(reduction) : e.boolean(true),
        [&] { emitWithAtomics(reduction, forced); },
        [&] { emitSortedReduce(reduction); });
  };
  e.when(
      reduction.numKeys * reduction.width == 0,
      [&] {
        checks.launchAlone(e);
        launchChecks(e, op.getItem(), reduction.numItems);
      },
      [&] {
        e.when(
            reduction.emitIsGrouped(),
            [&] { emitGroupedReduce(reduction, checks); }, emitUngrouped);
      });
  checks.erase();
}
