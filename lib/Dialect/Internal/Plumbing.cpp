//===- Plumbing.cpp - Ops that connect one pass to the next ---------------===//

#include "Internal.h"

#include "mlir/Dialect/Tensor/IR/Tensor.h"
#include "mlir/Interfaces/FunctionInterfaces.h"

using namespace mlir;
using namespace mlir::segops;

Value segops::findLinkedIds(Value offsets) {
  auto argument = dyn_cast<BlockArgument>(offsets);
  auto func =
      dyn_cast<FunctionOpInterface>(offsets.getParentBlock()->getParentOp());
  if (!argument || !func || !argument.getOwner()->isEntryBlock())
    return nullptr;
  auto number =
      func.getArgAttrOfType<IntegerAttr>(argument.getArgNumber(), kIdsAttrName);
  if (!number || number.getValue().uge(func.getNumArguments()))
    return nullptr;
  Value ids = func.getArgument(number.getValue().getZExtValue());
  auto type = dyn_cast<RankedTensorType>(ids.getType());
  return type && type.getElementType().isIntOrIndex() ? ids : nullptr;
}

LogicalResult ToOffsetsOp::fold(FoldAdaptor,
                                SmallVectorImpl<OpFoldResult> &results) {
  Value strings = getStrings();
  while (auto cast = strings.getDefiningOp<tensor::CastOp>())
    strings = cast.getSource();
  auto packed = strings.getDefiningOp<FromOffsetsOp>();
  if (!packed || packed.getOffsets().getType() != getOffsets().getType() ||
      packed.getBytes().getType() != getBytes().getType())
    return failure();
  results.append({packed.getOffsets(), packed.getBytes()});
  return success();
}

LogicalResult FromOffsetsOp::verify() {
  size_t rank = getType().getRank();
  if (getSizes().size() != rank)
    return emitOpError() << "expected " << rank << " sizes, but found "
                         << getSizes().size();
  return success();
}

LogicalResult LaunchOp::verifySymbolUses(SymbolTableCollection &symbols) {
  if (!symbols.lookupNearestSymbolFrom<FunctionOpInterface>(*this,
                                                            getCalleeAttr()))
    return emitOpError() << "expected " << getCalleeAttr()
                         << " to name a function";
  return success();
}
