//===- Elementwise.cpp - Fusing pointwise ops with each other -------------===//

#include "Builder/Products.h"
#include "Transforms/Passes.h"
#include "Upstream/Casts.h"

#include "mlir/Dialect/Linalg/Transforms/Transforms.h"
#include "mlir/Dialect/Tensor/Transforms/Transforms.h"
#include "mlir/Transforms/GreedyPatternRewriteDriver.h"

namespace mlir::segops {
#define GEN_PASS_DEF_FUSEELEMENTWISEPASS
#include "Transforms/Passes.h.inc"
} // namespace mlir::segops

using namespace mlir;
using namespace mlir::segops;

static bool isOnlyUse(OpOperand *use) {
  Operation *producer = use->get().getDefiningOp();
  return producer && producer->hasOneUse();
}

/// A matrix product takes only a transposition, which its kernel can follow.
static bool isWorthFusing(OpOperand *use) {
  auto producer = use->get().getDefiningOp<linalg::GenericOp>();
  return isOnlyUse(use) &&
         (!needsProductKernel(use->getOwner()) ||
          (producer && linalg::isaTransposeOpInterface(producer)));
}

/// With more loops, a matrix product might be one no longer.
static bool isWorthExpanding(OpOperand *use) {
  return isOnlyUse(use) && !needsProductKernel(use->getOwner()) &&
         !needsProductKernel(use->get().getDefiningOp());
}

template <typename... OpTys>
static void addCanonicalizations(RewritePatternSet &patterns) {
  (OpTys::getCanonicalizationPatterns(patterns, patterns.getContext()), ...);
}

namespace {
struct FuseElementwisePass final
    : segops::impl::FuseElementwisePassBase<FuseElementwisePass> {
  void runOnOperation() override {
    RewritePatternSet patterns(&getContext());
    linalg::populateElementwiseOpsFusionPatterns(patterns, isWorthFusing);
    linalg::populateFoldReshapeOpsByExpansionPatterns(patterns,
                                                      isWorthExpanding);
    tensor::populateBubbleUpExpandShapePatterns(patterns);
    addCanonicalizations<affine::AffineApplyOp, linalg::GenericOp,
                         tensor::ExpandShapeOp, tensor::CollapseShapeOp>(
        patterns);
    getContext()
        .getLoadedDialect<linalg::LinalgDialect>()
        ->getCanonicalizationPatterns(patterns);
    linalg::populateConstantFoldLinalgOperations(patterns, isOnlyUse);
    keepCastsBehindChecks(patterns);
    // As for upstream's pass, it is no error if the patterns do not converge.
    (void)applyPatternsGreedily(getOperation(), std::move(patterns),
                                GreedyRewriteConfig().setUseTopDownTraversal());
  }
};
} // namespace
