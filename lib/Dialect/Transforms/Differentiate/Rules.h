//===- Rules.h - The gradient of each op ------------------------*- C++ -*-===//
//
// A rule adds to the gradients of an op's operands, given those of its results.
// It emits only ops that have rules, so its output can be differentiated again.
//
//===----------------------------------------------------------------------===//

#ifndef SEGOPS_LIB_DIALECT_TRANSFORMS_DIFFERENTIATE_RULES_H
#define SEGOPS_LIB_DIALECT_TRANSFORMS_DIFFERENTIATE_RULES_H

#include "Backward.h"

#include "mlir/Dialect/Linalg/IR/Linalg.h"

namespace mlir::segops {

/// The gradient of one operand of an op on scalars, given that of its result.
/// `getPrimal` gives any operand or the result. Returns a `Scalar` with a null
/// value where the gradient is always zero, and fails if there is no rule.
FailureOr<Scalar> differentiateScalar(OpOperand &operand, Scalar gradient,
                                      function_ref<Scalar(Value)> getPrimal);

/// Emits an error if the op is not pointwise, a sum, a minimum or a maximum.
LogicalResult differentiate(Backward &b, linalg::GenericOp op);

/// For casts, reshapes, slices and concatenations. Fails for any other op.
LogicalResult differentiateView(Backward &b, Operation *op);

/// Gives a `grouped_reduce` the form that `differentiateReduction` takes.
void prepareGrouping(GroupedReduceOp op);
void differentiateReduction(Backward &b, Operation *op, ReductionKind kind);

void differentiate(Backward &b, GatherOp op);
void differentiateScatter(Backward &b, Operation *op);
void differentiate(Backward &b, SparseBincountOp op);
void differentiate(Backward &b, SparseSplitOp op);

/// Whether `x` is the minimum or maximum `extreme`, or is a NaN that made it
/// so.
inline Bool emitIsExtreme(Scalar x, Scalar extreme) {
  Bool isEqual = x == extreme;
  return isEqual | x.isNaN();
}

/// An equal part of `gradient` for each of `numTies`, which is an integer.
inline Scalar emitShare(Scalar gradient, Index numTies) {
  return gradient / Scalar{gradient.e, numTies.max(1)};
}

/// 1 or 0, as `i64`.
inline Value emitIndicator(Bool condition) {
  Emitter &e = *condition.e;
  return arith::ExtUIOp::create(e, e.getI64Type(), condition.value);
}

} // namespace mlir::segops

#endif // SEGOPS_LIB_DIALECT_TRANSFORMS_DIFFERENTIATE_RULES_H
