//===- Decompose.cpp - The public ops in terms of primitives --------------===//

#include "Decompose.h"

#include "Attention.h"
#include "Builder/Tensors.h"
#include "Counts.h"
#include "Groupings.h"
#include "Transforms/Passes.h"
#include "segops/Pipelines/Patterns.h"

#include "llvm/ADT/TypeSwitch.h"

namespace mlir::segops {
#define GEN_PASS_DEF_DECOMPOSEPASS
#include "Transforms/Passes.h.inc"
} // namespace mlir::segops

using namespace mlir;
using namespace mlir::segops;

Value segops::emitAsDeclared(Emitter &e, Value made, OpResult result) {
  RankedTensorType declared = getTensorType(result);
  return emitBitcast(e, emitCast(e, made, declared.getShape()),
                     declared.getElementType());
}

static Values emitDecomposed(Emitter &e, Operation *op, Groupings &groupings,
                             const DecomposePassOptions &options) {
  return TypeSwitch<Operation *, Values>(op)
      .Case([&](ReductionOpInterface op) {
        return options.groupProducts && suitsGroupedProduct(op)
                   ? decomposeToGroupedProduct(e, op, groupings)
                   : decompose(e, op, groupings, options.shareGroupings);
      })
      .Case<SegmentMatmulOp, GroupedMatmulOp>([&](auto op) {
        return decompose(e, op, groupings, options.groupProducts);
      })
      .Case<GroupOp, GroupedJoinOp>(
          [&](auto op) { return decompose(e, op, groupings); })
      .Case([&](UnsortedSegmentJoinOp op) {
        return options.groupSpans && suitsGroupSpans(op)
                   ? decomposeToGroupSpans(e, op)
                   : decompose(e, op);
      })
      .Case([&](SparseSplitOp op) {
        return decompose(e, op, options.slicesApart && suitsSlicesApart(op));
      })
      .Case<ScatterOpInterface, GatherOp, SparseBincountOp,
            StringsFromOffsetsOp, StringsToOffsetsOp>(
          [&](auto op) { return decompose(e, op); })
      .DefaultUnreachable("every public op has a decomposition");
}

static void replace(Operation *op, RewriterBase &rewriter, Groupings &groupings,
                    const DecomposePassOptions &options) {
  Emitter e(op, rewriter);
  Values results = emitDecomposed(e, op, groupings, options);
  for (auto [made, result] : llvm::zip_equal(results, op->getResults()))
    made = emitAsDeclared(e, made, result);
  rewriter.replaceOp(op, results);
}

namespace {
/// A pattern may meet the ops in any order, so each checks its own grouping.
struct Decomposition final : OpInterfaceRewritePattern<ResultShapeOpInterface> {
  using Base::Base;

  LogicalResult matchAndRewrite(ResultShapeOpInterface op,
                                PatternRewriter &rewriter) const override {
    Groupings groupings;
    replace(op, rewriter, groupings, {});
    return success();
  }
};
} // namespace

void segops::populateDecompositionPatterns(RewritePatternSet &patterns) {
  patterns.add<Decomposition>(patterns.getContext());
}

namespace {
struct DecomposePass final : segops::impl::DecomposePassBase<DecomposePass> {
  using Base::Base;

  void runOnOperation() override {
    if (runningSoftmax)
      getOperation()->walk(unpackAttention);
    Groupings groupings(markChecks);
    if (shareGroupings) {
      decomposeSumsWithCounts(getOperation());
      getOperation()->walk(
          [&](Block *block) { groupings.planSharing(*block); });
    }
    if (!slicesApart)
      getOperation()->walk([](GroupByOp op) {
        if (op.hasDestPerKey() && op.hasPureTensorSemantics())
          mergeDestsOfKeys(op);
      });
    getOperation()->walk([&](ResultShapeOpInterface op) {
      IRRewriter rewriter(op);
      replace(op, rewriter, groupings,
              {groupSpans, groupProducts, shareGroupings, slicesApart,
               runningSoftmax, markChecks});
    });
    getOperation()->walk(
        [](OffsetsOfOp op) { IRRewriter(op).replaceOp(op, op.getOffsets()); });
  }
};
} // namespace
