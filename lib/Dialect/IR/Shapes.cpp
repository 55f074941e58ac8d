//===- Shapes.cpp - What the public ops' shape rules share ----------------===//

#include "Shapes.h"

#include "mlir/Dialect/Tensor/IR/Tensor.h"
#include "mlir/Dialect/Utils/StaticValueUtils.h"
#include "mlir/IR/TypeUtilities.h"

using namespace mlir;
using namespace mlir::segops;

std::string segops::formatShape(ArrayRef<int64_t> shape) {
  auto sizes = llvm::map_range(shape, [](int64_t size) {
    return ShapedType::isDynamic(size) ? "?" : std::to_string(size);
  });
  return "[" + llvm::join(llvm::to_vector(sizes), ", ") + "]";
}

FailureOr<int64_t> segops::inferSize(const ShapeErrors &error, StringRef name,
                                     Value size) {
  std::optional<int64_t> constant = getConstantIntValue(size);
  if (constant && *constant < 0)
    return error("expected `", name, "` to be at least 0, but found ",
                 *constant);
  return constant.value_or(ShapedType::kDynamic);
}

void segops::addInferredTypes(OperationState &state, LogicalResult inference,
                              ArrayRef<ShapedTypeComponents> shapes) {
  // With no results the op fails to verify, which names the bad operand.
  if (failed(inference))
    return;
  for (const ShapedTypeComponents &shape : shapes)
    if (shape.hasRank())
      state.addTypes(
          RankedTensorType::get(shape.getDims(), shape.getElementType()));
}

static bool fits(RankedTensorType type, const ShapedTypeComponents &shape) {
  return succeeded(verifyCompatibleShape(type.getShape(), shape.getDims()));
}

static LogicalResult verifyDense(Operation *op, StringRef role,
                                 TypeRange types) {
  for (auto [number, type] : llvm::enumerate(types))
    if (auto tensor = dyn_cast<RankedTensorType>(type);
        tensor && tensor.getEncoding())
      return op->emitOpError()
             << "expected " << role << " #" << number
             << " to be a dense tensor with no encoding, but found the "
                "encoding "
             << tensor.getEncoding();
  return success();
}

LogicalResult segops::verifyShapes(Operation *op, InferFn infer) {
  SmallVector<ShapedTypeComponents> shapes;
  if (failed(verifyDense(op, "operand", op->getOperandTypes())) ||
      failed(verifyDense(op, "result", op->getResultTypes())) ||
      failed(infer(op->getLoc(), op->getOperands(), shapes)))
    return failure();
  if (shapes.size() != op->getNumResults())
    return op->emitOpError() << "expected " << shapes.size()
                             << " results, but found " << op->getNumResults();
  for (auto [result, shape] : llvm::zip_equal(op->getResults(), shapes)) {
    RankedTensorType type = getTensorType(result);
    if (type.getElementType() != shape.getElementType())
      return op->emitOpError()
             << "expected result #" << result.getResultNumber()
             << " to have element type " << shape.getElementType()
             << ", but found " << type.getElementType();
    if (!fits(type, shape))
      return op->emitOpError()
             << "expected result #" << result.getResultNumber()
             << " to have shape " << formatShape(shape.getDims())
             << ", but found " << formatShape(type.getShape());
  }
  return success();
}

LogicalResult segops::sharpenShapes(Operation *op, PatternRewriter &rewriter,
                                    InferFn infer) {
  SmallVector<Value> operands = op->getOperands();
  for (Value &operand : operands)
    if (auto cast = operand.getDefiningOp<tensor::CastOp>();
        tensor::canFoldIntoConsumerOp(cast))
      operand = cast.getSource();

  SmallVector<ShapedTypeComponents> shapes;
  if (failed(infer(std::nullopt, operands, shapes)))
    return rewriter.notifyMatchFailure(op, "the op always fails");
  SmallVector<Type> types;
  for (auto [result, shape] : llvm::zip_equal(op->getResults(), shapes)) {
    RankedTensorType type = getTensorType(result);
    if (!fits(type, shape))
      return rewriter.notifyMatchFailure(op, "the op always fails");
    SmallVector<int64_t> sizes;
    for (auto [declared, inferred] :
         llvm::zip_equal(type.getShape(), shape.getDims()))
      sizes.push_back(sharper(declared, inferred));
    types.push_back(type.clone(sizes));
  }
  if (llvm::equal(operands, op->getOperands()) &&
      llvm::equal(types, op->getResultTypes()))
    return rewriter.notifyMatchFailure(op, "nothing more is known");

  Operation *sharpened = clone(rewriter, op, types, operands);
  SmallVector<Value> results;
  for (auto [result, type] :
       llvm::zip_equal(sharpened->getResults(), op->getResultTypes()))
    results.push_back(
        rewriter.createOrFold<tensor::CastOp>(op->getLoc(), type, result));
  rewriter.replaceOp(op, results);
  return success();
}

OpFoldResult segops::reifySize(OpBuilder &b, Value result, int64_t dim,
                               function_ref<Value()> dynamic) {
  RankedTensorType type = getTensorType(result);
  if (type.isDynamicDim(dim))
    return dynamic();
  return b.getIndexAttr(type.getDimSize(dim));
}
