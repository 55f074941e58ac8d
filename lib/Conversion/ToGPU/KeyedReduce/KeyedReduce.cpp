//===- KeyedReduce.cpp - The steps around a reduction ---------------------===//

#include "KeyedReduce.h"

#include "mlir/IR/TypeUtilities.h"

using namespace mlir;
using namespace mlir::segops;
using namespace mlir::segops::simt;

///   kernel: table = identity
///   kernel: combine the items into the table, checking them
///   kernel: dest = finish(table)
static void emitFresh(const Rows &rows) {
  Emitter &e = rows.e;
  KeyedReduceOp op = rows.op;
  Value dest = op.getDest();
  Index numKeys = e.dim(dest, 0);
  bool fitsInDest = rows.combiner.type == getElementTypeOrSelf(dest);
  Table table = {
      fitsInDest ? dest : e.allocate(rows.combiner.type, {numKeys, rows.width}),
      op.needsCounts() ? e.allocate(e.getIndexType(), numKeys) : Value()};

  rows.launchEach("reduce_clear", numKeys, [&](Index key, Index column) {
    rows.store(rows.emitIdentity(), table.values, key, column);
    if (table.counts)
      e.when(column == 0, [&] { e.store(e.index(0), table.counts, {key}); });
  });
  emitAtomicReduce(rows, table, Checks::Keep);
  if (!op.getFinish().empty())
    rows.launchEach("reduce_finish", numKeys, [&](Index key, Index column) {
      Index count =
          table.counts ? e.loadIndex(table.counts, {key}) : e.index(0);
      rows.finish(rows.load(table.values, key, column), count, key, column);
    });
  e.release({fitsInDest ? Value() : table.values, table.counts});
}

static void emitOrdered(Emitter &e, KeyedReduceOp op) {
  Index numKeys = e.dim(op.getDest(), 0);
  SortedItems sorted(e, op.getItem(), e.index(op.getNumItems()), numKeys);
  Value offsets;
  if (op.getFresh()) {
    offsets = e.allocate(e.getIndexType(), numKeys + 1);
    sorted.launchOffsets(offsets);
  }
  Rows::choose(e, op, [&](const Rows &rows) {
    emitOrderedReduce(rows, sorted, offsets);
  });
  e.release(offsets);
  sorted.emitRelease();
}

void simt::emitKernels(Emitter &e, KeyedReduceOp op, bool deterministic) {
  // Even a minimum of floats depends on the order, for the sign of a zero.
  bool ordered = deterministic && !op.getAccumulatorType().isIntOrIndex();
  // These have no atomic on every chip.
  ordered |= op.getCombiner() == CombinerKind::Mul ||
             (op.getCombiner() == CombinerKind::Add &&
              op.getAccumulatorType().isBF16());
  Bool isEmpty = e.product(e.dims(op.getDest())) == 0;
  // An update in place checks every item before its first write.
  e.when(isEmpty | e.boolean(!op.getFresh() && !ordered),
         [&] { launchChecks(e, op.getItem(), e.index(op.getNumItems())); });
  e.when(!isEmpty, [&] {
    if (ordered)
      return emitOrdered(e, op);
    Rows::choose(e, op, [&](const Rows &rows) {
      if (op.getFresh())
        emitFresh(rows);
      else
        emitAtomicReduce(rows, {op.getDest(), nullptr}, Checks::Drop);
    });
  });
}
