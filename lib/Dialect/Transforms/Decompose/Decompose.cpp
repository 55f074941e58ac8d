//===- Decompose.cpp - The public ops in terms of primitives --------------===//

#include "Decompose.h"

#include "Dialect/Transforms/Passes.h"
#include "Support/Tensors.h"
#include "segops/Pipelines/Patterns.h"

#include "mlir/Transforms/WalkPatternRewriteDriver.h"

namespace mlir::segops {
#define GEN_PASS_DEF_DECOMPOSEPASS
#include "Dialect/Transforms/Passes.h.inc"
} // namespace mlir::segops

using namespace mlir;
using namespace mlir::segops;

Value segops::emitAsDeclared(Emitter &e, Value made, OpResult result) {
  RankedTensorType declared = getTensorType(result);
  return emitBitcast(e, emitCast(e, made, declared.getShape()),
                     declared.getElementType());
}

static LogicalResult replace(Operation *op, RewriterBase &rewriter,
                             function_ref<Values(Emitter &)> emit) {
  Emitter e(op, rewriter);
  Values results = emit(e);
  for (auto [made, result] : llvm::zip_equal(results, op->getResults()))
    made = emitAsDeclared(e, made, result);
  rewriter.replaceOp(op, results);
  return success();
}

template <typename OpTy>
static LogicalResult rewrite(OpTy op, PatternRewriter &rewriter) {
  return replace(op, rewriter, [&](Emitter &e) { return decompose(e, op); });
}

static LogicalResult rewriteToGroupSpans(UnsortedSegmentJoinOp op,
                                         PatternRewriter &rewriter) {
  if (!suitsGroupSpans(op))
    return rewriter.notifyMatchFailure(op, "needs the general decomposition");
  return replace(op, rewriter,
                 [&](Emitter &e) { return decomposeToGroupSpans(e, op); });
}

static LogicalResult rewriteToSlicesApart(SparseSplitOp op,
                                          PatternRewriter &rewriter) {
  if (!suitsSlicesApart(op))
    return rewriter.notifyMatchFailure(op, "views will do");
  return replace(op, rewriter, [&](Emitter &e) {
    return decompose(e, op, /*slicesAreApart=*/true);
  });
}

namespace {
struct DecomposeReduction final : RewritePattern {
  explicit DecomposeReduction(MLIRContext *context)
      : RewritePattern(MatchAnyOpTypeTag(), /*benefit=*/1, context) {}

  LogicalResult matchAndRewrite(Operation *op,
                                PatternRewriter &rewriter) const override {
    if (!getReductionKind(op))
      return rewriter.notifyMatchFailure(op, "not a segment reduction");
    return replace(op, rewriter,
                   [&](Emitter &e) { return decomposeReduction(e, op); });
  }
};

struct DecomposeScatter final : OpTraitRewritePattern<Scatter> {
  using OpTraitRewritePattern::OpTraitRewritePattern;

  LogicalResult matchAndRewrite(Operation *op,
                                PatternRewriter &rewriter) const override {
    return replace(op, rewriter,
                   [&](Emitter &e) { return decomposeScatter(e, op); });
  }
};
} // namespace

void segops::populateDecompositionPatterns(RewritePatternSet &patterns) {
  patterns.add<DecomposeReduction, DecomposeScatter>(patterns.getContext())
      .add(rewrite<GatherOp>)
      .add(rewrite<GroupOp>)
      .add(rewrite<GroupedJoinOp>)
      .add(rewrite<SparseBincountOp>)
      .add(rewrite<SparseSplitOp>)
      .add(rewrite<StringsFromOffsetsOp>)
      .add(rewrite<StringsToOffsetsOp>)
      .add(rewrite<UnsortedSegmentJoinOp>);
}

static void decomposeSharedGroupings(Block *block) {
  for (ArrayRef<Operation *> reductions : findSharedGroupings(*block)) {
    Grouping shared;
    for (Operation *op : reductions) {
      IRRewriter rewriter(op);
      (void)replace(op, rewriter, [&](Emitter &e) {
        return decomposeReduction(e, op, &shared);
      });
    }
  }
}

namespace {
struct DecomposePass final : segops::impl::DecomposePassBase<DecomposePass> {
  using Base::Base;

  void runOnOperation() override {
    if (shareGroupings)
      getOperation()->walk(decomposeSharedGroupings);
    RewritePatternSet patterns(&getContext());
    if (groupSpans)
      patterns.add(rewriteToGroupSpans, /*benefit=*/2);
    if (slicesApart)
      patterns.add(rewriteToSlicesApart, /*benefit=*/2);
    else
      getOperation()->walk([](GroupByOp op) {
        if (op.hasDestPerKey() && op.hasPureTensorSemantics())
          mergeDestsOfKeys(op);
      });
    populateDecompositionPatterns(patterns);
    walkAndApplyPatterns(getOperation(), std::move(patterns));
  }
};
} // namespace
