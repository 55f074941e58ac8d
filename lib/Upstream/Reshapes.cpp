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

static bool isEmpty(Value tensor) {
  return llvm::is_contained(getTensorType(tensor).getShape(), 0);
}

static LogicalResult replaceByEmpty(Operation *op, PatternRewriter &rewriter) {
  RankedTensorType type = getTensorType(op->getResult(0));
  ReifiedRankedShapedTypeDims sizes;
  if (type.getEncoding() || failed(reifyResultShapes(rewriter, op, sizes)))
    return rewriter.notifyMatchFailure(op, "its layout or sizes are unknown");
  Emitter e(op, rewriter);
  Value empty =
      tensor::EmptyOp::create(e, sizes.front(), type.getElementType());
  rewriter.replaceOp(op, emitCast(e, empty, type.getShape()));
  return success();
}

template <typename OpTy>
static LogicalResult replaceEmptyReshape(OpTy op, PatternRewriter &rewriter) {
  if (!isEmpty(op.getResult()) && !isEmpty(op.getSrc()))
    return rewriter.notifyMatchFailure(op, "it may have elements");
  return replaceByEmpty(op, rewriter);
}

/// Once it is bufferized, upstream folds the cast into a view that then does
/// not verify.
static LogicalResult replaceEmptySlice(tensor::ExtractSliceOp op,
                                       PatternRewriter &rewriter) {
  auto cast = op.getSource().getDefiningOp<tensor::CastOp>();
  if (!cast || !cast.getSource().getType().hasRank() ||
      !isEmpty(cast.getSource()))
    return rewriter.notifyMatchFailure(op, "it may have elements");
  return replaceByEmpty(op, rewriter);
}

/// Bufferization gives an empty part a view that starts at the end of the
/// result, which does not verify.
static LogicalResult dropEmptyParts(tensor::ConcatOp op,
                                    PatternRewriter &rewriter) {
  RankedTensorType type = op.getResultType();
  if (type.getEncoding() || llvm::none_of(op.getInputs(), isEmpty))
    return rewriter.notifyMatchFailure(op, "each part may have elements");
  auto axis = static_cast<int64_t>(op.getDim());
  Values parts = llvm::filter_to_vector(op.getInputs(), [&](Value part) {
    return getTensorType(part).getDimSize(axis) != 0;
  });
  if (parts.empty() || llvm::any_of(parts, isEmpty))
    return replaceByEmpty(op, rewriter);
  Emitter e(op, rewriter);
  Value joined = tensor::ConcatOp::create(e, axis, parts);
  rewriter.replaceOp(op, emitCast(e, joined, type.getShape()));
  return success();
}

void segops::populateEmptyReshapePatterns(RewritePatternSet &patterns) {
  patterns.add(replaceEmptyReshape<tensor::CollapseShapeOp>)
      .add(replaceEmptyReshape<tensor::ExpandShapeOp>)
      .add(replaceEmptySlice)
      .add(dropEmptyParts);
}
