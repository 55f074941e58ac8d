//===- Gathers.cpp - Fusing gathers into the pointwise ops after them -----===//

#include "Fusion.h"

#include "Dialect/Transforms/Passes.h"

#include "mlir/Dialect/Linalg/Transforms/Transforms.h"

namespace mlir::segops {
#define GEN_PASS_DEF_FUSEGATHERSPASS
#include "Dialect/Transforms/Passes.h.inc"
} // namespace mlir::segops

using namespace mlir;
using namespace mlir::segops;

/// Returns the fused op, or null if there is nothing to fuse.
static Operation *fuseOneInput(linalg::GenericOp consumer) {
  for (OpOperand *input : consumer.getDpsInputOperands()) {
    auto producer = input->get().getDefiningOp<linalg::GenericOp>();
    if (!isPointwise(producer) || isHostOp(producer) ||
        !producer->hasOneUse() || !linalg::areElementwiseOpsFusable(input))
      continue;
    // Upstream would update such an init once for each read of an element.
    if (producer.payloadUsesValueFromOperand(producer.getDpsInitOperand(0)))
      continue;
    IRRewriter rewriter(consumer);
    auto fused = linalg::fuseElementwiseOps(rewriter, input);
    if (failed(fused))
      continue;
    rewriter.replaceOp(consumer, fused->replacements[consumer.getResult(0)]);
    rewriter.eraseOp(producer);
    return fused->fusedOp;
  }
  return nullptr;
}

namespace {
struct FuseGathersPass final
    : segops::impl::FuseGathersPassBase<FuseGathersPass> {
  void runOnOperation() override {
    SmallVector<Operation *> ops;
    getOperation()->walk([&](linalg::GenericOp op) { ops.push_back(op); });
    for (Operation *op : ops)
      while (isPointwise(op))
        op = fuseOneInput(cast<linalg::GenericOp>(op));
  }
};
} // namespace
