//===- Simplify.cpp - Canonicalising all but a host's ops -----------------===//

#include "Fusion/Fusion.h"

#include "Dialect/Transforms/Passes.h"
#include "Support/Regions.h"
#include "Support/Tensors.h"

#include "mlir/IR/Dominance.h"
#include "mlir/IR/IRMapping.h"
#include "mlir/Transforms/CSE.h"
#include "mlir/Transforms/GreedyPatternRewriteDriver.h"

namespace mlir::segops {
#define GEN_PASS_DEF_SIMPLIFYPASS
#include "Dialect/Transforms/Passes.h.inc"
} // namespace mlir::segops

using namespace mlir;
using namespace mlir::segops;

/// A vector with an element for each item, to loop over.
static Value emitItemVector(Emitter &e, Region &item, Index numItems) {
  for (auto read : item.getOps<tensor::ExtractOp>())
    if (llvm::equal(read.getIndices(), item.getArguments()) &&
        !item.isAncestor(read.getTensor().getParentRegion()))
      return emitRows(e, read.getTensor(), e.index(0), numItems);
  return emitEmpty(e, e.getI1Type(), numItems);
}

/// Of a primitive whose results nothing reads, only the checks remain.
template <typename OpTy>
static LogicalResult keepOnlyChecks(OpTy op, PatternRewriter &rewriter) {
  if (!op.hasPureTensorSemantics() || !op->use_empty())
    return rewriter.notifyMatchFailure(op, "its results are used");
  Emitter e(op, rewriter);
  Value items = emitItemVector(e, op.getItem(), e.index(op.getNumItems()));
  emitForEach(e, items, [&](ValueRange) {
    inlineRegion(e, op.getItem(), linalg::IndexOp::create(e, 0).getResult());
  });
  rewriter.eraseOp(op);
  return success();
}

/// Upstream's fusion can absorb every operand of a loop of checks, which then
/// has no length. So a loop over constant or computed vectors reads them by
/// index, and keeps an operand that holds nothing.
static LogicalResult keepLength(linalg::GenericOp op,
                                PatternRewriter &rewriter) {
  auto mayBeAbsorbed = [&](OpOperand &input) {
    return op.getMatchingIndexingMap(&input).isIdentity() &&
           isa_and_present<arith::ConstantOp, linalg::LinalgOp>(
               skipReshapes(input.get()).getDefiningOp());
  };
  if (!op.hasPureTensorSemantics() || op.getNumResults() != 0 ||
      op.getInputs().empty() || op.getNumLoops() != 1 ||
      !llvm::all_of(op->getOpOperands(), mayBeAbsorbed))
    return rewriter.notifyMatchFailure(op, "some operand will stay");
  Emitter e(op, rewriter);
  Value items = emitEmpty(e, e.getI1Type(), e.dim(op.getInputs().front(), 0));
  emitForEach(e, items, [&](ValueRange) {
    Value position = linalg::IndexOp::create(e, 0);
    IRMapping elements;
    for (auto [element, input] :
         llvm::zip_equal(op.getBody()->getArguments(), op.getInputs()))
      elements.map(element, e.load(input, position));
    for (Operation &inner : op.getBody()->without_terminator())
      e.clone(inner, elements);
  });
  rewriter.eraseOp(op);
  return success();
}

/// Bufferization mistypes a reshape that joins a static 0 with a dynamic size.
/// There are no elements to keep, so the result is made anew.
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

namespace {
class SimplifyPass final : public segops::impl::SimplifyPassBase<SimplifyPass> {
  LogicalResult initialize(MLIRContext *context) override {
    RewritePatternSet all(context);
    for (Dialect *dialect : context->getLoadedDialects())
      dialect->getCanonicalizationPatterns(all);
    for (RegisteredOperationName name : context->getRegisteredOperations())
      name.getCanonicalizationPatterns(all, context);
    all.add(keepOnlyChecks<KeyedReduceOp>)
        .add(keepOnlyChecks<GroupByOp>)
        .add(keepOnlyChecks<GroupSpansOp>)
        .add(keepLength)
        .add(replaceEmptyReshape<tensor::CollapseShapeOp>)
        .add(replaceEmptyReshape<tensor::ExpandShapeOp>);
    patterns = std::move(all);
    return success();
  }

  void runOnOperation() override {
    SmallVector<Operation *> functions, ownOps;
    getOperation()->walk<WalkOrder::PreOrder>([&](Operation *op) {
      if (isHostOp(op))
        return isa<linalg::LinalgOp>(op) ? WalkResult::skip()
                                         : WalkResult::advance();
      if (isa<FunctionOpInterface>(op)) {
        functions.push_back(op);
        return WalkResult::skip();
      }
      if (!op->hasTrait<OpTrait::IsIsolatedFromAbove>())
        ownOps.push_back(op);
      return WalkResult::advance();
    });

    // As for upstream's pass, it is no error if the patterns do not converge.
    GreedyRewriteConfig config;
    config.setUseTopDownTraversal().setRegionSimplificationLevel(
        GreedySimplifyRegionLevel::Normal);
    for (Operation *function : functions) {
      (void)applyPatternsGreedily(function, patterns, config);
      IRRewriter rewriter(function);
      DominanceInfo dominance(function);
      eliminateCommonSubExpressions(rewriter, dominance, function);
    }
    // The driver starts from the end of its list.
    std::ranges::reverse(ownOps);
    config.setStrictness(GreedyRewriteStrictness::ExistingAndNewOps);
    (void)applyOpPatternsGreedily(ownOps, patterns, config);
  }

  FrozenRewritePatternSet patterns;
};
} // namespace
