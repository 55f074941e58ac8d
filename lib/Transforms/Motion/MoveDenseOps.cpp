//===- MoveDenseOps.cpp - Taking dense work off the items -----------------===//

#include "ExpectedSizes.h"
#include "Forms.h"

#include "Builder/Products.h"
#include "Transforms/Passes.h"

#include "mlir/Dialect/MemRef/Transforms/Transforms.h"
#include "mlir/Dialect/Tensor/Transforms/Transforms.h"
#include "mlir/IR/Dominance.h"
#include "mlir/Transforms/CSE.h"
#include "mlir/Transforms/GreedyPatternRewriteDriver.h"

namespace mlir::segops {
#define GEN_PASS_DEF_MOVEDENSEOPSPASS
#include "Transforms/Passes.h.inc"
} // namespace mlir::segops

using namespace mlir;
using namespace mlir::segops;

/// Whether a rule could start in `function`. Any other is left exactly as it
/// is.
static bool hasWork(Operation *function) {
  bool hasDenseOp = false, hasOwnOp = false;
  function->walk([&](Operation *op) {
    auto dense = dyn_cast<linalg::LinalgOp>(op);
    auto slice = dyn_cast<tensor::ExtractSliceOp>(op);
    hasDenseOp |= (dense && isSumOfProducts(dense)) ||
                  isa<tensor::ConcatOp>(op) ||
                  (slice && slice.getSourceType().getRank() > 1);
    hasOwnOp |= isa<GatherOp, ReductionOpInterface>(op);
  });
  return hasDenseOp && hasOwnOp;
}

/// These ops may fail, so upstream does not merge them. But the second of two
/// equal ones runs only if the first has not failed.
static void mergeRepeatedOps(Block &block) {
  DenseMap<llvm::hash_code, SmallVector<Operation *, 1>> known;
  for (Operation &op : llvm::make_early_inc_range(block)) {
    if (!isa<GatherOp, ReductionOpInterface>(op))
      continue;
    auto &alike = known[OperationEquivalence::computeHash(
        &op, OperationEquivalence::directHashValue,
        OperationEquivalence::ignoreHashValue,
        OperationEquivalence::IgnoreLocations)];
    auto *earlier = llvm::find_if(alike, [&](Operation *each) {
      return OperationEquivalence::isEquivalentTo(
          each, &op, OperationEquivalence::IgnoreLocations);
    });
    if (earlier == alike.end())
      alike.push_back(&op);
    else
      IRRewriter(&op).replaceOp(&op, *earlier);
  }
}

static void mergeRepeats(Operation *function) {
  IRRewriter rewriter(function);
  DominanceInfo dominance(function);
  eliminateCommonSubExpressions(rewriter, dominance, function);
  SmallVector<Block *> blocks;
  function->walk([&](Block *block) { blocks.push_back(block); });
  for (Block *block : blocks)
    mergeRepeatedOps(*block);
}

namespace {
class MoveDenseOpsPass final
    : public segops::impl::MoveDenseOpsPassBase<MoveDenseOpsPass> {
  LogicalResult initialize(MLIRContext *context) override {
    RewritePatternSet all(context);
    populateProductPatterns(all);
    populateSlicePatterns(all);
    populateSumPatterns(all);
    tensor::populateFoldTensorEmptyPatterns(all);
    // What is asked only for its sizes must not count as read.
    memref::populateResolveRankedShapedTypeResultDimsPatterns(all);
    patterns = std::move(all);
    return success();
  }

  void runOnOperation() override {
    getOperation()->walk([&](FunctionOpInterface function) {
      if (failed(verifyExpectedSizes(function)))
        return signalPassFailure();
      if (!hasWork(function))
        return;
      // As for upstream's passes, it is no error if the patterns do not
      // converge. Equal slices become one only between the rounds.
      for (int round = 0; round < 2; ++round) {
        mergeRepeats(function);
        (void)applyPatternsGreedily(
            function, patterns,
            GreedyRewriteConfig()
                .setUseTopDownTraversal()
                .setRegionSimplificationLevel(
                    GreedySimplifyRegionLevel::Disabled));
      }
      mergeRepeats(function);
    });
  }

  FrozenRewritePatternSet patterns;
};
} // namespace
