//===- Reshapes.cpp - Reshapes that upstream gets wrong -------------------===//

#include "Reshapes.h"

#include "Builder/Tensors.h"
#include "Dialect/Internal/Internal.h"

#include "mlir/Dialect/Arith/Utils/Utils.h"

using namespace mlir;
using namespace mlir::segops;

void segops::avoidAmbiguousExpansion(tensor::ExpandShapeOp op) {
  RankedTensorType type = op.getResultType();
  auto isAmbiguous = [&](ArrayRef<int64_t> group) {
    return llvm::count_if(
               group, [&](int64_t dim) { return type.isDynamicDim(dim); }) > 1;
  };
  if (llvm::none_of(op.getReassociationIndices(), isAmbiguous))
    return;
  Emitter e(op);
  Value shape = tensor::FromElementsOp::create(
      e,
      getValueOrCreateConstantIndexOp(e, e.getLoc(), op.getMixedOutputShape()));
  IRRewriter(e).replaceOpWithNewOp<tensor::ReshapeOp>(op, type, op.getSrc(),
                                                      shape);
}

template <typename OpTy>
static LogicalResult replaceEmptyReshape(OpTy op, PatternRewriter &rewriter) {
  RankedTensorType type = op.getResultType();
  if (type.getEncoding() ||
      (!llvm::is_contained(type.getShape(), 0) &&
       !llvm::is_contained(op.getSrcType().getShape(), 0)))
    return rewriter.notifyMatchFailure(op, "it may have elements");
  ReifiedRankedShapedTypeDims sizes;
  if (failed(reifyResultShapes(rewriter, op, sizes)))
    return rewriter.notifyMatchFailure(op, "its sizes are unknown");
  Emitter e(op, rewriter);
  Value empty =
      tensor::EmptyOp::create(e, sizes.front(), type.getElementType());
  rewriter.replaceOp(op, emitCast(e, empty, type.getShape()));
  return success();
}

void segops::populateEmptyReshapePatterns(RewritePatternSet &patterns) {
  patterns.add(replaceEmptyReshape<tensor::CollapseShapeOp>)
      .add(replaceEmptyReshape<tensor::ExpandShapeOp>);
}
