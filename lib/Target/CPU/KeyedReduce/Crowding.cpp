//===- Crowding.cpp - Guessing whether keys would stall a table -----------===//

#include "Crowding.h"
#include "Thresholds.h"

#include "Builder/LoopState.h"
#include "Target/CPU/Hints.h"

using namespace mlir;
using namespace mlir::segops;
using namespace mlir::segops::cpu;

/// Unless the order of the items is free, each lane of each piece needs a
/// table.
static Bool emitCanAffordLanes(const Plan &plan) {
  if (plan.commutes)
    return plan.e.boolean(true);
  Index numRows = plan.numKeys * kNumLanes;
  return (plan.tableBytes * kNumLanes <= kCachedTableBytes) &
         (numRows * plan.numThreads.min(plan.maxTasks) <= plan.numItems);
}

Crowding cpu::emitSampledCrowding(const Plan &plan) {
  struct Seen {
    /// The last key that was not dropped, and the bits in which keys differ.
    Index last, differences;
    Index numRepeats, numDropped, hotKey;
    auto fields() {
      return std::tie(last, differences, numRepeats, numDropped, hotKey);
    }
  };
  Emitter &e = plan.e;
  if (!plan.takesBatches())
    return {e.boolean(false), e.boolean(false), e.boolean(false), e.index(-1)};
  Index zero = e.index(0), count = plan.numItems.min(kCrowdingSamples);
  Index step =
      (plan.numItems / (kCrowdingSamples / kSampleLength)).max(kSampleLength);
  auto visit = [&](Index sample, const Seen &before) {
    Index number = sample / kSampleLength * step + sample % kSampleLength;
    auto [item, isValid] =
        inlineWithDeferredChecks(e, plan.op.getItem(), number);
    Bool isKept = isValid & (item.key >= 0);
    Index difference =
        e.select(isKept & (before.last >= 0), item.key - before.last, 0);
    Bool isRepeat = isKept & (item.key == before.last);
    return Seen{.last = e.select(isKept, item.key, before.last),
                .differences =
                    before.differences.apply<arith::OrIOp>(difference),
                .numRepeats = before.numRepeats + e.select(isRepeat, 1, 0),
                .numDropped = before.numDropped + e.select(isKept, 0, 1),
                .hotKey = e.select(isRepeat, item.key, before.hotKey)};
  };
  Seen seen = fold(e, 0, count, Loop::Rolled,
                   Seen{e.index(-1), zero, zero, zero, e.index(-1)}, visit);
  return {.repeats = (seen.numRepeats * kItemsPerRepeat > count) &
                     emitCanAffordLanes(plan),
          .drops = seen.numDropped * kItemsPerDrop > count,
          .strides = (seen.differences & (kLeastStride - 1)) == 0,
          .hotKey = seen.hotKey};
}
