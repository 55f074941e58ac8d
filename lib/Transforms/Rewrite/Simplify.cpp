//===- Simplify.cpp - Canonicalising all but a host's ops -----------------===//

#include "Upstream/Casts.h"

#include "Builder/Generics.h"
#include "Builder/Regions.h"
#include "Transforms/Passes.h"
#include "Upstream/CheckLoops.h"
#include "Upstream/Reshapes.h"

#include "mlir/IR/Dominance.h"
#include "mlir/IR/IRMapping.h"
#include "mlir/Transforms/CSE.h"
#include "mlir/Transforms/GreedyPatternRewriteDriver.h"

namespace mlir::segops {
#define GEN_PASS_DEF_SIMPLIFYPASS
#include "Transforms/Passes.h.inc"
} // namespace mlir::segops

using namespace mlir;
using namespace mlir::segops;

/// A vector with an element for each item, to loop over.
static Value emitItemVector(Emitter &e, ValueRange inOrder, Index numItems) {
  for (Value array : inOrder)
    if (getRank(array) == 1)
      return emitRows(e, array, e.index(0), numItems);
  return emitEmpty(e, e.getI1Type(), numItems);
}

/// Of a primitive whose results nothing reads, only the checks remain.
template <typename OpTy>
static LogicalResult keepOnlyChecks(OpTy op, PatternRewriter &rewriter) {
  if (!op.hasPureTensorSemantics() || !op->use_empty())
    return rewriter.notifyMatchFailure(op, "its results are used");
  Emitter e(op, rewriter);
  Value items = emitItemVector(e, op.getInOrder(), e.index(op.getNumItems()));
  emitForEach(e, items, [&](ValueRange) {
    inlineRegion(e, op.getItem(), linalg::IndexOp::create(e, 0).getResult());
  });
  rewriter.eraseOp(op);
  return success();
}

namespace {
class SimplifyPass final : public segops::impl::SimplifyPassBase<SimplifyPass> {
public:
  using Base::Base;

private:
  LogicalResult initialize(MLIRContext *context) override {
    RewritePatternSet all(context);
    for (Dialect *dialect : context->getLoadedDialects())
      dialect->getCanonicalizationPatterns(all);
    for (RegisteredOperationName name : context->getRegisteredOperations())
      name.getCanonicalizationPatterns(all, context);
    all.add(keepOnlyChecks<KeyedReduceOp>)
        .add(keepOnlyChecks<GroupByOp>)
        .add(keepOnlyChecks<GroupSpansOp>);
    populateCheckLoopPatterns(all);
    populateEmptyReshapePatterns(all);
    keepCastsBehindChecks(all);
    SmallVector<std::string> disabled;
    if (keepEmptyScatters)
      disabled.push_back(kEmptyScatterLabel.str());
    patterns = FrozenRewritePatternSet(std::move(all), disabled);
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
