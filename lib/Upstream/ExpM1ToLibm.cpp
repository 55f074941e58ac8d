//===- ExpM1ToLibm.cpp - math.expm1 as a library call ---------------------===//

#include "Target/Passes.h"

#include "mlir/Conversion/MathToLibm/MathToLibm.h"
#include "mlir/Transforms/GreedyPatternRewriteDriver.h"

namespace mlir::segops {
#define GEN_PASS_DEF_EXPM1TOLIBMPASS
#include "Target/Passes.h.inc"
} // namespace mlir::segops

using namespace mlir;

namespace {
struct ExpM1ToLibmPass final
    : segops::impl::ExpM1ToLibmPassBase<ExpM1ToLibmPass> {
  void runOnOperation() override {
    SmallVector<Operation *> ops;
    getOperation().walk([&](math::ExpM1Op op) { ops.push_back(op); });
    RewritePatternSet patterns(&getContext());
    populateMathToLibmConversionPatterns(patterns);
    auto config = GreedyRewriteConfig().setStrictness(
        GreedyRewriteStrictness::ExistingAndNewOps);
    if (failed(applyOpPatternsGreedily(ops, std::move(patterns), config)))
      signalPassFailure();
  }
};
} // namespace
