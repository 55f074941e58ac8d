//===- Prefetch.cpp - Fetching rows before they are needed ----------------===//

#include "KeyedReduce.h"

#include "mlir/Dialect/MemRef/IR/MemRef.h"

using namespace mlir;
using namespace mlir::segops;
using namespace mlir::segops::cpu;

/// After this much of a row, the hardware's prefetcher has noticed the stream.
static constexpr int64_t kPrefetchedRowBytes = 1024;

/// What a core can take from memory in the time of two trips to it.
static constexpr int64_t kBytesAhead = 4096;

Index cpu::getPrefetchDistance(const Plan &plan) {
  Index bytes = plan.valueBytes.clamp(kCacheLine, kPrefetchedRowBytes);
  return bytes.e->index(kBytesAhead) / bytes;
}

/// Calls `prefetch` for a column in each line at the start of a row.
static void forEachLineOfRow(Emitter &e, Index width, Type element,
                             function_ref<void(Index)> prefetch) {
  int64_t size = getElementSize(element);
  Index columns = width.min(kPrefetchedRowBytes / size);
  e.forRange(0, columns.ceilDiv(kCacheLine / size),
             [&](Index line) { prefetch(line * (kCacheLine / size)); });
  if (!width.getConstant())
    keepRolled(e);
  // A row need not start where a line does.
  if (width.getConstant() != 1)
    prefetch(columns - 1);
}

void cpu::emitRowPrefetch(Emitter &e, const Plan &plan, Value matrix,
                          Index row) {
  forEachLineOfRow(e, plan.width, plan.combiner.type,
                   [&](Index j) { emitPrefetch(e, matrix, {row, j}); });
}

void cpu::emitValuePrefetch(Emitter &e, const Plan &plan, ValueRange scalars) {
  Region &value = plan.op.getValue();
  auto loads = value.getOps<memref::LoadOp>();
  if (loads.empty())
    return;
  // Inlines the value only for the addresses of its loads; the rest is dead.
  forEachLineOfRow(e, plan.width, (*loads.begin()).getType(), [&](Index j) {
    Block::iterator before = std::prev(e.getInsertionPoint());
    inlineValue(e, value, j, scalars);
    SmallVector<memref::LoadOp> inlined;
    for (Operation &added :
         llvm::make_range(std::next(before), e.getInsertionPoint()))
      if (auto load = dyn_cast<memref::LoadOp>(added))
        inlined.push_back(load);
    for (memref::LoadOp load : inlined)
      emitPrefetch(e, load.getMemRef(), Values(load.getIndices()));
  });
}
