//===- HotKeys.cpp - Finding the rows that would drift in place -----------===//

#include "HotKeys.h"

#include "Builder/LoopState.h"
#include "Thresholds.h"

using namespace mlir;
using namespace mlir::segops;
using namespace mlir::segops::cpu;

/// 2^64 divided by the golden ratio. Its multiples spread evenly, and follow no
/// period that the keys might have.
static constexpr auto kGoldenStep = static_cast<int64_t>(0x9E3779B97F4A7C15);

/// A number below `bound`, which is at most 2^32.
static Index emitHash(Index number, IndexOperand bound) {
  return (((number * kGoldenStep) >> 32) * bound) >> 32;
}

///   for each window of the items: counts[hash(the key of one of them)] += 1
///   return whether some count has reached the limit
static Bool emitHasHotKey(const Plan &plan) {
  Emitter &e = plan.e;
  Index numSamples = plan.numItems / kItemsPerHotSample;
  // Keys that share a count can only make one seem hot, which costs time.
  Index numCounts = (numSamples * 2).min(UINT32_MAX);
  Scratch scratch(e);
  Value counts = scratch.allocate(e.getI8Type(), numCounts);
  e.forRange(0, numCounts, [&](Index n) {
    e.store(e.constant(e.getI8Type(), 0), counts, {n});
  });
  return fold(e, 0, numSamples, Loop::Rolled, e.boolean(false),
              [&](Index sample, Bool isHot) {
                Index number = sample * kItemsPerHotSample +
                               emitHash(sample, kItemsPerHotSample);
                auto [item, isValid] =
                    inlineWithDeferredChecks(e, plan.op.getItem(), number);
                Index cell = emitHash(item.key, numCounts);
                Index count = e.loadIndex(counts, {cell}) +
                              e.select(isValid & (item.key >= 0), 1, 0);
                e.store(e.integer(e.getI8Type(), count), counts, {cell});
                return isHot | (count >= kLeastHotSamples);
              });
}

Bool cpu::emitWouldDriftInPlace(const Plan &plan) {
  Emitter &e = plan.e;
  if (plan.op.getFresh() || plan.isStaged || !plan.mayDrift)
    return e.boolean(false);
  Bool hasMany = plan.numItems > kMostNarrowTerms;
  if (!canDeferChecks(plan.op.getItem()))
    return hasMany;
  return choose(
      hasMany, [&] { return emitHasHotKey(plan); },
      [&] { return e.boolean(false); });
}
