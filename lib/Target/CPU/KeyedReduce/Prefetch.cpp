//===- Prefetch.cpp - Fetching rows before they are needed ----------------===//

#include "Prefetch.h"
#include "Thresholds.h"

#include "Target/CPU/Hints.h"

using namespace mlir;
using namespace mlir::segops;
using namespace mlir::segops::cpu;

Index cpu::getPrefetchDistance(const Plan &plan) {
  Index bytes = plan.valueBytes.clamp(kCacheLine, kPrefetchedRowBytes);
  return bytes.e->index(kBytesInFlight) / bytes;
}

Index cpu::getPrefetchDistanceWithTable(const Plan &plan) {
  return getPrefetchDistance(plan).ceilDiv(2);
}

void cpu::emitValuePrefetch(const Plan &plan, ValueRange scalars) {
  for (const ItemInput &input : plan.inputs)
    emitRowPrefetch(plan.e, input, scalars);
}
