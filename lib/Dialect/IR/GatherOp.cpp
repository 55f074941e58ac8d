//===- GatherOp.cpp - The shape rule of gather ----------------------------===//

#include "Shapes.h"

#include "mlir/Dialect/Tensor/IR/Tensor.h"

using namespace mlir;
using namespace mlir::segops;

LogicalResult GatherOp::inferReturnTypeComponents(MLIRContext *,
                                                  std::optional<Location> loc,
                                                  Adaptor adaptor,
                                                  InferredShapes &shapes) {
  RankedTensorType params = getTensorType(adaptor.getParams());
  if (params.getRank() == 0)
    return ShapeErrors{loc, getOperationName()}(
        "expected `params` to have rank 1 or more, but found rank 0");
  SmallVector<int64_t> shape(getTensorType(adaptor.getIndices()).getShape());
  llvm::append_range(shape, params.getShape().drop_front());
  shapes.emplace_back(shape, params.getElementType());
  return success();
}

void GatherOp::build(OpBuilder &b, OperationState &state, Value params,
                     Value indices) {
  state.addOperands({params, indices});
  SmallVector<ShapedTypeComponents> shapes;
  LogicalResult inference = inferReturnTypeComponents(
      b.getContext(), state.location, Adaptor(state.operands), shapes);
  addInferredTypes(state, inference, shapes);
}

LogicalResult GatherOp::verify() {
  return verifyPublicOp(*this, inferFromOperands(*this));
}

LogicalResult GatherOp::canonicalize(GatherOp op, PatternRewriter &rewriter) {
  return sharpenShapes(op, rewriter, inferFromOperands(op));
}

LogicalResult GatherOp::reifyResultShapes(OpBuilder &b,
                                          ReifiedRankedShapedTypeDims &shapes) {
  int64_t rank = getIndices().getType().getRank();
  SmallVector<OpFoldResult> &sizes = shapes.emplace_back();
  for (int64_t dim : llvm::seq(getType().getRank()))
    sizes.push_back(reifySize(b, getResult(), dim, [&] {
      return dim < rank
                 ? b.createOrFold<tensor::DimOp>(getLoc(), getIndices(), dim)
                 : b.createOrFold<tensor::DimOp>(getLoc(), getParams(),
                                                 dim - rank + 1);
    }));
  return success();
}
