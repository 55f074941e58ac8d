//===- Aggregates.h - The state of each kind of reduction -------*- C++ -*-===//

#ifndef SEGOPS_LIB_TRANSFORMS_DECOMPOSE_AGGREGATES_H
#define SEGOPS_LIB_TRANSFORMS_DECOMPOSE_AGGREGATES_H

#include "Primitives.h"

namespace mlir::segops {

/// What a reduction computes for each segment, with its
/// `fill_value`. A softmax has two results: what to subtract from an element,
/// and what to multiply the exponential of that by.
Aggregate getAggregate(Emitter &e, ReductionOpInterface op);

/// What `sum` computes if it weighs its rows by a softmax of their logits.
Aggregate getAttentionAggregate(Emitter &e, ReductionOpInterface sum);

/// An exponential that vectorises, within a few units in the last place.
Value emitExp(Emitter &e, Value real);

} // namespace mlir::segops

#endif // SEGOPS_LIB_TRANSFORMS_DECOMPOSE_AGGREGATES_H
