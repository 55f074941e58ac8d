//===- ExpandUpstreamOps.cpp - Upstream ops with no lowering of their own -===//

#include "Builder/Generics.h"
#include "Transforms/Passes.h"
#include "Upstream/Resources.h"

#include "mlir/Dialect/Linalg/Transforms/Transforms.h"
#include "mlir/Dialect/Math/Transforms/Passes.h"
#include "mlir/Dialect/Vector/IR/VectorOps.h"
#include "mlir/Dialect/Vector/Transforms/LoweringPatterns.h"
#include "mlir/IR/TypeUtilities.h"
#include "mlir/Transforms/GreedyPatternRewriteDriver.h"
#include "llvm/ADT/TypeSwitch.h"

namespace mlir::segops {
#define GEN_PASS_DEF_EXPANDUPSTREAMOPSPASS
#include "Transforms/Passes.h.inc"
} // namespace mlir::segops

using namespace mlir;
using namespace mlir::segops;

/// A traced program stops a gradient by a bitcast there and back. Once
/// expanded, those would be two copies, and would keep their neighbours from
/// fusing.
static void cancelBitcasts(tensor::BitcastOp back) {
  auto there = back.getSource().getDefiningOp<tensor::BitcastOp>();
  if (!there || there.getSource().getType() != back.getType())
    return;
  IRRewriter rewriter(back);
  rewriter.replaceOp(back, there.getSource());
  if (there->use_empty())
    rewriter.eraseOp(there);
}

/// Leaves only the bitcasts that change a sign, which cost nothing.
static void expandBitcast(RewriterBase &rewriter, tensor::BitcastOp op) {
  Type from = getElementTypeOrSelf(op.getSource());
  Type to = getElementTypeOrSelf(op.getType());
  if ((from.isInteger() && to.isInteger()) || !op.getType().hasRank() ||
      !op.getSource().getType().hasRank())
    return;
  Emitter e(op);
  Value source = emitSignless(e, op.getSource());
  Type element =
      to.isInteger() ? e.getIntegerType(to.getIntOrFloatBitWidth()) : to;
  Value bits = emitGenerate(e, emitEmpty(e, element, e.dims(source)),
                            [&](ArrayRef<Index> at) {
                              return arith::BitcastOp::create(
                                  e, element, e.load(source, getValues(at)));
                            });
  rewriter.replaceOp(
      op, emitBitcast(e, emitCast(e, bits, op.getType().getShape()), to));
}

static LogicalResult inlineResource(arith::ConstantOp op) {
  auto resource = dyn_cast<DenseResourceElementsAttr>(op.getValue());
  if (!resource)
    return success();
  DenseElementsAttr elements =
      readResource(resource, [&] { return op.emitError(); });
  if (elements)
    op.setValueAttr(elements);
  return success(elements != nullptr);
}

namespace {
struct ExpandUpstreamOpsPass final
    : segops::impl::ExpandUpstreamOpsPassBase<ExpandUpstreamOpsPass> {
  void runOnOperation() override {
    getOperation().walk(cancelBitcasts);
    // What cannot be expanded stays, and a later pass names it in an error.
    SmallVector<Operation *> byPatterns;
    getOperation().walk([&](Operation *op) {
      IRRewriter rewriter(op);
      TypeSwitch<Operation *>(op)
          .Case([&](linalg::SoftmaxOp op) {
            if (auto results = op.decomposeOperation(rewriter);
                succeeded(results))
              rewriter.replaceOp(op, *results);
          })
          .Case(
              [&](linalg::PackOp op) { (void)linalg::lowerPack(rewriter, op); })
          .Case([&](linalg::UnPackOp op) {
            (void)linalg::lowerUnPack(rewriter, op);
          })
          .Case([&](arith::ConstantOp op) {
            if (failed(inlineResource(op)))
              signalPassFailure();
          })
          .Case([&](tensor::BitcastOp op) { expandBitcast(rewriter, op); })
          .Case<math::ClampFOp, vector::MaskOp>(
              [&](auto op) { byPatterns.push_back(op); });
    });

    RewritePatternSet patterns(&getContext());
    math::populateExpansionPatterns(patterns, {"clampf"});
    vector::populateVectorMaskLoweringPatternsForSideEffectingOps(patterns);
    auto config = GreedyRewriteConfig().setStrictness(
        GreedyRewriteStrictness::ExistingAndNewOps);
    if (failed(
            applyOpPatternsGreedily(byPatterns, std::move(patterns), config)))
      signalPassFailure();
  }
};
} // namespace
