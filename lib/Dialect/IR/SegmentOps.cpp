//===- SegmentOps.cpp - Shape rules of the unsorted_segment ops -----------===//

#include "Shapes.h"

#include "mlir/Dialect/Tensor/IR/Tensor.h"
#include "mlir/IR/TypeUtilities.h"

using namespace mlir;
using namespace mlir::segops;

static std::optional<ReductionKind> getKindFromName(StringRef opName) {
  opName.consume_front("segops.unsorted_segment_");
  return symbolizeReductionKind(opName);
}

std::optional<ReductionKind> segops::getReductionKind(Operation *op) {
  if (auto grouped = dyn_cast<GroupedReduceOp>(op))
    return grouped.getKind();
  if (!op->hasTrait<SegmentReduction>())
    return std::nullopt;
  return getKindFromName(op->getName().getStringRef());
}

ShapedTypeComponents segops::getReducedShape(std::optional<ReductionKind> kind,
                                             RankedTensorType data,
                                             size_t rowRank,
                                             int64_t numSegments) {
  if (kind == ReductionKind::Softmax)
    return ShapedTypeComponents(data.getShape(), data.getElementType());
  Builder b(data.getContext());
  Type element = data.getElementType();
  if (kind == ReductionKind::ArgMin || kind == ReductionKind::ArgMax)
    element = b.getI64Type();
  else if (kind == ReductionKind::Mean && element.isInteger())
    element =
        element.getIntOrFloatBitWidth() <= 16 ? b.getF32Type() : b.getF64Type();
  SmallVector<int64_t> shape = {numSegments};
  llvm::append_range(shape, data.getShape().drop_front(rowRank));
  return ShapedTypeComponents(shape, element);
}

LogicalResult segops::inferSegmentShape(const ShapeErrors &error,
                                        ValueRange operands,
                                        InferredShapes &shapes) {
  std::optional<ReductionKind> kind = getKindFromName(error.opName);
  StringRef dataName = kind ? "data" : "inputs";
  RankedTensorType data = getTensorType(operands[0]);
  ArrayRef<int64_t> ids = getTensorType(operands[1]).getShape();
  if (failed(
          verifyCompatibleShape(data.getShape().take_front(ids.size()), ids)))
    return error("expected the shape of `", dataName,
                 "` to start with the shape of `segment_ids`, ",
                 formatShape(ids), ", but found ",
                 formatShape(data.getShape()));
  FailureOr<int64_t> numSegments =
      inferSize(error, "num_segments", operands[2]);
  if (failed(numSegments))
    return failure();
  shapes.push_back(getReducedShape(kind, data, ids.size(), *numSegments));
  return success();
}

void segops::buildSegmentOp(OperationState &state, ValueRange operands) {
  state.addOperands(operands);
  SmallVector<ShapedTypeComponents> shapes;
  LogicalResult inference = inferSegmentShape(
      {state.location, state.name.getStringRef()}, operands, shapes);
  addInferredTypes(state, inference, shapes);
}

LogicalResult segops::reifySegmentShape(OpBuilder &b, Operation *op,
                                        ReifiedRankedShapedTypeDims &shapes) {
  Value result = op->getResult(0);
  int64_t idsRank = getTensorType(op->getOperand(1)).getRank();
  SmallVector<OpFoldResult> &sizes = shapes.emplace_back();
  for (int64_t dim : llvm::seq(getTensorType(result).getRank()))
    sizes.push_back(reifySize(b, result, dim, [&] {
      if (isa<UnsortedSegmentSoftmaxOp>(op))
        return b.createOrFold<tensor::DimOp>(op->getLoc(), op->getOperand(0),
                                             dim);
      if (dim == 0)
        return op->getOperand(2);
      return b.createOrFold<tensor::DimOp>(op->getLoc(), op->getOperand(0),
                                           idsRank + dim - 1);
    }));
  return success();
}

//===----------------------------------------------------------------------===//
// UnsortedSegmentJoinOp
//===----------------------------------------------------------------------===//

void UnsortedSegmentJoinOp::build(OpBuilder &b, OperationState &state,
                                  Value inputs, Value segmentIds,
                                  Value numSegments, StringRef separator) {
  buildSegmentOp(state, {inputs, segmentIds, numSegments});
  state.getOrAddProperties<Properties>().separator = b.getStringAttr(separator);
}

LogicalResult UnsortedSegmentJoinOp::inferReturnTypeComponents(
    MLIRContext *, std::optional<Location> loc, Adaptor adaptor,
    InferredShapes &shapes) {
  return inferSegmentShape({loc, getOperationName()}, adaptor.getOperands(),
                           shapes);
}

LogicalResult UnsortedSegmentJoinOp::verify() {
  return verifyPublicOp(*this, inferFromOperands(*this));
}

LogicalResult UnsortedSegmentJoinOp::canonicalize(UnsortedSegmentJoinOp op,
                                                  PatternRewriter &rewriter) {
  return sharpenShapes(op, rewriter, inferFromOperands(op));
}

LogicalResult
UnsortedSegmentJoinOp::reifyResultShapes(OpBuilder &b,
                                         ReifiedRankedShapedTypeDims &shapes) {
  return reifySegmentShape(b, *this, shapes);
}
