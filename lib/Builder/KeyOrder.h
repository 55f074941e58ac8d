//===- KeyOrder.h - Guessing whether keys are sorted ------------*- C++ -*-===//

#ifndef SEGOPS_LIB_BUILDER_KEYORDER_H
#define SEGOPS_LIB_BUILDER_KEYORDER_H

#include "Emitter.h"

namespace mlir::segops {

struct KeyOrder {
  /// Whether the sampled keys roughly ascend.
  Bool ascends;
  /// Whether they lie further apart than an ascending key may fall back.
  Bool spreads;
};

/// Samples a few of `numItems` keys, evenly spaced. A negative key is ignored.
KeyOrder emitSampledOrder(Emitter &e, Index numItems, Index numKeys,
                          function_ref<Index(Index item)> getKey);

} // namespace mlir::segops

#endif // SEGOPS_LIB_BUILDER_KEYORDER_H
