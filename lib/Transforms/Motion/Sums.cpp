//===- Sums.cpp - Sums of products, and of gathered rows ------------------===//

#include "ExpectedSizes.h"
#include "Forms.h"

#include "mlir/IR/TypeUtilities.h"

using namespace mlir;
using namespace mlir::segops;

/// Whether `op` is linear in its data, which is a matrix of items.
static bool isLinear(ReductionOpInterface op) {
  using enum ReductionKind;
  return llvm::is_contained({Sum, Mean, SqrtN}, op.getKind()) &&
         !op.getFillValueAttr() && op.getRowRank() == 1 &&
         getRank(op.getData()) == 2;
}

/// Whether the rules would take every product in `data` off the items.
static bool gains(ReductionOpInterface op, Value data, int stepsLeft = 8) {
  if (!isReadOnce(data) || stepsLeft == 0)
    return false;
  if (std::optional<Linear> step = Linear::match(data)) {
    if (step->kind == Linear::Scale)
      return Product::match(step->first) && gains(op, step->first);
    return gains(op, step->first, stepsLeft - 1) &&
           (step->kind == Linear::Bias ||
            gains(op, step->second, stepsLeft - 1));
  }
  std::optional<Product> product = Product::match(data);
  if (!product || product->init || product->lhs.isTransposed)
    return false;
  int64_t k = product->lhs.getSize(1), n = product->rhs.getSize(1);
  return isCheaperOnRows(estimateSize(data, 0),
                         estimateSize(op->getResult(0), 0), k, n, /*moved=*/k,
                         /*spared=*/n);
}

/// How many items each segment of `op` has, as `i64`.
static Value emitCounts(Emitter &e, ReductionOpInterface op) {
  Type i64 = e.getI64Type();
  Value ones = emitFilled(e, e.constant(i64, 1), e.dim(op.getData(), 0));
  if (op.getSegmentIds())
    return UnsortedSegmentSumOp::create(e, ones, op.getSegmentIds(),
                                        op.getNumSegments());
  auto type = RankedTensorType::get(
      getTensorType(op->getResult(0)).getShape().take_front(), i64);
  return GroupedReduceOp::create(e, type, ReductionKind::Sum, ones,
                                 op.getOffsets(), op.getOrder(),
                                 /*correction=*/nullptr);
}

namespace {
/// sum(r w, k)  ->  sum(r, k) w
/// sum(s (r w), k)  ->  sum(s r, k) w
struct SumOfProduct final : OpInterfaceRewritePattern<ReductionOpInterface> {
  using Base::Base;

  LogicalResult matchAndRewrite(ReductionOpInterface op,
                                PatternRewriter &rewriter) const override {
    if (!isLinear(op) || !gains(op, op.getData()))
      return failure();
    std::optional<Linear> step = Linear::match(op.getData());
    if (step && step->kind != Linear::Scale)
      return failure();
    Product product = *Product::match(step ? step->first : op.getData());
    Emitter e(op, rewriter);
    Value rows = product.lhs.matrix;
    if (step)
      rows = Linear{Linear::Scale, rows, step->second}.emit(e);
    product.lhs.matrix = emitReductionLike(e, op, rows);
    Value result = product.emit(e);
    replaceWithCast(rewriter, e, op, emitMasked(e, result, emitCounts(e, op)));
    return success();
  }
};

/// sum(a + b, k)  ->  sum(a, k) + sum(b, k), for products and a bias
struct SumOfTerms final : OpInterfaceRewritePattern<ReductionOpInterface> {
  using Base::Base;

  LogicalResult matchAndRewrite(ReductionOpInterface op,
                                PatternRewriter &rewriter) const override {
    if (!isLinear(op) || !gains(op, op.getData()))
      return failure();
    std::optional<Linear> step = Linear::match(op.getData());
    if (!step || step->kind == Linear::Scale)
      return failure();
    Emitter e(op, rewriter);
    Value first = emitReductionLike(e, op, step->first);
    if (step->kind != Linear::Bias) {
      Value second = emitReductionLike(e, op, step->second);
      replaceWithCast(rewriter, e, op,
                      Linear{step->kind, first, second}.emit(e));
      return success();
    }
    // What the op makes of a column of ones is the weight of the bias.
    Value one = e.constant(getElementTypeOrSelf(first), 1);
    Value weights =
        emitReductionLike(e, op, emitFilled(e, one, e.dim(op.getData(), 0)));
    Indexed whole = withOwnLoops(first);
    Value result = emitPointwise(
        e,
        {whole,
         {weights, whole.map.dropResult(1)},
         {emitFlatten(e, step->second), whole.map.dropResult(0)}},
        one.getType(), e.dims(first),
        [&](ValueRange x, ArrayRef<Index>) -> Value {
          Scalar weight = {&e, x[1]};
          return Scalar{&e, x[0]} +
                 (weight * Scalar{&e, x[2]}).where(!(weight == 0.0), 0);
        });
    replaceWithCast(rewriter, e, op, result);
    return success();
  }
};

/// sum(f(gather(x, i)), middle)  ->  f(...)[:, 0] + f(...)[:, 1] + ...
/// That is pointwise, so it fuses, where a reduction would store its terms.
struct ShortSumOfGathered final : OpRewritePattern<linalg::GenericOp> {
  using Base::Base;

  LogicalResult matchAndRewrite(linalg::GenericOp op,
                                PatternRewriter &rewriter) const override {
    // As many as a vector or a spherical harmonic has components.
    constexpr int64_t kMostTerms = 9;
    SmallVector<unsigned> summed;
    op.getReductionDims(summed);
    Operation *add = op.getNumResults() == 1 ? findCombiner(op) : nullptr;
    if (summed.size() != 1 || summed[0] == 0 ||
        summed[0] + 1 == op.getNumLoops() ||
        !isa_and_present<arith::AddFOp>(add) || op.getNumDpsInputs() != 1 ||
        op.getBody()->getOperations().size() != 2 ||
        !op.hasPureTensorSemantics() ||
        !llvm::is_contained(add->getOperands(), op.getBody()->getArgument(0)))
      return failure();
    Value terms = op.getInputs().front(), init = op.getOutputs().front();
    AffineMap all = rewriter.getMultiDimIdentityMap(op.getNumLoops());
    int64_t count = op.getStaticLoopRanges()[summed[0]];
    if (op.getIndexingMapsArray() !=
            SmallVector{all, all.dropResult(summed[0])} ||
        count < 1 || count > kMostTerms || !isZeros(init) || !isGathered(terms))
      return failure();

    Emitter e(op, rewriter);
    AffineMap kept = withOwnLoops(init).map;
    auto reads = llvm::map_to_vector(llvm::seq(count), [&](int64_t number) {
      return Indexed{
          terms, kept.insertResult(e.getAffineConstantExpr(number), summed[0])};
    });
    auto addUp = [&](ValueRange x, ArrayRef<Index>) {
      Value total = x.front();
      for (Value term : x.drop_front())
        total = arith::AddFOp::create(e, total, term);
      return total;
    };
    replaceWithCast(rewriter, e, op,
                    emitPointwise(e, reads, getElementTypeOrSelf(init),
                                  e.dims(init), addUp));
    return success();
  }
};
} // namespace

void segops::populateSumPatterns(RewritePatternSet &patterns) {
  patterns.add<SumOfProduct, SumOfTerms, ShortSumOfGathered>(
      patterns.getContext());
}
