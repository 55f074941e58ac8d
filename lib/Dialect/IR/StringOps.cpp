//===- StringOps.cpp - Shape rules of the ops on offsets and bytes --------===//

#include "Shapes.h"

#include "mlir/Dialect/Tensor/IR/Tensor.h"

using namespace mlir;
using namespace mlir::segops;

LogicalResult StringsFromOffsetsOp::inferReturnTypeComponents(
    MLIRContext *context, std::optional<Location> loc, Adaptor adaptor,
    InferredShapes &shapes) {
  ShapeErrors error = {loc, getOperationName()};
  for (auto [vector, name] :
       llvm::zip_equal(adaptor.getOperands(), std::array{"offsets", "bytes"}))
    if (int64_t rank = getTensorType(vector).getRank(); rank != 1)
      return error("expected `", name, "` to have rank 1, but found rank ",
                   rank);
  int64_t numOffsets = getTensorType(adaptor.getOffsets()).getDimSize(0);
  if (numOffsets == 0)
    return error("expected `offsets` to have one element more than there are "
                 "strings, but it is empty");
  int64_t count =
      ShapedType::isDynamic(numOffsets) ? numOffsets : numOffsets - 1;
  shapes.emplace_back(ArrayRef(count), StringType::get(context));
  return success();
}

LogicalResult
StringsFromOffsetsOp::reifyResultShapes(OpBuilder &b,
                                        ReifiedRankedShapedTypeDims &shapes) {
  shapes.push_back({reifySize(b, getResult(), 0, [&] {
    Value count = b.createOrFold<tensor::DimOp>(getLoc(), getOffsets(), 0);
    return b.createOrFold<arith::SubIOp>(
        getLoc(), count, arith::ConstantIndexOp::create(b, getLoc(), 1));
  })});
  return success();
}

LogicalResult StringsToOffsetsOp::inferReturnTypeComponents(
    MLIRContext *context, std::optional<Location>, Adaptor adaptor,
    InferredShapes &shapes) {
  RankedTensorType strings = getTensorType(adaptor.getStrings());
  int64_t numOffsets = strings.hasStaticShape() ? strings.getNumElements() + 1
                                                : ShapedType::kDynamic;
  shapes.emplace_back(ArrayRef(numOffsets), IntegerType::get(context, 64));
  shapes.emplace_back(ArrayRef(ShapedType::kDynamic),
                      IntegerType::get(context, 8));
  return success();
}

/// The number of bytes depends on the strings.
FailureOr<OpFoldResult>
StringsToOffsetsOp::reifyDimOfResult(OpBuilder &b, int resultIndex, int dim) {
  if (resultIndex != 0)
    return failure();
  return reifySize(b, getOffsets(), dim, [&] {
    Value one = arith::ConstantIndexOp::create(b, getLoc(), 1), count = one;
    for (int64_t each : llvm::seq(getStrings().getType().getRank()))
      count = b.createOrFold<arith::MulIOp>(
          getLoc(), b.createOrFold<tensor::DimOp>(getLoc(), getStrings(), each),
          count);
    return b.createOrFold<arith::AddIOp>(getLoc(), count, one);
  });
}
