//===- Shapes.h - What follows from an op's shape rule ----------*- C++ -*-===//
//
// Each op states its shapes once, in a rule of ShapeRules.h. Its verifier,
// builder, canonicaliser and reified sizes all follow from that.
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

/// What an op requires of its operands, and what it says of its results.
class ShapeRule {
public:
  virtual LogicalResult verifyOperands(const ShapeErrors &error) const = 0;
  virtual unsigned getNumResults() const { return 1; }
  /// For operands that have passed `verifyOperands`.
  virtual ResultShape describeResult(unsigned number) const = 0;
  /// What the declared results must satisfy together.
  virtual LogicalResult verifyResults(Operation *op) const { return success(); }

  LogicalResult infer(const ShapeErrors &error, InferredShapes &shapes) const;

protected:
  ~ShapeRule() = default;
};

/// The ways to state a size. Each adds what types and constants tell of it.
ResultSize dimensionOf(Value tensor, int64_t dim, int64_t offset = 0);
ResultSize valueOf(Value index, int64_t offset = 0);
ResultSize countOf(Value tensor, int64_t offset = 0);

/// Appends the dimensions of `tensor`, from `first` on.
void appendDimensions(ResultShape &shape, Value tensor, int64_t first = 0);

/// Each fails with an error that names the operand.
LogicalResult verifyRank(const ShapeErrors &error, StringRef name, Value tensor,
                         int64_t rank);
LogicalResult verifyHasRows(const ShapeErrors &error, StringRef name,
                            Value tensor);
LogicalResult verifyNotNegative(const ShapeErrors &error, StringRef name,
                                Value index);

/// Sets the result types of an op that is being built.
void addResultTypes(OperationState &state, const ShapeRule &rule);

/// Verifies the operands of `op`, and its results against what they imply.
LogicalResult verifyShapes(Operation *op, const ShapeRule &rule);

/// Likewise, and verifies its `mode`, `fill_value` and `correction` too.
LogicalResult verifyPublicOp(Operation *op, const ShapeRule &rule);

/// The operands of `op`, without the casts that only forget static sizes.
SmallVector<Value> getUncastOperands(Operation *op);

/// Gives `op` those `operands`, and result types as static as `rule` allows.
LogicalResult sharpenShapes(Operation *op, ValueRange operands,
                            PatternRewriter &rewriter, const ShapeRule &rule);

/// These fail, and emit nothing, for a size that depends on the data.
FailureOr<OpFoldResult> reifySize(OpBuilder &b, ResultShapeOpInterface op,
                                  int result, int dim);
LogicalResult reifyAllSizes(OpBuilder &b, ResultShapeOpInterface op,
                            ReifiedRankedShapedTypeDims &shapes);

} // namespace mlir::segops

#endif // SEGOPS_LIB_DIALECT_IR_SHAPES_H
