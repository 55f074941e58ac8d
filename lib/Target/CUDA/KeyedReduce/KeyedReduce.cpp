//===- KeyedReduce.cpp - The steps around a reduction ---------------------===//

#include "KeyedReduce.h"

#include "mlir/IR/TypeUtilities.h"

using namespace mlir;
using namespace mlir::segops;
using namespace mlir::segops::simt;

///   kernel: table = identity
///   kernel: combine the items into the table, checking them
///   kernel: dest = finish(table)
static void emitFresh(const RowLanes &lanes, Strategy forced) {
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
  if (!fitsInDest || !lanes.reduction.accumulatesInDest())
    lanes.launchEach("reduce_finish", numKeys, [&](Index key, Index column) {
      Values state = table.read(lanes, key, column);
      for (const Accumulator &count : counts)
        state.append(lanes.vectorLength,
                     e.integer(count.type, e.loadIndex(table.counts, {key})));
      lanes.finish(state, key, column);
    });
}

static bool canUseAtomics(const Reduction &reduction, bool deterministic) {
  ArrayRef<Accumulator> perColumn = reduction.get(Part::PerColumn);
  if (perColumn.size() != 1 ||
      !llvm::all_of(reduction.get(Part::PerRow),
                    std::mem_fn(&Accumulator::isCount)) ||
      (!reduction.op.getFresh() && !reduction.accumulatesInDest()))
    return false;
  const std::optional<Combiner> &combiner = perColumn.front().combiner;
  // These have no atomic on every chip.
  if (!combiner || combiner->kind == Combiner::Mul ||
      (combiner->kind == Combiner::Add && combiner->type.isBF16()))
    return false;
  // A scatter's extremum keeps the first of two zeros, so it needs their order.
  return !deterministic || combiner->type.isIntOrIndex() ||
         combiner->keepsNaN();
}

static void emitWithAtomics(const Reduction &reduction, Strategy forced) {
  KeyedReduceOp op = reduction.op;
  // An update in place checks every item before its first write.
  if (!op.getFresh())
    launchChecks(reduction.e, op.getItem(), reduction.numItems);
  RowLanes::choose(reduction, reduction.get(Part::PerColumn),
                   [&](const RowLanes &lanes) {
                     if (op.getFresh())
                       emitFresh(lanes, forced);
                     else
                       emitAtomicReduce(lanes, {op.getDest(), nullptr},
                                        Checks::Drop, forced);
                   });
}

void simt::emitKernels(Emitter &e, KeyedReduceOp op, bool deterministic,
                       Strategy forced) {
  Reduction reduction(e, op);
  auto emitUngrouped = [&] {
    if (forced != Strategy::Ordered && canUseAtomics(reduction, deterministic))
      emitWithAtomics(reduction, forced);
    else
      emitSortedReduce(reduction);
  };
  e.when(
      reduction.numKeys * reduction.width == 0,
      [&] { launchChecks(e, op.getItem(), reduction.numItems); },
      [&] {
        e.when(
            reduction.emitIsGrouped(), [&] { emitGroupedReduce(reduction); },
            emitUngrouped);
      });
}
