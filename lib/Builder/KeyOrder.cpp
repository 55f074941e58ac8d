//===- KeyOrder.cpp - Guessing whether keys are sorted --------------------===//

#include "KeyOrder.h"

#include "LoopState.h"

using namespace mlir;
using namespace mlir::segops;

/// Keys in no order pass this many samples by a chance too small to matter.
static constexpr int64_t kNumSamples = 32;

KeyOrder segops::emitSampledOrder(Emitter &e, Index numItems, Index numKeys,
                                  function_ref<Index(Index)> getKey) {
  struct Seen {
    Index least, greatest;
    Bool ascends;
    auto fields() { return std::tie(least, greatest, ascends); }
  };
  Index step = (numItems / kNumSamples).max(1), none = e.index(-1);
  // Keys that are sorted only by their high part fall back a little.
  Index slack = numKeys / (kNumSamples / 2);
  Seen seen =
      fold(e, 0, numItems.min(kNumSamples), Seen{none, none, e.boolean(true)},
           [&](Index sample, const Seen &before) {
             Index key = getKey(sample * step).max(-1);
             Bool ascends = (key < 0) | (key >= before.greatest - slack);
             return Seen{.least = before.least.apply<arith::MinUIOp>(key),
                         .greatest = before.greatest.max(key),
                         .ascends = before.ascends & ascends};
           });
  return {.ascends = seen.ascends,
          .spreads = seen.greatest - seen.least > slack};
}
