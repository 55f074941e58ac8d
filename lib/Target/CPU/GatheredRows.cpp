//===- GatheredRows.cpp - Fetching what a loop nest gathers ---------------===//

#include "GatheredRows.h"
#include "Hints.h"

#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/IR/IRMapping.h"

using namespace mlir;
using namespace mlir::segops;

/// A trip to memory over the time of a short row.
static constexpr int64_t kDistance = 8;

namespace {
/// How a row's number comes from the loop's counter, by way of an id.
struct RowSlice {
  /// Fails unless every iteration could compute `value` for any other.
  LogicalResult add(Value value);

  scf::ForOp loop;
  SetVector<Operation *> ops = {};
  Values ids = {};
};
} // namespace

LogicalResult RowSlice::add(Value value) {
  Operation *op = value.getDefiningOp();
  if (value == loop.getInductionVar() || loop.isDefinedOutsideOfLoop(value) ||
      ops.contains(op))
    return success();
  if (!op || op->getNumRegions() > 0)
    return failure();
  if (auto load = dyn_cast<memref::LoadOp>(op)) {
    if (!llvm::equal(load.getIndices(), ValueRange(loop.getInductionVar())) ||
        !loop.isDefinedOutsideOfLoop(load.getMemRef()))
      return failure();
    ids.push_back(load.getMemRef());
  } else if (!isPure(op)) {
    return failure();
  }
  for (Value operand : op->getOperands())
    if (failed(add(operand)))
      return failure();
  ops.insert(op);
  return success();
}

void cpu::prefetchGatheredRows(scf::ForOp loop) {
  SmallVector<memref::LoadOp> loads;
  loop.walk([&](memref::LoadOp load) {
    if (load.getMemRefType().getRank() == 2 && load->getParentOp() != loop &&
        loop.isDefinedOutsideOfLoop(load.getMemRef()))
      loads.push_back(load);
  });
  Emitter e(&loop.getBody()->front());
  for (memref::LoadOp load : loads) {
    Value row = load.getIndices().front();
    RowSlice slice = {.loop = loop};
    if (failed(slice.add(row)) || slice.ids.empty())
      continue;
    Index later = e.index(loop.getInductionVar()) + kDistance;
    Bool exists = e.boolean(true);
    for (Value ids : slice.ids)
      exists = exists & (later < e.dim(ids, 0));
    e.when(emitLikely(exists), [&] {
      IRMapping mapping;
      mapping.map(loop.getInductionVar(), later.value);
      for (Operation *op : slice.ops)
        e.clone(*op, mapping);
      emitRowPrefetch(e, load.getMemRef(), e.index(mapping.lookup(row)));
    });
  }
}
