//===- Prefetch.cpp - Fetching rows before they are needed ----------------===//

#include "Prefetch.h"
#include "Thresholds.h"

#include "Target/CPU/Hints.h"

#include "mlir/Dialect/MemRef/IR/MemRef.h"

using namespace mlir;
using namespace mlir::segops;
using namespace mlir::segops::cpu;

Index cpu::getPrefetchDistance(const Plan &plan) {
  Index bytes = plan.valueBytes.clamp(kCacheLine, kPrefetchedRowBytes);
  return bytes.e->index(kBytesInFlight) / bytes;
}

void cpu::emitValuePrefetch(const Plan &plan, ValueRange scalars) {
  Emitter &e = plan.e;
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
