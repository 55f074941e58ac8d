//===- QueueDeviceOps.cpp - Neighbouring gpu ops on one stream ------------===//

#include "Target/Passes.h"

namespace mlir::segops {
#define GEN_PASS_DEF_QUEUEDEVICEOPSPASS
#include "Target/Passes.h.inc"
} // namespace mlir::segops

using namespace mlir;
using namespace mlir::segops;

/// Replaces `op` with its form that follows `token`, and returns its own token.
static Value enqueue(gpu::AsyncOpInterface op, Value token) {
  op.addAsyncDependency(token);
  OpBuilder b(op);
  OperationState state(op.getLoc(), op->getName(), op->getOperands(),
                       op->getResultTypes(), op->getAttrs());
  state.addTypes(token.getType());
  for (Region &region : op->getRegions())
    state.addRegion()->takeBody(region);
  Operation *queued = b.create(state);
  IRRewriter(b).replaceOp(op, queued->getResults().drop_back());
  return queued->getResults().back();
}

static void queue(Block &block) {
  Value token;
  for (Operation &op : llvm::make_early_inc_range(block)) {
    op.removeAttr(kOnDeviceAttrName);
    op.removeAttr(kDeviceResultsAttrName);
    ImplicitLocOpBuilder b(op.getLoc(), &op);
    auto async = dyn_cast<gpu::AsyncOpInterface>(op);
    if (async && op.removeAttr(kGeneratedAttrName)) {
      if (!token)
        token = gpu::WaitOp::create(b, b.getType<gpu::AsyncTokenType>(),
                                    ValueRange())
                    .getAsyncToken();
      token = enqueue(async, token);
    } else if (token && (op.hasTrait<OpTrait::IsTerminator>() ||
                         !isMemoryEffectFree(&op))) {
      gpu::WaitOp::create(b, Type(), std::exchange(token, nullptr));
    }
  }
}

namespace {
struct QueueDeviceOpsPass final
    : segops::impl::QueueDeviceOpsPassBase<QueueDeviceOpsPass> {
  void runOnOperation() override {
    getOperation()->walk([](Block *block) { queue(*block); });
  }
};
} // namespace
