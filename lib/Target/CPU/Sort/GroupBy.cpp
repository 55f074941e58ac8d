//===- GroupBy.cpp - Sorting rows by key ----------------------------------===//

#include "Target/CPU/Hints.h"
#include "Target/CPU/Kernels.h"
#include "Target/CPU/Parallel/Tasks.h"
#include "Target/CPU/Vector/Rows.h"

#include "mlir/Dialect/MemRef/IR/MemRef.h"

using namespace mlir;
using namespace mlir::segops;

/// A counting sort writes to a line for each key. Beyond both of these, those
/// lines leave the level-2 cache.
static constexpr int64_t kMostKeysInOneRound = 1 << 13;
static constexpr int64_t kMostItemsInOneRound = 1 << 17;

/// A vector of `buffers`, on the stack.
static Value emitList(Emitter &e, ValueRange buffers) {
  auto type = cast<MemRefType>(buffers.front().getType());
  if (!llvm::all_equal(buffers.getTypes())) {
    SmallVector<int64_t> unknown(type.getRank(), ShapedType::kDynamic);
    type = MemRefType::get(
        unknown, type.getElementType(),
        StridedLayoutAttr::get(e.getContext(), ShapedType::kDynamic, unknown));
  }
  Value list =
      memref::AllocaOp::create(e, MemRefType::get({std::ssize(buffers)}, type));
  for (auto [number, buffer] : llvm::enumerate(buffers))
    e.store(e.createOrFold<memref::CastOp>(type, buffer), list,
            {e.index(static_cast<int64_t>(number))});
  return list;
}

void cpu::emitKernel(Emitter &e, GroupByOp op) {
  Index itemWork = e.index(0);
  // For each region, its destination or the list of them, and their width.
  Values targets;
  SmallVector<Index> widths;
  for (Region &value : op.getValues()) {
    OperandRange dests = op.getDestsOf(value);
    targets.push_back(op.hasDestPerKey() ? emitList(e, dests) : dests.front());
    widths.push_back(e.dim(dests.front(), 1));
    itemWork = itemWork + getRowWork(widths.back());
  }
  auto item = [&](Index i, Checks checks) {
    return inlineItem(e, op.getItem(), i, checks);
  };
  auto move = [&](const Item &current, Index row) {
    Values dests = targets;
    if (op.hasDestPerKey()) {
      row = row - e.loadIndex(op.getOffsets(), {current.key});
      for (Value &dest : dests)
        dest = e.load(dest, {current.key});
    }
    for (Value dest : dests)
      emitPrefetchAhead(e, dest, row, kWriteAhead);
    for (auto [value, dest, width] :
         llvm::zip_equal(op.getValues(), dests, widths))
      forEachColumn(e, width, [&](Index j) {
        e.store(inlineValue(e, value, j, current.scalars), dest, {row, j});
      });
  };
  auto prepare = [&](Index row) {
    for (Value dest : targets)
      emitPrefetch(e, dest, {row, e.index(0)});
  };
  SortedItems items = {e.index(op.getNumItems()),
                       itemWork,
                       op.getItem(),
                       op.getInOrder(),
                       op.getMoved(),
                       item,
                       move,
                       prepare};
  // With a destination for each key, a move needs the offsets beforehand.
  Bool isDone = op.hasDestPerKey()
                    ? e.boolean(false)
                    : emitSortIfInOrder(e, items, op.getOffsets());
  Bool isLarge = (e.dim(op.getOffsets(), 0) > kMostKeysInOneRound) &
                 (items.count > kMostItemsInOneRound);
  e.when(!isDone, [&] {
    e.when(
        isLarge & e.boolean(op.getMoved().empty() && !op.hasDestPerKey()),
        [&] { emitBucketSort(e, items, op.getOffsets()); },
        [&] { emitCountingSort(e, items, op.getOffsets()); });
  });
}
