//===- ApproximateMath.cpp - Functions that vectorise --------------------===//

#include "Target/Passes.h"

#include "mlir/Dialect/Math/Transforms/Passes.h"
#include "mlir/IR/TypeUtilities.h"
#include "mlir/Transforms/GreedyPatternRewriteDriver.h"

namespace mlir::segops {
#define GEN_PASS_DEF_APPROXIMATEMATHPASS
#include "Target/Passes.h.inc"
} // namespace mlir::segops

using namespace mlir;

namespace {
struct ApproximateMathPass final
    : segops::impl::ApproximateMathPassBase<ApproximateMathPass> {
  void runOnOperation() override {
    SmallVector<Operation *> ops;
    getOperation()->walk([&](arith::ArithFastMathInterface op) {
      if (isa<math::ErfOp, math::ExpOp, math::ExpM1Op, math::LogOp,
              math::Log1pOp, math::TanhOp>(op) &&
          getElementTypeOrSelf(op->getResult(0)).isF32() &&
          bitEnumContainsAll(op.getFastMathFlagsAttr().getValue(),
                             arith::FastMathFlags::afn))
        ops.push_back(op);
    });
    RewritePatternSet patterns(&getContext());
    populateMathPolynomialApproximationPatterns(patterns,
                                                [](StringRef) { return true; });
    // `expm1` and `log1p` expand into `exp` and `log`.
    auto config = GreedyRewriteConfig().setStrictness(
        GreedyRewriteStrictness::ExistingAndNewOps);
    if (failed(applyOpPatternsGreedily(ops, std::move(patterns), config)))
      signalPassFailure();
  }
};
} // namespace
