//===- IndexRules.cpp - The shapes of gathers and scatters ----------------===//

#include "ShapeRules.h"

#include "mlir/IR/TypeUtilities.h"

using namespace mlir;
using namespace mlir::segops;

LogicalResult GatherRule::verifyOperands(const ShapeErrors &error) const {
  return verifyHasRows(error, "params", params);
}

ResultShape GatherRule::describeResult(unsigned) const {
  ResultShape shape = {getElementTypeOrSelf(params)};
  appendDimensions(shape, indices);
  appendDimensions(shape, params, /*first=*/1);
  return shape;
}

LogicalResult ScatterRule::verifyOperands(const ShapeErrors &error) const {
  if (failed(verifyHasRows(error, "ref", ref)))
    return failure();
  RankedTensorType table = getTensorType(ref), found = getTensorType(updates);
  if (found.getElementType() != table.getElementType())
    return error("expected `updates` to have the element type of `ref`, ",
                 table.getElementType(), ", but found ",
                 found.getElementType());
  SmallVector<int64_t> expected(getTensorType(indices).getShape());
  llvm::append_range(expected, table.getShape().drop_front());
  if (found.getRank() != 0 &&
      failed(verifyCompatibleShape(found.getShape(), expected)))
    return error("expected `updates` to have rank 0 or shape ",
                 formatShape(expected),
                 " (`indices`, then a row of `ref`), but found ",
                 formatShape(found.getShape()));
  return success();
}

ResultShape ScatterRule::describeResult(unsigned) const {
  ResultShape shape = {getElementTypeOrSelf(ref)};
  appendDimensions(shape, ref);
  for (auto [size, ofUpdates] :
       llvm::zip(llvm::reverse(llvm::drop_begin(shape.sizes)),
                 llvm::reverse(getTensorType(updates).getShape())))
    size.known = sharper(size.known, ofUpdates);
  return shape;
}
