//===- ScatterOps.cpp - Shape rules of the scatter ops --------------------===//

#include "Shapes.h"

#include "mlir/Dialect/Tensor/IR/Tensor.h"
#include "mlir/IR/TypeUtilities.h"

using namespace mlir;
using namespace mlir::segops;

LogicalResult segops::inferScatterShape(const ShapeErrors &error,
                                        ValueRange operands,
                                        InferredShapes &shapes) {
  RankedTensorType ref = getTensorType(operands[0]);
  RankedTensorType indices = getTensorType(operands[1]);
  RankedTensorType updates = getTensorType(operands[2]);
  if (ref.getRank() == 0)
    return error("expected `ref` to have rank 1 or more, but found rank 0");
  if (updates.getElementType() != ref.getElementType())
    return error("expected `updates` to have the element type of `ref`, ",
                 ref.getElementType(), ", but found ",
                 updates.getElementType());

  SmallVector<int64_t> shape(ref.getShape());
  if (updates.getRank() != 0) {
    SmallVector<int64_t> expected(indices.getShape());
    llvm::append_range(expected, ref.getShape().drop_front());
    if (failed(verifyCompatibleShape(updates.getShape(), expected)))
      return error("expected `updates` to have rank 0 or shape ",
                   formatShape(expected),
                   " (`indices`, then a row of `ref`), but found ",
                   formatShape(updates.getShape()));
    for (int64_t dim : llvm::seq<int64_t>(1, ref.getRank()))
      shape[dim] =
          sharper(shape[dim], updates.getDimSize(indices.getRank() + dim - 1));
  }
  shapes.emplace_back(shape, ref.getElementType());
  return success();
}

LogicalResult segops::reifyScatterShape(OpBuilder &b, Operation *op,
                                        ReifiedRankedShapedTypeDims &shapes) {
  Value result = op->getResult(0);
  SmallVector<OpFoldResult> &sizes = shapes.emplace_back();
  for (int64_t dim : llvm::seq(getTensorType(result).getRank()))
    sizes.push_back(reifySize(b, result, dim, [&] {
      return b.createOrFold<tensor::DimOp>(op->getLoc(), op->getOperand(0),
                                           dim);
    }));
  return success();
}
