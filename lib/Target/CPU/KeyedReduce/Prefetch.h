//===- Prefetch.h - Fetching rows before they are needed --------*- C++ -*-===//

#ifndef SEGOPS_LIB_TARGET_CPU_KEYEDREDUCE_PREFETCH_H
#define SEGOPS_LIB_TARGET_CPU_KEYEDREDUCE_PREFETCH_H

#include "Plan.h"

namespace mlir::segops::cpu {

/// How many items ahead to fetch.
Index getPrefetchDistance(const Plan &plan);

/// Likewise, if their rows of a table are fetched too.
Index getPrefetchDistanceWithTable(const Plan &plan);

/// Starts to fetch what the value of an item with these scalars will read.
void emitValuePrefetch(const Plan &plan, ValueRange scalars);

} // namespace mlir::segops::cpu

#endif // SEGOPS_LIB_TARGET_CPU_KEYEDREDUCE_PREFETCH_H
