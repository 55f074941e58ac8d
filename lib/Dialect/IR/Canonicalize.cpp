//===- Canonicalize.cpp - Simplifications that lose no error --------------===//
//
// The ops may fail, so upstream's CSE and folding leave them alone. Each op
// also sharpens its own shapes; see Shapes.h.
//
//===----------------------------------------------------------------------===//

#include "Constants.h"

#include "mlir/Dialect/Arith/Utils/Utils.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"

using namespace mlir;
using namespace mlir::segops;

/// Whether `op` is reached only after `earlier` has run.
static bool runsAfter(Operation *op, Operation *earlier) {
  Operation *ancestor = earlier->getBlock()->findAncestorOpInBlock(*op);
  return ancestor && earlier->isBeforeInBlock(ancestor);
}

/// If the op fails, then so has the equal one before it.
static LogicalResult mergeEqual(Operation *op, PatternRewriter &rewriter) {
  for (Operation *other : op->getOperands().back().getUsers()) {
    if (other->getName() != op->getName() || !runsAfter(op, other) ||
        !OperationEquivalence::isEquivalentTo(
            op, other, OperationEquivalence::IgnoreLocations))
      continue;
    rewriter.replaceOp(op, other);
    return success();
  }
  return rewriter.notifyMatchFailure(op, "no equal op comes before it");
}

static LogicalResult foldConstants(Operation *op, PatternRewriter &rewriter) {
  DenseElementsAttr result = evaluateOnConstants(op);
  if (!result)
    return rewriter.notifyMatchFailure(op, "cannot be evaluated");
  rewriter.replaceOpWithNewOp<arith::ConstantOp>(op, result);
  return success();
}

/// Answers `tensor.dim` of a result from the operands.
static LogicalResult resolveSizes(Operation *op, PatternRewriter &rewriter) {
  // Its rows are read from memory, which may not be there if it fails.
  auto bincount = dyn_cast<SparseBincountOp>(op);
  if (bincount && !bincount.getDenseShape().getType().hasStaticShape())
    return rewriter.notifyMatchFailure(op, "the dense shape may be empty");
  bool hasResolved = false;
  for (Operation *user : llvm::to_vector(op->getUsers())) {
    auto dim = dyn_cast<tensor::DimOp>(user);
    int64_t number = dim ? dim.getConstantIndex().value_or(-1) : -1;
    if (number < 0 || number >= getTensorType(dim.getSource()).getRank())
      continue;
    rewriter.setInsertionPoint(dim);
    int result =
        static_cast<int>(cast<OpResult>(dim.getSource()).getResultNumber());
    FailureOr<OpFoldResult> size =
        reifyDimOfResult(rewriter, op, result, static_cast<int>(number));
    if (failed(size))
      continue;
    rewriter.replaceOp(
        dim, getValueOrCreateConstantIndexOp(rewriter, dim.getLoc(), *size));
    hasResolved = true;
  }
  return success(hasResolved);
}

static LogicalResult dropEmptyScatter(Operation *op,
                                      PatternRewriter &rewriter) {
  Value ref = op->getOperand(0);
  RankedTensorType type = getTensorType(ref);
  RankedTensorType indices = getTensorType(op->getOperand(1));
  RankedTensorType updates = getTensorType(op->getOperand(2));
  bool isVerified = type == op->getResult(0).getType() &&
                    (updates.getRank() == 0 ||
                     (updates.hasStaticShape() &&
                      ShapedType::isStaticShape(type.getShape().drop_front())));
  if (!indices.hasStaticShape() || indices.getNumElements() > 0 || !isVerified)
    return rewriter.notifyMatchFailure(op, "it may update a row, or fail");
  rewriter.replaceOp(op, ref);
  return success();
}

namespace {
/// A function as the pattern of an op that is known only by its name.
struct Simplification final : RewritePattern {
  using Fn = LogicalResult (*)(Operation *, PatternRewriter &);

  Simplification(OperationName name, StringRef label, Fn rewrite)
      : RewritePattern(name.getStringRef(), /*benefit=*/1, name.getContext()),
        rewrite(rewrite) {
    setDebugName(label);
  }

  LogicalResult matchAndRewrite(Operation *op,
                                PatternRewriter &rewriter) const override {
    return rewrite(op, rewriter);
  }

  Fn rewrite;
};
} // namespace

/// Folds casts of the operands, as the tensor dialect does for every
/// destination-style op. That pattern clones the op, which crashes on an empty
/// region, so this one must come first.
static LogicalResult foldCasts(KeyedReduceOp op, PatternRewriter &rewriter) {
  if (!tensor::hasFoldableTensorCastOperand(op))
    return rewriter.notifyMatchFailure(op, "no operand is a foldable cast");
  SmallVector<Type> types(op->getResultTypes());
  SmallVector<Value> operands =
      tensor::getUpdatedOperandsAfterCastOpFolding(op, types);
  rewriter.modifyOpInPlace(op, [&] { op->setOperands(operands); });
  rewriter.setInsertionPointAfter(op);
  for (auto [result, type] : llvm::zip_equal(op->getResults(), types)) {
    if (result.getType() == type)
      continue;
    auto cast =
        tensor::CastOp::create(rewriter, op.getLoc(), result.getType(), result);
    rewriter.replaceAllUsesExcept(result, cast, cast);
    rewriter.modifyOpInPlace(op, [&] { result.setType(type); });
  }
  return success();
}

void SegopsDialect::getCanonicalizationPatterns(
    RewritePatternSet &patterns) const {
  patterns.add(foldCasts, /*benefit=*/2);
  for (RegisteredOperationName name : getContext()->getRegisteredOperations()) {
    if (&name.getDialect() != this)
      continue;
    patterns.add<Simplification>(name, "segops-merge-equal", mergeEqual)
        .add<Simplification>(name, "segops-fold-constants", foldConstants)
        .add<Simplification>(name, "segops-resolve-sizes", resolveSizes);
    if (name.hasTrait<Scatter>())
      patterns.add<Simplification>(name, kEmptyScatterLabel, dropEmptyScatter);
  }
}
