//===- MoveInits.cpp - Making upstream's fusion safe ----------------------===//

#include "Transforms/Passes.h"

#include "mlir/Dialect/Linalg/Transforms/Transforms.h"
#include "mlir/Transforms/GreedyPatternRewriteDriver.h"

namespace mlir::segops {
#define GEN_PASS_DEF_MOVEINITSTOINPUTSPASS
#include "Transforms/Passes.h.inc"
} // namespace mlir::segops

using namespace mlir;
using namespace mlir::segops;

namespace {
struct MoveInitsToInputsPass final
    : segops::impl::MoveInitsToInputsPassBase<MoveInitsToInputsPass> {
  void runOnOperation() override {
    SmallVector<Operation *> producers;
    getOperation()->walk([&](linalg::GenericOp op) {
      if (llvm::any_of(op->getUsers(), llvm::IsaPred<linalg::GenericOp>))
        producers.push_back(op);
    });
    RewritePatternSet patterns(&getContext());
    linalg::populateMoveInitOperandsToInputPattern(patterns);
    auto config = GreedyRewriteConfig().setStrictness(
        GreedyRewriteStrictness::ExistingOps);
    if (failed(applyOpPatternsGreedily(producers, std::move(patterns), config)))
      signalPassFailure();
  }
};
} // namespace
