//===- Slices.cpp - Slices and concatenations of items' rows --------------===//
//
// Fusion stops at both. So a slice moves towards the tables, and a
// concatenation past the reduction.
//
//===----------------------------------------------------------------------===//

#include "ExpectedSizes.h"
#include "Forms.h"

#include "Transforms/Fusion/Fusion.h"

#include "mlir/Dialect/Tensor/Transforms/Transforms.h"
#include "mlir/Interfaces/TilingInterface.h"
#include "mlir/Interfaces/ValueBoundsOpInterface.h"

using namespace mlir;
using namespace mlir::segops;

namespace {
/// A static range of one dimension of every item's row.
struct Cut {
  /// If `op` takes that and nothing else.
  static std::optional<Cut> match(Operation *op);
  Value apply(Emitter &e, Value tensor) const;

  int64_t dim, first, count;
};
} // namespace

/// Whether `size` is surely the first size of `tensor`.
static bool isNumberOfRows(OpFoldResult size, Value tensor) {
  using Bounds = ValueBoundsConstraintSet;
  return Bounds::compare(size, Bounds::EQ, Bounds::Variable(tensor, 0));
}

std::optional<Cut> Cut::match(Operation *op) {
  auto slice = dyn_cast<tensor::ExtractSliceOp>(op);
  if (!slice || !slice.hasUnitStride() || slice.getDroppedDims().any() ||
      slice.getSourceType().getRank() < 2 || slice.getStaticOffsets()[0] != 0)
    return std::nullopt;
  ArrayRef<int64_t> whole = slice.getSourceType().getShape();
  if (ShapedType::isStatic(whole[0])
          ? slice.getStaticSizes()[0] != whole[0]
          : !isNumberOfRows(slice.getMixedSizes()[0], slice.getSource()))
    return std::nullopt;
  std::optional<Cut> found;
  for (int64_t dim : llvm::seq<int64_t>(1, whole.size())) {
    int64_t first = slice.getStaticOffsets()[dim];
    int64_t count = slice.getStaticSizes()[dim];
    if (first < 0 || count <= 0 || whole[dim] < 0 ||
        first + count > whole[dim] || (found && count < whole[dim]))
      return std::nullopt;
    if (count < whole[dim])
      found = {dim, first, count};
  }
  return found;
}

Value Cut::apply(Emitter &e, Value tensor) const {
  SmallVector<OpFoldResult> sizes =
      tensor::getMixedSizes(e, e.getLoc(), tensor);
  SmallVector<OpFoldResult> offsets(sizes.size(), e.getIndexAttr(0)),
      strides(sizes.size(), e.getIndexAttr(1));
  offsets[dim] = e.getIndexAttr(first);
  sizes[dim] = e.getIndexAttr(count);
  return e.createOrFold<tensor::ExtractSliceOp>(tensor, offsets, sizes,
                                                strides);
}

/// Whether a segment op reads `tensor`, through steps that would fuse into it.
static bool feedsReduction(Value tensor) {
  SetVector<Operation *> users(tensor.user_begin(), tensor.user_end());
  for (size_t next = 0; next < std::min(users.size(), kMostSteps); ++next) {
    Operation *user = users[next];
    if (isa<ReductionOpInterface>(user))
      return true;
    if (isPointwise(user) || isReshape(user) ||
        isa<tensor::ExtractSliceOp>(user))
      users.insert_range(user->getUsers());
  }
  return false;
}

/// The share of `tensor` that its readers take, if all of them are cuts.
static std::optional<double> findShareRead(Value tensor) {
  double share = 0;
  for (Operation *user : tensor.getUsers()) {
    if (std::optional<Cut> cut = Cut::match(user))
      share += static_cast<double>(cut->count) /
               getTensorType(tensor).getDimSize(cut->dim);
    else if (!isa<tensor::DimOp>(user))
      return std::nullopt;
  }
  return share;
}

/// If `tensor` is a concatenation within each row, of static parts.
static tensor::ConcatOp matchParts(Value tensor) {
  auto concat = skipCasts(tensor).getDefiningOp<tensor::ConcatOp>();
  auto isStatic = [&](Value part) {
    return getTensorType(part).getDimSize(concat.getDim()) > 0;
  };
  return concat && concat.getDim() > 0 &&
                 llvm::all_of(concat.getInputs(), isStatic)
             ? concat
             : nullptr;
}

/// The part of `concat` that has position `first`, and the rest of it from
/// there.
static std::pair<Value, Cut> findPart(tensor::ConcatOp concat, int64_t first) {
  auto dim = static_cast<int64_t>(concat.getDim());
  for (Value part : concat.getInputs()) {
    int64_t size = getTensorType(part).getDimSize(dim);
    if (first < size)
      return {part, {dim, first, size - first}};
    first -= size;
  }
  return {};
}

namespace {
struct CutPattern : OpRewritePattern<tensor::ExtractSliceOp> {
  using Base::Base;

  /// What takes the place of `op`, or null.
  virtual Value rewrite(Emitter &e, tensor::ExtractSliceOp op,
                        Cut cut) const = 0;
  LogicalResult matchAndRewrite(tensor::ExtractSliceOp op,
                                PatternRewriter &rewriter) const final {
    std::optional<Cut> cut = Cut::match(op);
    Emitter e(op, rewriter);
    Value result = cut ? rewrite(e, op, *cut) : nullptr;
    if (result)
      replaceWithCast(rewriter, e, op, result);
    return success(result != nullptr);
  }
};

/// Upstream's tiling takes a slice of all the rows, which hides that two ops
/// read the same.
struct SliceOfAll final : OpRewritePattern<tensor::ExtractSliceOp> {
  using Base::Base;

  LogicalResult matchAndRewrite(tensor::ExtractSliceOp op,
                                PatternRewriter &rewriter) const override {
    if (op.getType() != op.getSourceType() || !op.hasUnitStride() ||
        !op.hasZeroOffset() || op.getSizes().size() != 1 ||
        !op.isDynamicSize(0) ||
        !isNumberOfRows(op.getDynamicSize(0), op.getSource()))
      return failure();
    rewriter.replaceOp(op, op.getSource());
    return success();
  }
};

/// slice(gather(x, i))  ->  gather(slice(x), i)
struct SliceOfGather final : CutPattern {
  using CutPattern::CutPattern;

  Value rewrite(Emitter &e, tensor::ExtractSliceOp op, Cut cut) const override {
    GatherOp gather = matchGather(op.getSource());
    // The slice of the table may be copied.
    if (!gather || holdsStrings(op.getType()) ||
        !(estimateSize(gather.getParams(), 0) <=
          estimateSize(gather.getIndices(), 0)) ||
        getTensorType(gather.getParams()).isDynamicDim(cut.dim))
      return nullptr;
    return emitGatherLike(e, gather, cut.apply(e, gather.getParams()));
  }
};

/// slice(concat(a, b, c))  ->  concat(slice(a), slice(b)), if it lies in those
struct SliceOfConcat final : CutPattern {
  using CutPattern::CutPattern;

  Value rewrite(Emitter &e, tensor::ExtractSliceOp op, Cut cut) const override {
    tensor::ConcatOp concat = matchParts(op.getSource());
    if (!concat || static_cast<int64_t>(concat.getDim()) != cut.dim ||
        !findPart(concat, cut.first + cut.count - 1).first ||
        !feedsReduction(op))
      return nullptr;
    Values parts;
    for (int64_t done = 0; done < cut.count;) {
      auto [part, own] = findPart(concat, cut.first + done);
      own.count = std::min(own.count, cut.count - done);
      done += own.count;
      parts.push_back(own.apply(e, part));
    }
    return parts.size() == 1 ? parts[0]
                             : tensor::ConcatOp::create(e, cut.dim, parts);
  }
};

/// slice(g w)  ->  g slice(w)
/// slice(f(a, b))  ->  f(slice(a), slice(b))
struct SliceOfDense final : CutPattern {
  using CutPattern::CutPattern;

  Value rewrite(Emitter &e, tensor::ExtractSliceOp op, Cut) const override {
    auto source = dyn_cast<OpResult>(op.getSource());
    Operation *producer = source ? source.getOwner() : nullptr;
    if (isa_and_present<linalg::FillOp>(producer))
      return tile(e, op, source);
    if (!producer || producer->getBlock() != op->getBlock() ||
        !(isPointwise(producer) || Product::match(source)))
      return nullptr;
    // Slices that overlap, as a stencil's do, would be computed many times.
    std::optional<double> share = findShareRead(source);
    constexpr double kMostRepeats = 2.01;
    if (!share || *share > kMostRepeats ||
        !(feedsReduction(op) || isGathered(source) ||
          takesPartOfProduct(source, *share)))
      return nullptr;
    return tile(e, op, source);
  }

  static bool takesPartOfProduct(Value source, double share) {
    std::optional<Linear> step = Linear::match(source);
    return share < 0.99 && Product::match(step ? step->first : source);
  }

  static Value tile(Emitter &e, tensor::ExtractSliceOp op, OpResult source) {
    FailureOr<TilingResult> tiled =
        tensor::replaceExtractSliceWithTiledProducer(e, op, source);
    return succeeded(tiled) ? tiled->tiledValues.front() : nullptr;
  }
};

/// concat(a, 0) + concat(0, b)  ->  concat(a, b)
/// The gradients of several slices add up in this way.
struct SumOfPadded final : OpInterfaceRewritePattern<linalg::LinalgOp> {
  using Base::Base;

  LogicalResult matchAndRewrite(linalg::LinalgOp op,
                                PatternRewriter &rewriter) const override {
    std::optional<Linear> step = op->getNumResults() == 1
                                     ? Linear::matchAnyRank(op->getResult(0))
                                     : std::nullopt;
    if (!step || step->kind != Linear::Add)
      return failure();
    tensor::ConcatOp lhs = matchParts(step->first),
                     rhs = matchParts(step->second);
    if (!lhs || !rhs || lhs.getDim() != rhs.getDim() ||
        lhs.getType().getDimSize(lhs.getDim()) !=
            rhs.getType().getDimSize(lhs.getDim()) ||
        llvm::none_of(llvm::concat<Value>(lhs.getInputs(), rhs.getInputs()),
                      isZeros))
      return failure();
    Emitter e(op, rewriter);
    Values parts;
    for (int64_t first = 0;;) {
      auto [one, ofOne] = findPart(lhs, first);
      auto [other, ofOther] = findPart(rhs, first);
      if (!one || !other)
        break;
      ofOne.count = ofOther.count = std::min(ofOne.count, ofOther.count);
      first += ofOne.count;
      if (isZeros(one) || isZeros(other))
        parts.push_back(isZeros(one) ? ofOther.apply(e, other)
                                     : ofOne.apply(e, one));
      else
        parts.push_back(
            Linear{Linear::Add, ofOne.apply(e, one), ofOther.apply(e, other)}
                .emit(e));
    }
    replaceWithCast(rewriter, e, op,
                    tensor::ConcatOp::create(e, lhs.getDim(), parts));
    return success();
  }
};

/// reduce(concat(a, b), k)  ->  concat(reduce(a, k), reduce(b, k))
struct ReductionOfConcat final
    : OpInterfaceRewritePattern<ReductionOpInterface> {
  using Base::Base;

  /// A concatenation of rows that only `data` is made of, in its shape.
  static tensor::ConcatOp findConcat(Value data) {
    Values pending = {data};
    for (size_t next = 0; next < std::min(pending.size(), kMostSteps); ++next) {
      Operation *op = pending[next].getDefiningOp();
      if (!op || !isReadOnce(pending[next]))
        continue;
      if (isa<tensor::ConcatOp>(op))
        return matchParts(pending[next]);
      if (!isPointwise(op))
        continue;
      auto dense = cast<linalg::LinalgOp>(op);
      for (OpOperand *input : dense.getDpsInputOperands())
        if (dense.getMatchingIndexingMap(input) ==
            dense.getIndexingMapsArray().back())
          pending.push_back(input->get());
    }
    return nullptr;
  }

  LogicalResult matchAndRewrite(ReductionOpInterface op,
                                PatternRewriter &rewriter) const override {
    // Narrower parts cost less to store than a pass over the ids each.
    constexpr int64_t kLeastMeanWidth = 16;
    RankedTensorType type = getTensorType(op.getData());
    tensor::ConcatOp concat = findConcat(op.getData());
    if (!concat || concat.getInputs().size() < 2 || op.getRowRank() != 1 ||
        !ShapedType::isStaticShape(type.getShape().drop_front()) ||
        ShapedType::getNumElements(type.getShape().drop_front()) <
            kLeastMeanWidth * std::ssize(concat.getInputs()) ||
        !(estimateSize(op->getResult(0), 0) < estimateSize(op.getData(), 0)))
      return failure();
    Cut cut = {static_cast<int64_t>(concat.getDim()), 0, 0};
    Emitter e(op, rewriter);
    Values results;
    for (Value part : concat.getInputs()) {
      cut.first += cut.count;
      cut.count = getTensorType(part).getDimSize(cut.dim);
      results.push_back(emitReductionLike(e, op, cut.apply(e, op.getData())));
    }
    replaceWithCast(rewriter, e, op,
                    tensor::ConcatOp::create(e, cut.dim, results));
    return success();
  }
};
} // namespace

void segops::populateSlicePatterns(RewritePatternSet &patterns) {
  patterns.add<SliceOfAll, SliceOfGather, SliceOfConcat, SliceOfDense,
               SumOfPadded, ReductionOfConcat>(patterns.getContext());
}
