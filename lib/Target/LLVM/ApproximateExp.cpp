//===- ApproximateExp.cpp - An exponential that vectorises ----------------===//

#include "Target/Passes.h"

#include "mlir/Dialect/Math/Transforms/Passes.h"
#include "mlir/IR/TypeUtilities.h"
#include "mlir/Transforms/GreedyPatternRewriteDriver.h"

namespace mlir::segops {
#define GEN_PASS_DEF_APPROXIMATEEXPPASS
#include "Target/Passes.h.inc"
} // namespace mlir::segops

using namespace mlir;

namespace {
struct ApproximateExpPass final
    : segops::impl::ApproximateExpPassBase<ApproximateExpPass> {
  void runOnOperation() override {
    SmallVector<Operation *> ops;
    getOperation()->walk([&](math::ExpOp op) {
      if (getElementTypeOrSelf(op.getType()).isF32() &&
          bitEnumContainsAll(op.getFastmath(), arith::FastMathFlags::afn))
        ops.push_back(op);
    });
    RewritePatternSet patterns(&getContext());
    populateMathPolynomialApproximationPatterns(
        patterns, [](StringRef name) { return name == "math.exp"; });
    auto config = GreedyRewriteConfig().setStrictness(
        GreedyRewriteStrictness::ExistingOps);
    if (failed(applyOpPatternsGreedily(ops, std::move(patterns), config)))
      signalPassFailure();
  }
};
} // namespace
