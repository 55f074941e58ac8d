//===- Canonicalize.cpp - Simplifications that lose no error --------------===//
//
// The ops may fail, so upstream's CSE and folding leave them alone. Each op
// also sharpens its own shapes; see Shapes.h.
//
//===----------------------------------------------------------------------===//

#include "Dialect/Internal/Internal.h"

#include "mlir/Dialect/Arith/Utils/Utils.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"
#include "mlir/IR/Matchers.h"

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

/// Answers `tensor.dim` of a result from the operands.
static LogicalResult resolveSizes(Operation *op, PatternRewriter &rewriter) {
  bool hasResolved = false;
  for (Operation *user : llvm::to_vector(op->getUsers())) {
    auto dim = dyn_cast<tensor::DimOp>(user);
    int64_t number = dim ? dim.getConstantIndex().value_or(-1) : -1;
    if (number < 0 || number >= getTensorType(dim.getSource()).getRank())
      continue;
    rewriter.setInsertionPoint(dim);
    int result =
        static_cast<int>(cast<OpResult>(dim.getSource()).getResultNumber());
    // An element of a vector may not be there if the op fails.
    ResultSize source =
        cast<ResultShapeOpInterface>(op).describeResult(result).sizes[number];
    if (source.kind == ResultSize::Kind::FirstElement &&
        !getTensorType(source.source).hasStaticShape())
      continue;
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
  auto scatter = cast<ScatterOpInterface>(op);
  Value ref = scatter.getTable();
  RankedTensorType type = getTensorType(ref);
  RankedTensorType indices = getTensorType(scatter.getIndices());
  RankedTensorType updates = getTensorType(scatter.getUpdates());
  bool isVerified = type == op->getResult(0).getType() &&
                    (updates.getRank() == 0 ||
                     (updates.hasStaticShape() &&
                      ShapedType::isStaticShape(type.getShape().drop_front())));
  if (!indices.hasStaticShape() || indices.getNumElements() > 0 || !isVerified)
    return rewriter.notifyMatchFailure(op, "it may update a row, or fail");
  rewriter.replaceOp(op, ref);
  return success();
}

/// A larger constant costs more in the compiler than its op does at run time.
static constexpr int64_t kMostFoldedElements = 4096;

static bool isSmall(ShapedType type) {
  int64_t count = 1;
  for (int64_t size : type.getShape()) {
    if (size < 0 || size > kMostFoldedElements)
      return false;
    count = std::min(count * size, kMostFoldedElements + 1);
  }
  return count <= kMostFoldedElements;
}

/// The result of a gather of small constants; null if it would fail. The other
/// ops have no fold, since a second way to add up floats gives other answers.
static DenseElementsAttr evaluate(GatherOp op) {
  DenseIntOrFPElementsAttr params, indices;
  if (!matchPattern(op.getParams(), m_Constant(&params)) ||
      !matchPattern(op.getIndices(), m_Constant(&indices)) ||
      !isSmall(params.getType()) || !isSmall(indices.getType()) ||
      !isSmall(op.getType()) || !params.getElementType().isIntOrFloat())
    return nullptr;
  Attribute fill = op.getFillValue();
  if (!fill)
    fill = Builder(op).getZeroAttr(params.getElementType());
  IndexMode mode = op.getMode();
  int64_t numRows = params.getType().getDimSize(0);
  SmallVector<Attribute> results;
  for (const APInt &index : indices.getValues<APInt>()) {
    int64_t row = indices.getElementType().isUnsignedInteger()
                      ? static_cast<int64_t>(index.getLimitedValue(INT64_MAX))
                      : index.getSExtValue();
    if (mode == IndexMode::Wrap && row < 0)
      row += numRows;
    if (mode == IndexMode::Clamp)
      row = std::min(std::max<int64_t>(row, 0), numRows - 1);
    bool isInRange = row >= 0 && row < numRows;
    if (!isInRange && mode != IndexMode::Drop)
      return nullptr;
    int64_t width = op.getType().getNumElements() / indices.size();
    for (int64_t column : llvm::seq(width))
      results.push_back(
          isInRange ? params.getValues<Attribute>()[row * width + column]
                    : fill);
  }
  return DenseElementsAttr::get(op.getType(), results);
}

static LogicalResult foldConstants(GatherOp op, PatternRewriter &rewriter) {
  DenseElementsAttr result = evaluate(op);
  if (!result)
    return rewriter.notifyMatchFailure(
        op, "it is not of small constants, or fails");
  rewriter.replaceOpWithNewOp<arith::ConstantOp>(op, result);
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
  patterns.add(foldCasts, /*benefit=*/2).add(foldConstants);
  for (RegisteredOperationName name : getContext()->getRegisteredOperations()) {
    if (&name.getDialect() != this)
      continue;
    patterns.add<Simplification>(name, "segops-merge-equal", mergeEqual)
        .add<Simplification>(name, "segops-resolve-sizes", resolveSizes);
    if (name.hasInterface<ScatterOpInterface>())
      patterns.add<Simplification>(name, kEmptyScatterLabel, dropEmptyScatter);
  }
}
