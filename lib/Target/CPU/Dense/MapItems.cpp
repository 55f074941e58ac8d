//===- MapItems.cpp - A row for each item ---------------------------------===//
//
//   parallel for each chunk of the items:
//     for each item:
//       start to fetch the rows that a later item gathers
//       for each head, and each vector of its columns: store the value, or add
//       it up
//
//===----------------------------------------------------------------------===//

#include "Builder/ItemReader.h"
#include "Target/CPU/Hints.h"
#include "Target/CPU/Kernels.h"
#include "Target/CPU/Parallel/Tasks.h"
#include "Target/CPU/Vector/Rows.h"

using namespace mlir;
using namespace mlir::segops;
using namespace mlir::segops::cpu;

/// A trip to memory over the time of a short row.
static constexpr int64_t kDistance = 8;

static void emitRow(const ItemReader &reader, MapItemsOp op, Index number) {
  Emitter &e = reader.e;
  Values scalars = reader.emitItem(number).scalars;
  Value term = getYielded(op.getValue()).front(), dest = op.getDest();
  if (!op.getSum())
    return forEachColumn(e, reader.row, [&](const Column &column) {
      e.store(reader.emitValues(column, scalars, term)[0], dest,
              {number, column});
    });

  ArrayRef<Index> heads = ArrayRef(reader.row).drop_back();
  forEachHead(e, heads, reader.row.back(), [&](ArrayRef<Index> head) {
    e.store(reader.emitRowSum(number, scalars, head, Loop::AlongRow), dest,
            {number, emitLinearIndex(e, head, heads)});
  });
}

void cpu::emitKernel(Emitter &e, MapItemsOp op) {
  ItemReader reader(e, op);
  Index width = e.dim(op.getDest(), 1);
  // An empty op may have any number of items, and must not walk them.
  Index count = e.select(width == 0, 0, e.index(op.getNumItems()));
  Index work = count * width;
  if (op.getSum())
    work = work * getRowWork(reader.row.back());
  // Single elements are vectorised across items, and their misses overlap
  // anyway.
  bool isScalar = e.product(reader.row).getConstant() == 1;
  forEachChunk(e, Chunks(count, work), [&](Index, Index begin, Index end) {
    e.forRange(begin, end, isScalar ? Loop::OneVectorWide : Loop::Rolled,
               [&](Index number) {
                 if (!isScalar) {
                   emitGatherPrefetch(e, op.getItem(), number, count);
                   Item later =
                       reader.emitItem((number + kDistance).min(count - 1));
                   for (const ItemInput &input : reader.inputs)
                     if (input.isGathered())
                       emitRowPrefetch(e, input, later.scalars);
                 }
                 emitRow(reader, op, number);
               });
  });
}
