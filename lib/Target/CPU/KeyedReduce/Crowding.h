//===- Crowding.h - Guessing whether keys would stall a table ---*- C++ -*-===//

#ifndef SEGOPS_LIB_TARGET_CPU_KEYEDREDUCE_CROWDING_H
#define SEGOPS_LIB_TARGET_CPU_KEYEDREDUCE_CROWDING_H

#include "Plan.h"

namespace mlir::segops::cpu {

/// What a sample of the items shows. See Strategies/CrowdedKeys.cpp.
struct Crowding {
  /// Whether neighbours often have the same key.
  Bool repeats;
  /// Whether items are often dropped.
  Bool drops;
  /// Whether all keys are a multiple of a cache line's rows apart.
  Bool strides;
};

/// Finds nothing unless the items are taken in batches.
Crowding emitSampledCrowding(const Plan &plan);

/// Whether there are enough items for a table in each lane of each piece.
Bool emitCanAffordLanes(const Plan &plan);

} // namespace mlir::segops::cpu

#endif // SEGOPS_LIB_TARGET_CPU_KEYEDREDUCE_CROWDING_H
