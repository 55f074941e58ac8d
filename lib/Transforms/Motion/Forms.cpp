//===- Forms.cpp - What the rewrites of dense ops look for ----------------===//

#include "Forms.h"

#include "Builder/Products.h"
#include "Transforms/Fusion/Fusion.h"

#include "mlir/IR/Matchers.h"
#include "mlir/IR/TypeUtilities.h"

using namespace mlir;
using namespace mlir::segops;

/// To gather or to sum an element takes about as long as this many of a
/// product's multiplications.
static constexpr double kCostOfMoving = 16;

/// A table must have this many items for each row, since sizes are estimates.
static constexpr double kLeastItemsPerRow = 1.5;

static size_t countReads(Value tensor) {
  size_t count = 0;
  for (Operation *user : tensor.getUsers())
    count += isa<tensor::CastOp>(user) ? countReads(user->getResult(0))
                                       : !isa<tensor::DimOp>(user);
  return count;
}

bool segops::isReadOnce(Value tensor) {
  return countReads(skipCasts(tensor)) == 1;
}

bool segops::isZeros(Value tensor) {
  if (auto slice = skipReshapes(tensor).getDefiningOp<tensor::ExtractSliceOp>())
    return isZeros(slice.getSource());
  auto fill = skipReshapes(tensor).getDefiningOp<linalg::FillOp>();
  return matchPattern(fill ? fill.value() : tensor, m_AnyZeroFloat());
}

bool segops::isGathered(Value tensor) {
  SetVector<Value> inputs;
  inputs.insert(tensor);
  for (size_t next = 0; next < std::min(inputs.size(), kMostSteps); ++next) {
    Operation *op = skipReshapes(inputs[next]).getDefiningOp();
    if (isa_and_present<GatherOp>(op))
      return true;
    if (isPointwise(op))
      inputs.insert_range(op->getOperands());
  }
  return false;
}

void segops::replaceWithCast(PatternRewriter &rewriter, Emitter &e,
                             Operation *op, Value tensor) {
  rewriter.replaceOp(
      op, emitCast(e, tensor, getTensorType(op->getResult(0)).getShape()));
}

int64_t Factor::getSize(int64_t dim) const {
  return getTensorType(matrix).getDimSize(isTransposed ? 1 - dim : dim);
}

static bool isTransposition(Operation *op) {
  auto generic = dyn_cast_if_present<linalg::GenericOp>(op);
  if (generic && generic.getNumLoops() == 2 &&
      linalg::isaTransposeOpInterface(generic))
    return generic.getIndexingMapsArray()[0] !=
           generic.getIndexingMapsArray()[1];
  auto named = dyn_cast_if_present<linalg::TransposeOp>(op);
  return named && named.getPermutation() == ArrayRef<int64_t>{1, 0};
}

/// `operand` as a matrix whose rows `rowLoop` walks.
static Factor getFactor(linalg::LinalgOp op, OpOperand *operand,
                        unsigned rowLoop) {
  Factor factor = {operand->get(),
                   op.getMatchingIndexingMap(operand).getDimPosition(0) !=
                       rowLoop};
  for (Operation *earlier;
       isTransposition(earlier = skipCasts(factor.matrix).getDefiningOp());)
    factor = {earlier->getOperand(0), !factor.isTransposed};
  return factor;
}

std::optional<Product> Product::match(Value tensor) {
  auto op = skipCasts(tensor).getDefiningOp<linalg::LinalgOp>();
  if (!op || op.getNumLoops() != 3 || !op.hasPureTensorSemantics() ||
      !isMatrixProduct(op) ||
      llvm::any_of(op->getOperandTypes(), [](Type type) {
        auto matrix = cast<RankedTensorType>(type);
        return matrix.getRank() != 2 || matrix.getEncoding();
      }))
    return std::nullopt;
  unsigned m = op.getIndexingMapsArray().back().getDimPosition(0);
  OpOperand *lhs = op.getDpsInputOperand(0), *rhs = op.getDpsInputOperand(1);
  if (!op.getMatchingIndexingMap(lhs).isFunctionOfDim(m))
    std::swap(lhs, rhs);
  Value init = op.getDpsInits().front();
  return Product{getFactor(op, lhs, m),
                 getFactor(op, rhs, linalg::inferContractionDims(op)->k[0]),
                 isZeros(init) ? nullptr : init};
}

Value Product::emit(Emitter &e) const {
  AffineExpr m, n, k;
  bindDims(e.getContext(), m, n, k);
  auto walk = [&](AffineExpr row, AffineExpr column, bool isTransposed) {
    if (isTransposed)
      std::swap(row, column);
    return AffineMap::get(3, 0, {row, column}, e.getContext());
  };
  Value dest = init;
  if (!dest)
    dest = emitFilled(e, e.constant(getElementTypeOrSelf(lhs.matrix), 0),
                      {e.dim(lhs.matrix, lhs.isTransposed),
                       e.dim(rhs.matrix, !rhs.isTransposed)});
  GenericBuilder generic(e);
  Scalar x = {&e, generic.read({lhs.matrix, walk(m, k, lhs.isTransposed)})};
  Scalar y = {&e, generic.read({rhs.matrix, walk(k, n, rhs.isTransposed)})};
  Scalar sum = {&e, generic.update({dest, walk(m, n, false)})};
  generic.emitInBody([&] { sum = sum + x * y; });
  return generic.finish(sum.value).front();
}

bool segops::isCheaperOnRows(double items, double rows, int64_t k, int64_t n,
                             int64_t moved, int64_t spared) {
  return ShapedType::isStatic(k) && ShapedType::isStatic(n) &&
         items >= kLeastItemsPerRow * rows &&
         (items - rows) * k * n > items * (moved - spared) * kCostOfMoving;
}

namespace {
/// How an input of a pointwise op on a matrix is read.
enum class Spread : uint8_t { Whole, PerRow, PerColumn, Other };
} // namespace

static Spread classify(linalg::LinalgOp op, Value element, Value &tensor) {
  auto argument = dyn_cast<BlockArgument>(element);
  if (!argument || argument.getOwner() != op.getBlock() ||
      argument.getArgNumber() >= op.getNumDpsInputs())
    return Spread::Other;
  OpOperand *input = op.getMatchingOpOperand(argument);
  tensor = input->get();
  AffineMap map = op.getMatchingIndexingMap(input);
  if (map.isIdentity())
    return Spread::Whole;
  if (op.getNumLoops() != 2 ||
      !map.isProjectedPermutation(/*allowZeroInResults=*/true) ||
      map.isFunctionOfDim(0) == map.isFunctionOfDim(1))
    return Spread::Other;
  for (auto [index, size] :
       llvm::zip(map.getResults(), getTensorType(tensor).getShape()))
    if (isa<AffineConstantExpr>(index) && size != 1)
      return Spread::Other;
  return map.isFunctionOfDim(0) ? Spread::PerRow : Spread::PerColumn;
}

std::optional<Linear> Linear::match(Value tensor) {
  return getRank(tensor) == 2 ? matchAnyRank(tensor) : std::nullopt;
}

std::optional<Linear> Linear::matchAnyRank(Value tensor) {
  auto op = skipCasts(tensor).getDefiningOp<linalg::LinalgOp>();
  if (!op || op->getNumResults() != 1 || !op.isAllParallelLoops() ||
      !op.hasPureTensorSemantics() ||
      !op.getIndexingMapsArray().back().isIdentity() ||
      op.getBlock()->getOperations().size() != 2)
    return std::nullopt;
  Operation *step = &op.getBlock()->front();
  if (!isa<arith::AddFOp, arith::SubFOp, arith::MulFOp>(step) ||
      op.getBlock()->getTerminator()->getOperand(0) != step->getResult(0))
    return std::nullopt;
  Value first, second;
  Spread one = classify(op, step->getOperand(0), first);
  Spread other = classify(op, step->getOperand(1), second);
  if (one != Spread::Whole && !isa<arith::SubFOp>(step)) {
    std::swap(first, second);
    std::swap(one, other);
  }
  if (one != Spread::Whole)
    return std::nullopt;
  if (other == Spread::Whole && !isa<arith::MulFOp>(step))
    return Linear{isa<arith::AddFOp>(step) ? Add : Subtract, first, second};
  if (other == Spread::PerRow && isa<arith::MulFOp>(step))
    return Linear{Scale, first, second};
  if (other == Spread::PerColumn && isa<arith::AddFOp>(step))
    return Linear{Bias, first, second};
  return std::nullopt;
}

Value Linear::emit(Emitter &e) const {
  Indexed whole = withOwnLoops(first), other = {second, whole.map};
  if (kind == Scale || kind == Bias)
    other = {emitFlatten(e, second), whole.map.dropResult(kind == Scale)};
  return emitPointwise(e, {whole, other}, getElementTypeOrSelf(first),
                       e.dims(first),
                       [&](ValueRange x, ArrayRef<Index>) -> Value {
                         Scalar lhs = {&e, x[0]}, rhs = {&e, x[1]};
                         return kind == Scale      ? lhs * rhs
                                : kind == Subtract ? lhs - rhs
                                                   : lhs + rhs;
                       });
}

GatherOp segops::matchGather(Value tensor) {
  auto gather = skipCasts(tensor).getDefiningOp<GatherOp>();
  return gather && getRank(gather.getIndices()) == 1 &&
                 gather.getMode() != IndexMode::Drop
             ? gather
             : nullptr;
}

Value segops::emitGatherLike(Emitter &e, GatherOp gather, Value table) {
  auto like = GatherOp::create(e, table, gather.getIndices());
  like.setMode(gather.getMode() == IndexMode::Wrap ? IndexMode::Wrap
                                                   : IndexMode::Clamp);
  return like;
}

Value segops::emitReductionLike(Emitter &e, ReductionOpInterface op,
                                Value data) {
  RankedTensorType old = getTensorType(op->getResult(0));
  SmallVector<int64_t> shape = {old.getDimSize(0)};
  llvm::append_range(shape, getTensorType(data).getShape().drop_front());
  IRMapping mapping;
  mapping.map(op.getData(), data);
  Value result = e.clone(*op, mapping)->getResult(0);
  result.setType(old.clone(shape));
  return result;
}

Value segops::emitMasked(Emitter &e, Value matrix, Value counts) {
  return emitMap(e, {matrix, counts}, [](ArrayRef<Scalar> x) {
    return x[0].where(x[1].asIndex() != 0, 0);
  });
}
