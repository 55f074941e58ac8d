//===- Shapes.cpp - What follows from an op's shape rule ------------------===//

#include "Shapes.h"

#include "mlir/Dialect/Tensor/IR/Tensor.h"
#include "mlir/Dialect/Utils/StaticValueUtils.h"
#include "mlir/IR/TypeUtilities.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/CheckedArithmetic.h"

using namespace mlir;
using namespace mlir::segops;

using Kind = ResultSize::Kind;

std::string segops::formatShape(ArrayRef<int64_t> shape) {
  auto sizes = llvm::map_range(shape, [](int64_t size) {
    return ShapedType::isDynamic(size) ? "?" : std::to_string(size);
  });
  return "[" + llvm::join(llvm::to_vector(sizes), ", ") + "]";
}

//===----------------------------------------------------------------------===//
// Stating a rule
//===----------------------------------------------------------------------===//

/// A size that overflows is refused at run time.
static int64_t shift(int64_t size, int64_t offset) {
  return size < 0
             ? ShapedType::kDynamic
             : llvm::checkedAdd(size, offset).value_or(ShapedType::kDynamic);
}

ResultSize segops::dimensionOf(Value tensor, int64_t dim, int64_t offset) {
  return {Kind::Dimension, tensor, dim, offset,
          shift(getTensorType(tensor).getDimSize(dim), offset)};
}

ResultSize segops::valueOf(Value index, int64_t offset) {
  return {Kind::Operand, index, 0, offset,
          shift(getConstantIntValue(index).value_or(-1), offset)};
}

ResultSize segops::countOf(Value tensor, int64_t offset) {
  RankedTensorType type = getTensorType(tensor);
  return {Kind::Count, tensor, 0, offset,
          shift(type.hasStaticShape() ? type.getNumElements() : -1, offset)};
}

void segops::appendDimensions(ResultShape &shape, Value tensor, int64_t first) {
  for (int64_t dim : llvm::seq(first, getTensorType(tensor).getRank()))
    shape.sizes.push_back(dimensionOf(tensor, dim));
}

LogicalResult segops::verifyRank(const ShapeErrors &error, StringRef name,
                                 Value tensor, int64_t rank) {
  if (int64_t found = getTensorType(tensor).getRank(); found != rank)
    return error("expected `", name, "` to have rank ", rank,
                 ", but found rank ", found);
  return success();
}

LogicalResult segops::verifyHasRows(const ShapeErrors &error, StringRef name,
                                    Value tensor) {
  if (getTensorType(tensor).getRank() == 0)
    return error("expected `", name,
                 "` to have rank 1 or more, but found rank 0");
  return success();
}

LogicalResult segops::verifyNotNegative(const ShapeErrors &error,
                                        StringRef name, Value index) {
  if (int64_t constant = getConstantIntValue(index).value_or(0); constant < 0)
    return error("expected `", name, "` to be at least 0, but found ",
                 constant);
  return success();
}

//===----------------------------------------------------------------------===//
// Types
//===----------------------------------------------------------------------===//

LogicalResult ShapeRule::infer(const ShapeErrors &error,
                               InferredShapes &shapes) const {
  if (failed(verifyOperands(error)))
    return failure();
  for (unsigned number : llvm::seq(getNumResults())) {
    ResultShape shape = describeResult(number);
    auto sizes = llvm::map_to_vector(
        shape.sizes, [](const ResultSize &size) { return size.known; });
    if (shape.hasRank)
      shapes.emplace_back(sizes, shape.elementType);
    else
      shapes.emplace_back(shape.elementType);
  }
  return success();
}

void segops::addResultTypes(OperationState &state, const ShapeRule &rule) {
  SmallVector<ShapedTypeComponents> shapes;
  // With no results the op fails to verify, which names the bad operand.
  if (failed(rule.infer({state.location, state.name.getStringRef()}, shapes)))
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

LogicalResult segops::verifyShapes(Operation *op, const ShapeRule &rule) {
  SmallVector<ShapedTypeComponents> shapes;
  if (failed(verifyDense(op, "operand", op->getOperandTypes())) ||
      failed(verifyDense(op, "result", op->getResultTypes())) ||
      failed(rule.infer({op->getLoc(), op->getName().getStringRef()}, shapes)))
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
  return rule.verifyResults(op);
}

SmallVector<Value> segops::getUncastOperands(Operation *op) {
  SmallVector<Value> operands = op->getOperands();
  for (Value &operand : operands)
    if (auto cast = operand.getDefiningOp<tensor::CastOp>();
        tensor::canFoldIntoConsumerOp(cast))
      operand = cast.getSource();
  return operands;
}

LogicalResult segops::sharpenShapes(Operation *op, ValueRange operands,
                                    PatternRewriter &rewriter,
                                    const ShapeRule &rule) {
  SmallVector<ShapedTypeComponents> shapes;
  if (failed(rule.infer({}, shapes)))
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

//===----------------------------------------------------------------------===//
// Sizes at run time
//===----------------------------------------------------------------------===//

/// Without its offset.
static Value emitSize(ImplicitLocOpBuilder &b, const ResultSize &size) {
  switch (size.kind) {
  case Kind::Dimension:
    return b.createOrFold<tensor::DimOp>(size.source, size.dim);
  case Kind::Operand:
    return size.source;
  case Kind::Count: {
    Value count = arith::ConstantIndexOp::create(b, 1);
    for (int64_t dim : llvm::seq(getTensorType(size.source).getRank()))
      count = b.createOrFold<arith::MulIOp>(
          b.createOrFold<tensor::DimOp>(size.source, dim), count);
    return count;
  }
  case Kind::FirstElement: {
    Value zero = arith::ConstantIndexOp::create(b, 0);
    return b.createOrFold<arith::IndexCastOp>(
        b.getIndexType(), b.createOrFold<tensor::ExtractOp>(size.source, zero));
  }
  case Kind::Data:
    break;
  }
  llvm_unreachable("only the op itself can find this size");
}

FailureOr<OpFoldResult> segops::reifySize(OpBuilder &builder,
                                          ResultShapeOpInterface op, int result,
                                          int dim) {
  RankedTensorType type = getTensorType(op->getResult(result));
  if (!type.isDynamicDim(dim))
    return OpFoldResult(builder.getIndexAttr(type.getDimSize(dim)));
  ResultSize size = op.describeResult(result).sizes[dim];
  if (size.kind == Kind::Data)
    return failure();
  ImplicitLocOpBuilder b(op->getLoc(), builder);
  Value value = emitSize(b, size);
  if (size.offset != 0)
    value = b.createOrFold<arith::AddIOp>(
        value, arith::ConstantIndexOp::create(b, size.offset));
  return OpFoldResult(value);
}

LogicalResult segops::reifyAllSizes(OpBuilder &b, ResultShapeOpInterface op,
                                    ReifiedRankedShapedTypeDims &shapes) {
  for (OpResult result : op->getResults())
    for (auto [size, declared] :
         llvm::zip_equal(op.describeResult(result.getResultNumber()).sizes,
                         getTensorType(result).getShape()))
      if (size.kind == Kind::Data && ShapedType::isDynamic(declared))
        return failure();
  for (auto [number, type] : llvm::enumerate(op->getResultTypes())) {
    SmallVector<OpFoldResult> &sizes = shapes.emplace_back();
    for (int dim : llvm::seq<int>(cast<ShapedType>(type).getRank()))
      sizes.push_back(
          reifySize(b, op, static_cast<int>(number), dim).value_or(nullptr));
  }
  return success();
}
