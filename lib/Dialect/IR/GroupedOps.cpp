//===- GroupedOps.cpp - Shape rules of the ops on offsets -----------------===//

#include "Shapes.h"

#include "mlir/Dialect/Tensor/IR/Tensor.h"
#include "mlir/IR/TypeUtilities.h"

using namespace mlir;
using namespace mlir::segops;

//===----------------------------------------------------------------------===//
// GroupOp
//===----------------------------------------------------------------------===//

LogicalResult GroupOp::inferReturnTypeComponents(MLIRContext *context,
                                                 std::optional<Location> loc,
                                                 Adaptor adaptor,
                                                 InferredShapes &shapes) {
  FailureOr<int64_t> numSegments = inferSize(
      {loc, getOperationName()}, "num_segments", adaptor.getNumSegments());
  if (failed(numSegments))
    return failure();
  // A count that cannot be raised is refused at run time.
  bool isKnown = ShapedType::isStatic(*numSegments) && *numSegments < INT64_MAX;
  Type i64 = IntegerType::get(context, 64);
  shapes.emplace_back(
      ArrayRef<int64_t>{isKnown ? *numSegments + 1 : ShapedType::kDynamic},
      i64);
  shapes.emplace_back(ArrayRef<int64_t>{ShapedType::kDynamic}, i64);
  return success();
}

/// The length of the order depends on the ids.
FailureOr<OpFoldResult> GroupOp::reifyDimOfResult(OpBuilder &b, int resultIndex,
                                                  int dim) {
  if (resultIndex != 0)
    return failure();
  return reifySize(b, getOffsets(), dim, [&] {
    return b.createOrFold<arith::AddIOp>(
        getLoc(), getNumSegments(),
        arith::ConstantIndexOp::create(b, getLoc(), 1));
  });
}

//===----------------------------------------------------------------------===//
// GroupedReduceOp and GroupedJoinOp
//===----------------------------------------------------------------------===//

/// `operands` are the data, the offsets and perhaps the order.
static LogicalResult inferGroupedShape(const ShapeErrors &error,
                                       std::optional<ReductionKind> kind,
                                       ValueRange operands,
                                       InferredShapes &shapes) {
  RankedTensorType data = getTensorType(operands[0]);
  if (data.getRank() == 0)
    return error("expected `", kind ? "data" : "inputs",
                 "` to have rank 1 or more, but found rank 0");
  for (auto [vector, name] :
       llvm::zip(operands.drop_front(), std::array{"offsets", "order"}))
    if (int64_t rank = getTensorType(vector).getRank(); rank != 1)
      return error("expected `", name, "` to have rank 1, but found rank ",
                   rank);
  int64_t numOffsets = getTensorType(operands[1]).getDimSize(0);
  if (numOffsets == 0)
    return error("expected `offsets` to start with 0, but it is empty");
  shapes.push_back(getReducedShape(
      kind, data, /*rowRank=*/1,
      ShapedType::isDynamic(numOffsets) ? numOffsets : numOffsets - 1));
  return success();
}

/// Whether the op that is named after `kind` takes data of this type.
static bool canReduce(ReductionKind kind, Type element) {
  using enum ReductionKind;
  if (element.isInteger())
    return llvm::is_contained({Sum, Mean, Prod, Min, Max, ArgMin, ArgMax},
                              kind);
  return isa<FloatType>(element) ||
         llvm::is_contained({Sum, Mean, SqrtN, Prod}, kind);
}

LogicalResult GroupedReduceOp::inferReturnTypeComponents(
    MLIRContext *, std::optional<Location> loc, Adaptor adaptor,
    InferredShapes &shapes) {
  ShapeErrors error = {loc, getOperationName()};
  Type element = getElementTypeOrSelf(adaptor.getData());
  if (!canReduce(adaptor.getKind(), element))
    return error("cannot take the `", stringifyReductionKind(adaptor.getKind()),
                 "` of `data` with element type ", element);
  return inferGroupedShape(error, adaptor.getKind(), adaptor.getOperands(),
                           shapes);
}

LogicalResult GroupedJoinOp::inferReturnTypeComponents(
    MLIRContext *, std::optional<Location> loc, Adaptor adaptor,
    InferredShapes &shapes) {
  return inferGroupedShape({loc, getOperationName()}, std::nullopt,
                           adaptor.getOperands(), shapes);
}

LogicalResult segops::reifyGroupedShape(OpBuilder &b, Operation *op,
                                        ReifiedRankedShapedTypeDims &shapes) {
  Location loc = op->getLoc();
  Value result = op->getResult(0);
  SmallVector<OpFoldResult> &sizes = shapes.emplace_back();
  for (int64_t dim : llvm::seq(getTensorType(result).getRank()))
    sizes.push_back(reifySize(b, result, dim, [&] {
      if (dim > 0 || getReductionKind(op) == ReductionKind::Softmax)
        return b.createOrFold<tensor::DimOp>(loc, op->getOperand(0), dim);
      Value count = b.createOrFold<tensor::DimOp>(loc, op->getOperand(1), 0);
      return b.createOrFold<arith::SubIOp>(
          loc, count, arith::ConstantIndexOp::create(b, loc, 1));
    }));
  return success();
}
