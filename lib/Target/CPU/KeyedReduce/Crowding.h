//===- Crowding.h - Guessing whether keys would stall a table ---*- C++ -*-===//

#ifndef SEGOPS_LIB_TARGET_CPU_KEYEDREDUCE_CROWDING_H
#define SEGOPS_LIB_TARGET_CPU_KEYEDREDUCE_CROWDING_H

#include "Plan.h"

namespace mlir::segops::cpu {

/// What a sample of the items shows. See Strategies/CrowdedKeys.cpp.
struct Crowding {
  /// Whether neighbours often have the same key, and lanes can help.
  Bool repeats;
  /// Whether items are often dropped.
  Bool drops;
  /// Whether all keys are a multiple of a cache line's rows apart.
  Bool strides;
  /// A key that repeats, most likely the commonest; or -1.
  Index hotKey;
};

/// Finds nothing unless the items are taken in batches.
Crowding emitSampledCrowding(const Plan &plan);

} // namespace mlir::segops::cpu

#endif // SEGOPS_LIB_TARGET_CPU_KEYEDREDUCE_CROWDING_H
