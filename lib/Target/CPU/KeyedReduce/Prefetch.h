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

/// The state of an item, with that fetch for a `later` one. A long row's lines
/// are fetched one by one as the state is read, since a core would stall on
/// them all at once.
RowState getStateAndPrefetch(const Plan &plan, ValueRange scalars,
                             ValueRange later);

} // namespace mlir::segops::cpu

#endif // SEGOPS_LIB_TARGET_CPU_KEYEDREDUCE_PREFETCH_H
