//===- Attention.cpp - Sums that a softmax weighs -------------------------===//

#include "Attention.h"

#include "Builder/Generics.h"
#include "Builder/Regions.h"
#include "Transforms/Motion/Forms.h"

#include "mlir/IR/TypeUtilities.h"

using namespace mlir;
using namespace mlir::segops;

/// On the sum. The op just before it gives the logits.
static constexpr StringLiteral kUnpackedAttrName = "segops.has_logits";

/// Whether `op` is a view that keeps each row of its operand a row.
static bool keepsRows(Operation *op) {
  auto expansion = dyn_cast<tensor::ExpandShapeOp>(op);
  if (!expansion)
    return isa<tensor::CastOp>(op);
  return llvm::all_of(
      llvm::drop_begin(expansion.getReassociationIndices().front()),
      [&](int64_t dim) { return expansion.getType().getDimSize(dim) == 1; });
}

/// The ids of `op`, or those of its grouping; or null if they are not known.
static Value findIds(ReductionOpInterface op) {
  if (op.getSegmentIds())
    return skipCasts(op.getSegmentIds());
  auto link = op.getOffsets().getDefiningOp<OffsetsOfOp>();
  return link ? skipCasts(link.getIds()) : Value();
}

static bool haveSameSegments(ReductionOpInterface a, ReductionOpInterface b) {
  if (findIds(a) && findIds(a) == findIds(b) &&
      (a.getOffsets() || b.getOffsets()))
    return true;
  auto list = [](ReductionOpInterface op) {
    return llvm::map_to_vector(op->getOperands().drop_front(), [](Value each) {
      return isa<TensorType>(each.getType()) ? skipCasts(each) : each;
    });
  };
  return list(a) == list(b);
}

/// The softmax that `weights` is a view of, if nothing else reads it.
static ReductionOpInterface findSoftmax(Value weights) {
  Operation *op = weights.getDefiningOp();
  if (!op || !isReadOnce(weights))
    return nullptr;
  if (keepsRows(op))
    return findSoftmax(op->getOperand(0));
  auto reduction = dyn_cast<ReductionOpInterface>(op);
  return reduction && reduction.getKind() == ReductionKind::Softmax ? reduction
                                                                    : nullptr;
}

/// A copy of `product` that gives one factor of its last multiplication.
static Value emitFactor(Emitter &e, linalg::GenericOp product,
                        unsigned factor) {
  auto copy = cast<linalg::GenericOp>(e.clone(*product));
  copy->removeAttr(kHostAttrName);
  OpOperand &yielded = copy.getBody()->getTerminator()->getOpOperand(0);
  yielded.set(yielded.get().getDefiningOp()->getOperand(factor));
  return copy.getResult(0);
}

void segops::unpackAttention(ReductionOpInterface op) {
  Type element = getElementTypeOrSelf(op.getData());
  auto product = skipCasts(op.getData()).getDefiningOp<linalg::GenericOp>();
  if (op.getKind() != ReductionKind::Sum || op.getFillValueAttr() ||
      op.getRowRank() != 1 || !(element.isF32() || element.isF64()) ||
      !product || product.getNumResults() != 1 || !isReadOnce(op.getData()) ||
      !product.getIndexingMapsArray().back().isIdentity() ||
      hasChecks(product.getRegion()))
    return;
  auto multiply = product.getBody()
                      ->getTerminator()
                      ->getOperand(0)
                      .getDefiningOp<arith::MulFOp>();
  for (OpOperand *weights : product.getDpsInputOperands()) {
    BlockArgument weight = product.getMatchingBlockArgument(weights);
    AffineMap map = product.getMatchingIndexingMap(weights);
    // A column must have its weights from one column of the softmax.
    if (!weight.hasOneUse() || *weight.user_begin() != multiply ||
        map.getNumResults() == 0 ||
        map.getResult(0) != getAffineDimExpr(0, op.getContext()) ||
        map.dropResult(0).isFunctionOfDim(0))
      continue;
    ReductionOpInterface softmax = findSoftmax(weights->get());
    if (!softmax || !haveSameSegments(softmax, op))
      continue;
    // The views of the weights become those of the logits.
    Emitter e(softmax);
    Value result = softmax->getResult(0);
    result.replaceAllUsesWith(
        emitCast(e, softmax.getData(), getTensorType(result).getShape()));
    e.setInsertionPoint(op);
    unsigned factor = weight.use_begin()->getOperandNumber();
    op->setOperand(0, emitCast(e, emitFactor(e, product, 1 - factor),
                               getTensorType(op.getData()).getShape()));
    emitFactor(e, product, factor);
    op->setAttr(kUnpackedAttrName, e.getUnitAttr());
    return;
  }
}

Value segops::findUnpackedLogits(ReductionOpInterface op) {
  return op->hasAttr(kUnpackedAttrName) ? op->getPrevNode()->getResult(0)
                                        : Value();
}
