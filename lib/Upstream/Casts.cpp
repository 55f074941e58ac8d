//===- Casts.cpp - Keeping a static size behind its check -----------------===//
//
// Upstream takes a cast that fails for undefined behaviour, so it gives the
// cast's static sizes to the op that produces its source. Here such a cast
// follows a check, and a producer that runs earlier would go out of bounds. The
// same goes for the sizes of an expansion.
//
//===----------------------------------------------------------------------===//

#include "Casts.h"

#include "Dialect/Internal/Internal.h"

#include "mlir/Dialect/Linalg/IR/Linalg.h"

using namespace mlir;
using namespace mlir::segops;

/// Whether the program may stop once it has begun `producer`, and before `op`.
static bool mayStopBetween(Operation *producer, Operation *op) {
  if (producer->getBlock() != op->getBlock())
    return true;
  for (Operation *each = producer; each != op; each = each->getNextNode())
    if (!isMemoryEffectFree(each))
      return true;
  return false;
}

/// Whether `op` is a cast or an expansion whose sizes need a check.
static bool claimsSizes(Operation *op) {
  if (auto narrowing = dyn_cast<tensor::CastOp>(op))
    return isNarrowing(narrowing);
  auto expansion = cast<tensor::ExpandShapeOp>(op);
  return !expansion.getSrcType().hasStaticShape() ||
         !expansion.getResultType().hasStaticShape();
}

namespace {
/// Applies one of upstream's patterns for a cast or an expansion, once a linalg
/// op that produces its source is behind every check. If it can, it moves the
/// op there.
class AfterChecks final : public RewritePattern {
public:
  explicit AfterChecks(std::unique_ptr<RewritePattern> upstream)
      : RewritePattern(upstream->getRootKind()->getStringRef(),
                       upstream->getBenefit(), upstream->getContext()),
        upstream(std::move(upstream)) {}

  LogicalResult matchAndRewrite(Operation *op,
                                PatternRewriter &rewriter) const override {
    auto producer = op->getOperand(0).getDefiningOp<linalg::LinalgOp>();
    if (!producer || !claimsSizes(op) || !mayStopBetween(producer, op))
      return upstream->matchAndRewrite(op, rewriter);
    if (!producer->hasOneUse() || producer->getBlock() != op->getBlock() ||
        !isMemoryEffectFree(producer) || isHostOp(producer))
      return rewriter.notifyMatchFailure(op, "its producer precedes a check");
    rewriter.moveOpBefore(producer, op);
    (void)upstream->matchAndRewrite(op, rewriter);
    return success();
  }

private:
  std::unique_ptr<RewritePattern> upstream;
};
} // namespace

void segops::keepCastsBehindChecks(RewritePatternSet &patterns) {
  auto &all = patterns.getNativePatterns();
  // The first gives a pad the sizes of a later cast. The second gives every
  // iteration of a loop the sizes of the first, with no check.
  llvm::erase_if(all, [](const std::unique_ptr<RewritePattern> &pattern) {
    return pattern->getDebugName().ends_with("FoldTargetTensorCast") ||
           pattern->getDebugName().ends_with("ForOpTensorCastFolder");
  });
  MLIRContext *context = patterns.getContext();
  OperationName cast(tensor::CastOp::getOperationName(), context),
      expansion(tensor::ExpandShapeOp::getOperationName(), context);
  for (std::unique_ptr<RewritePattern> &pattern : all)
    if (pattern->getRootKind() == cast || pattern->getRootKind() == expansion)
      pattern = std::make_unique<AfterChecks>(std::move(pattern));
}
