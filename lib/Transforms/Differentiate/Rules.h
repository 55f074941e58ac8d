//===- Rules.h - The gradient of each op ------------------------*- C++ -*-===//
//
// A rule adds to the gradients of an op's operands, given those of its results.
// It emits only ops that have rules, so its output can be differentiated again.
//
//===----------------------------------------------------------------------===//

#ifndef SEGOPS_LIB_TRANSFORMS_DIFFERENTIATE_RULES_H
#define SEGOPS_LIB_TRANSFORMS_DIFFERENTIATE_RULES_H

#include "Backward.h"

#include "mlir/Dialect/Linalg/IR/Linalg.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"

namespace mlir::segops {

/// The gradient of one operand of an op on scalars, given that of its result.
/// `getPrimal` gives any operand or the result. Returns a `Scalar` with a null
/// value where the gradient is always zero, and fails if there is no rule.
FailureOr<Scalar> differentiateScalar(OpOperand &operand, Scalar gradient,
                                      function_ref<Scalar(Value)> getPrimal);

/// Emits an error if the op is not pointwise, a sum, a minimum or a maximum.
LogicalResult differentiate(Backward &b, linalg::GenericOp op);

void differentiate(Backward &b, tensor::CastOp op);
void differentiate(Backward &b, tensor::CollapseShapeOp op);
void differentiate(Backward &b, tensor::ConcatOp op);
void differentiate(Backward &b, tensor::ExpandShapeOp op);
void differentiate(Backward &b, tensor::ExtractSliceOp op);
void differentiate(Backward &b, tensor::InsertSliceOp op);
void differentiate(Backward &b, tensor::ReshapeOp op);

/// Gives a `grouped_reduce` the form that its rule takes.
void prepareGrouping(GroupedReduceOp op);
void differentiate(Backward &b, ReductionOpInterface op);

void differentiate(Backward &b, SegmentMatmulOp op);
void differentiate(Backward &b, GroupedMatmulOp op);

void differentiate(Backward &b, GatherOp op);
void differentiate(Backward &b, ScatterOpInterface op);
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

#endif // SEGOPS_LIB_TRANSFORMS_DIFFERENTIATE_RULES_H
