//===- Shapes.h - What the public ops' shape rules share --------*- C++ -*-===//
//
// Each op states its rules once, in `inferReturnTypeComponents`. Its verifier,
// builder and canonicaliser all follow from that.
//
//===----------------------------------------------------------------------===//

#ifndef SEGOPS_LIB_DIALECT_IR_SHAPES_H
#define SEGOPS_LIB_DIALECT_IR_SHAPES_H

#include "Dialect/Internal/Internal.h"

namespace mlir::segops {

using InferredShapes = SmallVectorImpl<ShapedTypeComponents>;

/// Reports a broken rule as `emitOpError` would, or silently with no location.
struct ShapeErrors {
  std::optional<Location> loc;
  StringRef opName;

  template <typename... Args>
  LogicalResult operator()(Args &&...args) const {
    return emitOptionalError(loc, "'", opName, "' op ",
                             std::forward<Args>(args)...);
  }
};

/// `[2, ?]`, for diagnostics.
std::string formatShape(ArrayRef<int64_t> shape);

/// Whether two sizes, each static or dynamic, can be equal.
inline bool canMatch(int64_t lhs, int64_t rhs) {
  return ShapedType::isDynamic(lhs) || ShapedType::isDynamic(rhs) || lhs == rhs;
}

/// The more static of two sizes that can match.
inline int64_t sharper(int64_t lhs, int64_t rhs) {
  return ShapedType::isDynamic(lhs) ? rhs : lhs;
}

/// The size that the operand `name` gives if it is a constant, or else dynamic.
/// Fails if it is negative.
FailureOr<int64_t> inferSize(const ShapeErrors &error, StringRef name,
                             Value size);

/// Sets the result types of an op being built from its inferred shapes.
void addInferredTypes(OperationState &state, LogicalResult inference,
                      ArrayRef<ShapedTypeComponents> shapes);

/// Infers the results that `op` would have with other `operands`.
using InferFn = function_ref<LogicalResult(
    std::optional<Location>, ValueRange operands, InferredShapes &)>;

/// Verifies the operands of `op`, and its results against what they imply.
LogicalResult verifyShapes(Operation *op, InferFn infer);

/// Likewise, and verifies its `mode`, `fill_value` and `correction` too.
LogicalResult verifyPublicOp(Operation *op, InferFn infer);

/// Makes the types of `op` as static as constants and cast operands allow.
LogicalResult sharpenShapes(Operation *op, PatternRewriter &rewriter,
                            InferFn infer);

/// The `InferFn` of an op whose operands and attributes decide its results.
template <typename OpTy>
auto inferFromOperands(OpTy op) {
  return [op](std::optional<Location> loc, ValueRange operands,
              InferredShapes &shapes) mutable {
    return OpTy::inferReturnTypeComponents(
        op.getContext(), loc, typename OpTy::Adaptor(operands, op), shapes);
  };
}

/// Size `dim` of `result`: static if its type is, and otherwise `dynamic()`.
OpFoldResult reifySize(OpBuilder &b, Value result, int64_t dim,
                       function_ref<Value()> dynamic);

/// The shape of what a reduction of `kind` makes of `data`, whose first
/// `rowRank` dimensions number its rows. A join has no `kind`.
ShapedTypeComponents getReducedShape(std::optional<ReductionKind> kind,
                                     RankedTensorType data, size_t rowRank,
                                     int64_t numSegments);

/// The rules of the segment ops. `operands` are the data, its ids and
/// `num_segments`.
LogicalResult inferSegmentShape(const ShapeErrors &error, ValueRange operands,
                                InferredShapes &shapes);
void buildSegmentOp(OperationState &state, ValueRange operands);
LogicalResult reifySegmentShape(OpBuilder &b, Operation *op,
                                ReifiedRankedShapedTypeDims &shapes);

/// The sizes of the result of a grouped op.
LogicalResult reifyGroupedShape(OpBuilder &b, Operation *op,
                                ReifiedRankedShapedTypeDims &shapes);

/// The rules of the scatter ops.
LogicalResult inferScatterShape(const ShapeErrors &error, ValueRange operands,
                                InferredShapes &shapes);
LogicalResult reifyScatterShape(OpBuilder &b, Operation *op,
                                ReifiedRankedShapedTypeDims &shapes);

} // namespace mlir::segops

#endif // SEGOPS_LIB_DIALECT_IR_SHAPES_H
