//===- Products.cpp - Products of gathered rows ---------------------------===//

#include "ExpectedSizes.h"
#include "Forms.h"

#include "Builder/Products.h"
#include "Transforms/Decompose/Indices.h"

#include "mlir/IR/TypeUtilities.h"

using namespace mlir;
using namespace mlir::segops;

namespace {
/// A product with a matrix of items, whose rows have a static width.
struct ItemProduct {
  /// One for each operand that could be that matrix.
  static SmallVector<ItemProduct, 2> match(linalg::LinalgOp op);

  /// The same product of other operands, with no init.
  Product with(Value newRows, Value newOther) const;
  Product with(Value newRows) const { return with(newRows, other.matrix); }
  /// Whether the rules would take a product off the items, if it were of
  /// `part`.
  bool gains(Value part) const;
  /// Replaces `op` with `result` and the init.
  LogicalResult replace(PatternRewriter &rewriter, Emitter &e,
                        Value result) const;

  linalg::LinalgOp op;
  Value rows, init;
  Factor other;
  /// If the product sums over the items, `other` has a row for each too. This
  /// is then the dimension of the result that the columns of `rows` become.
  std::optional<int64_t> summedInto;
  /// The size that `other` gives the result.
  int64_t width;
};

struct ItemProductPattern : OpInterfaceRewritePattern<linalg::LinalgOp> {
  using Base::Base;

  virtual LogicalResult rewrite(const ItemProduct &product,
                                PatternRewriter &rewriter) const = 0;
  LogicalResult matchAndRewrite(linalg::LinalgOp op,
                                PatternRewriter &rewriter) const final {
    return success(
        llvm::any_of(ItemProduct::match(op), [&](const ItemProduct &each) {
          return each.gains(each.rows) && succeeded(rewrite(each, rewriter));
        }));
  }
};
} // namespace

SmallVector<ItemProduct, 2> ItemProduct::match(linalg::LinalgOp op) {
  std::optional<Product> found = op->getNumResults() == 1
                                     ? Product::match(op->getResult(0))
                                     : std::nullopt;
  if (!found)
    return {};
  auto [lhs, rhs, init] = *found;
  if (!lhs.isTransposed)
    return {{op, lhs.matrix, init, rhs, std::nullopt, rhs.getSize(1)}};
  if (rhs.isTransposed)
    return {};
  return {{op, lhs.matrix, init, rhs, 0, rhs.getSize(1)},
          {op, rhs.matrix, init, lhs, 1, lhs.getSize(0)}};
}

Product ItemProduct::with(Value newRows, Value newOther) const {
  Factor given = {newOther, other.isTransposed};
  if (summedInto == 1)
    return {given, {newRows}};
  return {{newRows, /*isTransposed=*/summedInto.has_value()}, given};
}

LogicalResult ItemProduct::replace(PatternRewriter &rewriter, Emitter &e,
                                   Value result) const {
  if (init)
    result = Linear{Linear::Add, init, result}.emit(e);
  replaceWithCast(rewriter, e, op, result);
  return success();
}

/// The parts of a concatenation of columns, if their widths are static.
static ValueRange getParts(Value rows) {
  auto concat = skipCasts(rows).getDefiningOp<tensor::ConcatOp>();
  if (!concat || concat.getDim() != 1 ||
      llvm::any_of(concat.getInputs(), [](Value part) {
        return getTensorType(part).getDimSize(1) <= 0;
      }))
    return {};
  return concat.getInputs();
}

/// Rows of one table have one scale, so their sum seldom cancels.
static bool addsRowsOfOneTable(const Linear &step) {
  GatherOp first = matchGather(step.first), second = matchGather(step.second);
  return step.kind == Linear::Add && first && second &&
         first.getParams() == second.getParams();
}

bool ItemProduct::gains(Value part) const {
  // The rules go one step at a time, so this bounds their work too.
  constexpr int kMostScales = 4;
  for (int count = 0; count < kMostScales; ++count) {
    std::optional<Linear> step = Linear::match(part);
    if (!step || (step->kind != Linear::Scale && !addsRowsOfOneTable(*step)))
      break;
    part = step->first;
  }
  GatherOp gather = matchGather(part);
  if (!gather)
    return llvm::any_of(getParts(part), [&](Value each) {
      return getParts(each).empty() && gains(each);
    });
  int64_t k = getTensorType(gather.getParams()).getDimSize(1);
  return isCheaperOnRows(estimateSize(gather.getIndices(), 0),
                         estimateSize(gather.getParams(), 0), k, width,
                         /*moved=*/width, /*spared=*/k);
}

namespace {
/// gather(x, i) w  ->  gather(x w, i)
/// gather(x, i)' g  ->  x' sum(g, i)
struct ProductOfGather final : ItemProductPattern {
  using ItemProductPattern::ItemProductPattern;

  LogicalResult rewrite(const ItemProduct &product,
                        PatternRewriter &rewriter) const override {
    GatherOp gather = matchGather(product.rows);
    if (!gather)
      return failure();
    Emitter e(product.op, rewriter);
    Value table = gather.getParams();
    if (!product.summedInto)
      return product.replace(
          rewriter, e, emitGatherLike(e, gather, product.with(table).emit(e)));

    Index numRows = e.dim(table, 0);
    Value ids = gather.getIndices();
    if (gather.getMode() != IndexMode::Error)
      ids = emitRowNumbers(e, ids, numRows, gather.getMode());
    auto sum = [&](Value data) -> Value {
      return UnsortedSegmentSumOp::create(e, data, ids, numRows.value);
    };
    Value sums = sum(product.other.matrix);
    Value counts =
        sum(emitFilled(e, e.constant(e.getI64Type(), 1), e.dims(ids)));
    return product.replace(
        rewriter, e, product.with(emitMasked(e, table, counts), sums).emit(e));
  }
};

/// (s a) w  ->  s (a w)
/// (s a)' g  ->  a' (s g)
/// (a + b) w  ->  a w + b w, and likewise transposed
struct ProductOfLinear final : ItemProductPattern {
  using ItemProductPattern::ItemProductPattern;

  LogicalResult rewrite(const ItemProduct &product,
                        PatternRewriter &rewriter) const override {
    std::optional<Linear> step = Linear::match(product.rows);
    if (!step)
      return failure();
    Emitter e(product.op, rewriter);
    if (step->kind == Linear::Scale && product.summedInto) {
      Value scaled =
          Linear{Linear::Scale, product.other.matrix, step->second}.emit(e);
      return product.replace(rewriter, e,
                             product.with(step->first, scaled).emit(e));
    }
    step->first = product.with(step->first).emit(e);
    if (step->kind == Linear::Add)
      step->second = product.with(step->second).emit(e);
    return product.replace(rewriter, e, step->emit(e));
  }
};

/// concat(a, b) w  ->  a w1 + b w2
/// concat(a, b)' g  ->  concat(a' g, b' g)
struct ProductOfConcat final : ItemProductPattern {
  using ItemProductPattern::ItemProductPattern;

  /// A difference cancels less exactly after a product. That does no harm if
  /// the same sum also multiplies one of its two rows whole.
  static std::optional<Linear> matchSafeDifference(const ItemProduct &product,
                                                   Value part) {
    std::optional<Linear> step = Linear::match(part);
    auto isAlsoWhole = [&](Value each) {
      return skipCasts(each) == skipCasts(step->first) ||
             skipCasts(each) == skipCasts(step->second);
    };
    if (!product.summedInto && step && step->kind == Linear::Subtract &&
        product.gains(step->first) && product.gains(step->second) &&
        llvm::any_of(getParts(product.rows), isAlsoWhole))
      return step;
    return std::nullopt;
  }

  /// Neighbours that stay on the items stay together, as one product.
  static Values mergeStaying(Emitter &e, const ItemProduct &product) {
    Values parts, staying;
    auto flush = [&] {
      if (!staying.empty())
        parts.push_back(staying.size() == 1
                            ? staying[0]
                            : tensor::ConcatOp::create(e, 1, staying));
      staying.clear();
    };
    for (Value part : getParts(product.rows)) {
      bool moves = product.gains(part) || matchSafeDifference(product, part);
      if (moves)
        flush();
      (moves ? parts : staying).push_back(part);
    }
    flush();
    return parts;
  }

  /// The rows of `weights` from `first` on.
  static Value sliceWeights(Emitter &e, Factor weights, int64_t first,
                            int64_t count) {
    SmallVector<OpFoldResult> offsets(2, e.getIndexAttr(0)),
        strides(2, e.getIndexAttr(1));
    SmallVector<OpFoldResult> sizes =
        tensor::getMixedSizes(e, e.getLoc(), weights.matrix);
    offsets[weights.isTransposed] = e.getIndexAttr(first);
    sizes[weights.isTransposed] = e.getIndexAttr(count);
    return tensor::ExtractSliceOp::create(e, weights.matrix, offsets, sizes,
                                          strides);
  }

  LogicalResult rewrite(const ItemProduct &product,
                        PatternRewriter &rewriter) const override {
    if (getParts(product.rows).empty() ||
        (!product.summedInto &&
         ShapedType::isDynamic(product.other.getSize(0))))
      return failure();
    Emitter e(product.op, rewriter);
    Values parts = mergeStaying(e, product);
    if (product.summedInto) {
      for (Value &part : parts)
        part = product.with(part).emit(e);
      return product.replace(
          rewriter, e, tensor::ConcatOp::create(e, *product.summedInto, parts));
    }

    // What is gathered is added up in one pass. The rest then adds to that.
    Value total = product.init;
    SmallVector<Product> staying;
    int64_t first = 0;
    for (Value part : parts) {
      int64_t count = getTensorType(part).getDimSize(1);
      Value weights = sliceWeights(e, product.other, first, count), term;
      first += count;
      if (std::optional<Linear> step = matchSafeDifference(product, part)) {
        step->first = product.with(step->first, weights).emit(e);
        step->second = product.with(step->second, weights).emit(e);
        term = step->emit(e);
      } else if (product.gains(part)) {
        term = product.with(part, weights).emit(e);
      } else {
        staying.push_back(product.with(part, weights));
        continue;
      }
      total = total ? Linear{Linear::Add, total, term}.emit(e) : term;
    }
    for (Product &each : staying)
      total = Product{each.lhs, each.rhs, total}.emit(e);
    replaceWithCast(rewriter, e, product.op, total);
    return success();
  }
};

/// (t + a w) + bias  ->  (t + bias) + a w, if t is a pass of its own anyway.
struct BiasOfProduct final : OpInterfaceRewritePattern<linalg::LinalgOp> {
  using Base::Base;

  LogicalResult matchAndRewrite(linalg::LinalgOp op,
                                PatternRewriter &rewriter) const override {
    std::optional<Linear> step = op->getNumResults() == 1
                                     ? Linear::match(op->getResult(0))
                                     : std::nullopt;
    if (!step || step->kind != Linear::Bias || !isReadOnce(step->first))
      return failure();
    std::optional<Product> product = Product::match(step->first);
    if (!product || !product->init || !isReadOnce(product->init) ||
        !(Linear::match(product->init) || matchGather(product->init)))
      return failure();
    Emitter e(op, rewriter);
    product->init = Linear{Linear::Bias, product->init, step->second}.emit(e);
    replaceWithCast(rewriter, e, op, product->emit(e));
    return success();
  }
};
} // namespace

//===----------------------------------------------------------------------===//
// A matrix for each item
//===----------------------------------------------------------------------===//

using Loops = SmallVector<unsigned, 3>;

/// The loops that walk the dimensions of `operand` that may be longer than 1,
/// and its first.
static Loops getLongLoops(linalg::LinalgOp op, OpOperand *operand) {
  AffineMap map = op.getMatchingIndexingMap(operand);
  Loops loops;
  for (auto [dim, size] : llvm::enumerate(op.getShape(operand)))
    if (dim == 0 || size != 1)
      loops.push_back(map.getDimPosition(dim));
  return loops;
}

/// Whether `op` sums products, for each item on its own, onto zeros.
static bool isBatched(linalg::LinalgOp op) {
  if (!op.hasPureTensorSemantics() || !isSumOfProducts(op) ||
      !isZeros(op.getDpsInits().front()))
    return false;
  SmallVector<AffineMap> maps = op.getIndexingMapsArray();
  return llvm::all_of(maps, [&](AffineMap map) {
    return map.getNumResults() >= 2 && map.getResult(0) == maps[0].getResult(0);
  });
}

namespace {
/// batch_matmul(r, gather(w, i))  ->  segment_matmul(r, w, i)
struct ProductWithGatheredMatrix final
    : OpInterfaceRewritePattern<linalg::LinalgOp> {
  using Base::Base;

  /// The gather of the matrices, and whether they are transposed after it.
  static std::pair<GatherOp, bool> findGather(Value matrices) {
    auto op = skipCasts(matrices).getDefiningOp<linalg::GenericOp>();
    std::optional<SmallVector<int64_t>> order =
        op ? linalg::isaTransposeOpInterface(op) : std::nullopt;
    if (order && *order == SmallVector<int64_t>{0, 2, 1})
      return {matchGather(op.getInputs().front()), true};
    return {matchGather(matrices), false};
  }

  LogicalResult matchAndRewrite(linalg::LinalgOp op,
                                PatternRewriter &rewriter) const override {
    if (!isBatched(op))
      return failure();
    OpOperand *rows = op.getDpsInputOperand(0), *all = op.getDpsInputOperand(1);
    if (getLongLoops(op, all).size() != 3)
      std::swap(rows, all);
    Loops ofRows = getLongLoops(op, rows), ofAll = getLongLoops(op, all);
    Loops ofResult = getLongLoops(op, op.getDpsInitOperand(0));
    auto [gather, isTransposed] = findGather(all->get());
    if (!gather || getRank(all->get()) != 3 || ofRows.size() != 2 ||
        ofResult.size() != 2)
      return failure();
    if (ofAll == Loops{ofRows[0], ofResult[1], ofRows[1]})
      isTransposed = !isTransposed;
    else if (ofAll != Loops{ofRows[0], ofRows[1], ofResult[1]})
      return failure();
    // Otherwise the groups would be single items, and the table a copy too
    // many.
    if (estimateSize(gather.getIndices(), 0) <
        estimateSize(gather.getParams(), 0))
      return failure();

    Emitter e(op, rewriter);
    Value matrices = gather.getParams(), ids = gather.getIndices();
    if (gather.getMode() != IndexMode::Error)
      ids = emitRowNumbers(e, ids, e.dim(matrices, 0), gather.getMode());
    if (isTransposed)
      matrices = emitTranspose(e, matrices, {0, 2, 1});
    Value result = SegmentMatmulOp::create(e, emitToMatrix(e, rows->get(), 1),
                                           matrices, ids);
    replaceWithCast(
        rewriter, e, op,
        emitFromMatrix(e, result, e.dims(op.getDpsInits().front()), 1));
    return success();
  }
};

/// A batch of products over one term is pointwise, so a segment sum of it
/// fuses, or becomes a product that is ragged along its sum.
struct ProductOfOneTerm final : OpInterfaceRewritePattern<linalg::LinalgOp> {
  using Base::Base;

  LogicalResult matchAndRewrite(linalg::LinalgOp op,
                                PatternRewriter &rewriter) const override {
    if (!isBatched(op) || getRank(op->getResult(0)) != 3 ||
        llvm::none_of(op->getUsers(), llvm::IsaPred<ReductionOpInterface>))
      return failure();
    OpOperand *lhs = op.getDpsInputOperand(0), *rhs = op.getDpsInputOperand(1);
    Loops ofResult = getLongLoops(op, op.getDpsInitOperand(0));
    if (ofResult.size() != 3)
      return failure();
    Loops down = {ofResult[0], ofResult[1]},
          across = {ofResult[0], ofResult[2]};
    if (getLongLoops(op, lhs) != down)
      std::swap(lhs, rhs);
    if (getLongLoops(op, lhs) != down || getLongLoops(op, rhs) != across)
      return failure();
    Emitter e(op, rewriter);
    replaceWithCast(rewriter, e, op,
                    emitOuterProducts(e, emitToMatrix(e, lhs->get(), 1),
                                      emitToMatrix(e, rhs->get(), 1)));
    return success();
  }
};
} // namespace

void segops::populateProductPatterns(RewritePatternSet &patterns) {
  patterns.add<ProductOfGather, ProductOfLinear, ProductOfConcat, BiasOfProduct,
               ProductWithGatheredMatrix, ProductOfOneTerm>(
      patterns.getContext());
}
