//===- Partition.h - Sorting items by bucket --------------------*- C++ -*-===//

#ifndef SEGOPS_LIB_TARGET_CPU_KEYEDREDUCE_PARTITION_H
#define SEGOPS_LIB_TARGET_CPU_KEYEDREDUCE_PARTITION_H

#include "Entries.h"

namespace mlir::segops::cpu {

/// Checks the items, sorts them stably by bucket into `entries`, and sets
/// `ranges`.
void emitPartition(const Plan &plan, const Buckets &buckets,
                   const Entries &entries, const Ranges &ranges);

} // namespace mlir::segops::cpu

#endif // SEGOPS_LIB_TARGET_CPU_KEYEDREDUCE_PARTITION_H
