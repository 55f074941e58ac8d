//===- Elementwise.cpp - Fusing pointwise ops with each other -------------===//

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

template <typename... OpTys>
static void addCanonicalizations(RewritePatternSet &patterns) {
  (OpTys::getCanonicalizationPatterns(patterns, patterns.getContext()), ...);
}

namespace {
struct FuseElementwisePass final
    : segops::impl::FuseElementwisePassBase<FuseElementwisePass> {
  void runOnOperation() override {
    RewritePatternSet patterns(&getContext());
    linalg::populateElementwiseOpsFusionPatterns(patterns, isOnlyUse);
    linalg::populateFoldReshapeOpsByExpansionPatterns(patterns, isOnlyUse);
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
