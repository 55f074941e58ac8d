//===- Decompose.cpp - The public ops in terms of primitives --------------===//

#include "Decompose.h"

#include "segops/Codegen/Tensors.h"
#include "segops/Dialect/Transforms/Passes.h"
#include "segops/Pipelines/Patterns.h"

#include "mlir/Transforms/WalkPatternRewriteDriver.h"

namespace mlir::segops {
#define GEN_PASS_DEF_DECOMPOSEPASS
#include "segops/Dialect/Transforms/Passes.h.inc"
} // namespace mlir::segops

using namespace mlir;
using namespace mlir::segops;

static void fillItem(Emitter &e, Region &region, ItemFn item) {
  e.fillRegion(region, e.getIndexType(), [&](ValueRange arguments) {
    return item(e.index(arguments.front()));
  });
}

static void fillValue(Emitter &e, Region &region, Region &item, ValueFn value) {
  // The column, an index, takes the place of the key.
  e.fillRegion(region, getYielded(item).getTypes(), [&](ValueRange arguments) {
    return Values{value(e.index(arguments.front()), arguments.drop_front())};
  });
}

Value segops::emitKeyedReduce(Emitter &e, const Reduction &reduction) {
  auto op = KeyedReduceOp::create(e, reduction.dest.getType(),
                                  reduction.combiner, reduction.numItems,
                                  reduction.dest, reduction.fresh);
  fillItem(e, op.getItem(), reduction.item);
  fillValue(e, op.getValue(), op.getItem(), reduction.value);
  if (reduction.finish)
    e.fillRegion(op.getFinish(), {op.getAccumulatorType(), e.getIndexType()},
                 [&](ValueRange arguments) {
                   return Values{
                       reduction.finish(arguments[0], e.index(arguments[1]))};
                 });
  return op.getResult(0);
}

Values
segops::emitGroupBy(Emitter &e, Index numItems, Index numKeys,
                    ArrayRef<Value> dests, ItemFn item,
                    function_ref<Value(size_t, Index, ValueRange)> value) {
  Value offsets = emitEmpty(e, e.getIndexType(), numKeys + 1);
  SmallVector<Type> types = {offsets.getType()};
  llvm::append_range(types, ValueRange(dests).getTypes());
  auto op = GroupByOp::create(e, types, numItems, offsets, dests, dests.size());
  fillItem(e, op.getItem(), item);
  for (size_t dest : llvm::seq(dests.size()))
    fillValue(e, op.getValues()[dest], op.getItem(),
              [&](Index column, ValueRange scalars) {
                return value(dest, column, scalars);
              });
  return op.getResults();
}

static LogicalResult replace(Emitter &e, Operation *op, Values results,
                             PatternRewriter &rewriter) {
  for (auto [result, type] : llvm::zip_equal(results, op->getResultTypes())) {
    auto declared = cast<RankedTensorType>(type);
    result = emitBitcast(e, emitCast(e, result, declared.getShape()),
                         declared.getElementType());
  }
  rewriter.replaceOp(op, results);
  return success();
}

template <typename OpTy>
static LogicalResult rewrite(OpTy op, PatternRewriter &rewriter) {
  Emitter e(op, rewriter);
  return replace(e, op, decompose(e, op), rewriter);
}

static LogicalResult rewriteToGroupSpans(UnsortedSegmentJoinOp op,
                                         PatternRewriter &rewriter) {
  if (!suitsGroupSpans(op))
    return rewriter.notifyMatchFailure(op, "needs the general decomposition");
  Emitter e(op, rewriter);
  return replace(e, op, decomposeToGroupSpans(e, op), rewriter);
}

template <typename... OpTys>
static void addRewrites(RewritePatternSet &patterns) {
  (patterns.add(rewrite<OpTys>), ...);
}

void segops::populateDecompositionPatterns(RewritePatternSet &patterns) {
  addRewrites<GatherOp, ScatterAddOp, ScatterMaxOp, ScatterMinOp,
              SparseBincountOp, SparseSplitOp, UnsortedSegmentJoinOp,
              UnsortedSegmentMaxOp, UnsortedSegmentMeanOp, UnsortedSegmentMinOp,
              UnsortedSegmentProdOp, UnsortedSegmentSqrtNOp,
              UnsortedSegmentSumOp>(patterns);
}

namespace {
struct DecomposePass final : segops::impl::DecomposePassBase<DecomposePass> {
  using Base::Base;

  void runOnOperation() override {
    RewritePatternSet patterns(&getContext());
    if (groupSpans)
      patterns.add(rewriteToGroupSpans, /*benefit=*/2);
    populateDecompositionPatterns(patterns);
    walkAndApplyPatterns(getOperation(), std::move(patterns));
  }
};
} // namespace
