//===- SparseOps.cpp - Shape rules of the ops on sparse tensors -----------===//

#include "Shapes.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"
#include "mlir/Dialect/Utils/StaticValueUtils.h"
#include "mlir/IR/Matchers.h"

using namespace mlir;
using namespace mlir::segops;

namespace {
/// What is known statically about a sparse tensor; any of it may be dynamic.
struct SparseShape {
  int64_t numEntries;
  int64_t rank;
  /// The dense shape if it is a constant, and otherwise null.
  DenseIntElementsAttr sizes;

  int64_t getSize(int64_t dim) const {
    return sizes ? sizes.getValues<int64_t>()[dim] : ShapedType::kDynamic;
  }
};
} // namespace

static LogicalResult verifyRank(const ShapeErrors &error, StringRef name,
                                Value operand, int64_t rank) {
  int64_t found = getTensorType(operand).getRank();
  if (found != rank)
    return error("expected `", name, "` to have rank ", rank,
                 ", but found rank ", found);
  return success();
}

static FailureOr<SparseShape> inferSparseShape(const ShapeErrors &error,
                                               Value indices, Value values,
                                               Value shape,
                                               StringRef shapeName) {
  if (failed(verifyRank(error, "indices", indices, 2)) ||
      failed(verifyRank(error, "values", values, 1)) ||
      failed(verifyRank(error, shapeName, shape, 1)))
    return failure();
  int64_t rows = getTensorType(indices).getDimSize(0);
  int64_t columns = getTensorType(indices).getDimSize(1);
  int64_t numValues = getTensorType(values).getDimSize(0);
  int64_t numSizes = getTensorType(shape).getDimSize(0);
  if (!canMatch(rows, numValues))
    return error("expected `values` to have one element per row of `indices`, ",
                 rows, ", but found ", numValues);
  if (!canMatch(columns, numSizes))
    return error("expected `", shapeName,
                 "` to have one element per column of `indices`, ", columns,
                 ", but found ", numSizes);

  SparseShape sparse{sharper(rows, numValues), sharper(columns, numSizes), {}};
  if (sparse.rank == 0)
    return error("expected `", shapeName,
                 "` to have at least 1 element, but found 0");
  if (matchPattern(shape, m_Constant(&sparse.sizes)))
    for (int64_t size : sparse.sizes.getValues<int64_t>())
      if (size < 0)
        return error("expected the sizes in `", shapeName,
                     "` to be at least 0, but found ", size);
  return sparse;
}

//===----------------------------------------------------------------------===//
// SparseBincountOp
//===----------------------------------------------------------------------===//

/// `declaredRank` decides the result's rank where the operands do not. If it is
/// dynamic too, the result is unranked.
static LogicalResult inferBincountShape(std::optional<Location> loc,
                                        SparseBincountOp::Adaptor adaptor,
                                        int64_t declaredRank,
                                        InferredShapes &shapes) {
  ShapeErrors error{loc, SparseBincountOp::getOperationName()};
  FailureOr<SparseShape> sparse =
      inferSparseShape(error, adaptor.getIndices(), adaptor.getValues(),
                       adaptor.getDenseShape(), "dense_shape");
  if (failed(sparse) ||
      failed(verifyRank(error, "weights", adaptor.getWeights(), 1)))
    return failure();
  RankedTensorType weights = getTensorType(adaptor.getWeights());
  int64_t numWeights = weights.getDimSize(0);
  if (numWeights != 0 && !canMatch(numWeights, sparse->numEntries))
    return error("expected `weights` to have 0 elements or one per value, ",
                 sparse->numEntries, ", but found ", numWeights);
  FailureOr<int64_t> size = inferSize(error, "size", adaptor.getSize());
  if (failed(size))
    return failure();

  int64_t rank = sharper(sparse->rank, declaredRank);
  if (ShapedType::isDynamic(rank))
    shapes.emplace_back(weights.getElementType());
  else if (rank == 1)
    shapes.emplace_back(ArrayRef{*size}, weights.getElementType());
  else
    shapes.emplace_back(ArrayRef<int64_t>{sparse->getSize(0), *size},
                        weights.getElementType());
  return success();
}

static auto inferWithDeclaredRank(SparseBincountOp op) {
  return [op](std::optional<Location> loc, ValueRange operands,
              InferredShapes &shapes) mutable {
    return inferBincountShape(loc, {operands, op}, op.getType().getRank(),
                              shapes);
  };
}

void SparseBincountOp::build(OpBuilder &b, OperationState &state, Value indices,
                             Value values, Value denseShape, Value size,
                             Value weights, bool binaryOutput) {
  state.addOperands({indices, values, denseShape, size, weights});
  auto &properties = state.getOrAddProperties<Properties>();
  properties.binary_output = b.getBoolAttr(binaryOutput);
  SmallVector<ShapedTypeComponents> shapes;
  LogicalResult inference = inferReturnTypeComponents(
      b.getContext(), state.location, {state.operands, {}, properties}, shapes);
  addInferredTypes(state, inference, shapes);
}

LogicalResult SparseBincountOp::inferReturnTypeComponents(
    MLIRContext *, std::optional<Location> loc, Adaptor adaptor,
    InferredShapes &shapes) {
  return inferBincountShape(loc, adaptor, ShapedType::kDynamic, shapes);
}

LogicalResult SparseBincountOp::verify() {
  return verifyPublicOp(*this, inferWithDeclaredRank(*this));
}

LogicalResult SparseBincountOp::canonicalize(SparseBincountOp op,
                                             PatternRewriter &rewriter) {
  return sharpenShapes(op, rewriter, inferWithDeclaredRank(op));
}

LogicalResult
SparseBincountOp::reifyResultShapes(OpBuilder &b,
                                    ReifiedRankedShapedTypeDims &shapes) {
  SmallVector<OpFoldResult> &sizes = shapes.emplace_back();
  if (getType().getRank() == 2)
    sizes.push_back(reifySize(b, getResult(), 0, [&] {
      Value zero = arith::ConstantIndexOp::create(b, getLoc(), 0);
      Value rows =
          b.createOrFold<tensor::ExtractOp>(getLoc(), getDenseShape(), zero);
      return b.createOrFold<arith::IndexCastOp>(getLoc(), b.getIndexType(),
                                                rows);
    }));
  sizes.push_back(reifySize(b, getResult(), getType().getRank() - 1,
                            [&] { return getSize(); }));
  return success();
}

//===----------------------------------------------------------------------===//
// SparseSplitOp
//===----------------------------------------------------------------------===//

void SparseSplitOp::build(OpBuilder &b, OperationState &state, Value splitDim,
                          Value indices, Value values, Value shape,
                          int64_t numSplit) {
  state.addOperands({splitDim, indices, values, shape});
  auto &properties = state.getOrAddProperties<Properties>();
  properties.num_split = b.getI64IntegerAttr(numSplit);
  SmallVector<ShapedTypeComponents> shapes;
  LogicalResult inference = inferReturnTypeComponents(
      b.getContext(), state.location, {state.operands, {}, properties}, shapes);
  addInferredTypes(state, inference, shapes);
}

LogicalResult SparseSplitOp::inferReturnTypeComponents(
    MLIRContext *context, std::optional<Location> loc, Adaptor adaptor,
    InferredShapes &shapes) {
  ShapeErrors error{loc, getOperationName()};
  FailureOr<SparseShape> sparse =
      inferSparseShape(error, adaptor.getIndices(), adaptor.getValues(),
                       adaptor.getShape(), "shape");
  if (failed(sparse))
    return failure();
  int64_t numSplit = adaptor.getNumSplitAttr().getInt();
  if (numSplit < 1 || numSplit > kMaxNumSplit)
    return error("expected `num_split` to be in [1, ", kMaxNumSplit,
                 "], but found ", numSplit);
  if (std::optional<int64_t> dim = getConstantIntValue(adaptor.getSplitDim())) {
    if (*dim < 0)
      return error("expected `split_dim` to be at least 0, but found ", *dim);
    if (ShapedType::isStatic(sparse->rank) && *dim >= sparse->rank)
      return error("expected `split_dim` to be below the rank, ", sparse->rank,
                   ", but found ", *dim);
    if (sparse->sizes && numSplit > sparse->getSize(*dim))
      return error("expected `num_split` to be at most the size of the split "
                   "dimension, ",
                   sparse->getSize(*dim), ", but found ", numSplit);
  }

  int64_t count = numSplit == 1 || sparse->numEntries == 0
                      ? sparse->numEntries
                      : ShapedType::kDynamic;
  Type i64 = IntegerType::get(context, 64);
  Type element = getTensorType(adaptor.getValues()).getElementType();
  shapes.append(numSplit, {ArrayRef<int64_t>{count, sparse->rank}, i64});
  shapes.append(numSplit, {ArrayRef{count}, element});
  shapes.append(numSplit, {ArrayRef{sparse->rank}, i64});
  return success();
}

LogicalResult SparseSplitOp::verify() {
  if (failed(verifyPublicOp(*this, inferFromOperands(*this))))
    return failure();
  auto countEntries = [](Value value) {
    return getTensorType(value).getDimSize(0);
  };
  int64_t left = sharper(countEntries(getIndices()), countEntries(getValues()));
  unsigned numSplit = getNumResults() / 3;
  for (unsigned slice : llvm::seq(numSplit)) {
    int64_t rows = countEntries(getResult(slice));
    int64_t values = countEntries(getResult(numSplit + slice));
    if (!canMatch(rows, values))
      return emitOpError() << "expected result #" << numSplit + slice
                           << " to have as many entries as result #" << slice
                           << ", " << rows << ", but found " << values;
    int64_t count = sharper(rows, values);
    if (ShapedType::isDynamic(left) || ShapedType::isDynamic(count))
      continue;
    if (count > left)
      return emitOpError() << "expected result #" << slice
                           << " to have at most " << left
                           << " entries, but found " << count;
    left -= count;
  }
  return success();
}

LogicalResult SparseSplitOp::canonicalize(SparseSplitOp op,
                                          PatternRewriter &rewriter) {
  return sharpenShapes(op, rewriter, inferFromOperands(op));
}

FailureOr<OpFoldResult>
SparseSplitOp::reifyDimOfResult(OpBuilder &b, int resultIndex, int dim) {
  Value result = getResult(resultIndex);
  // How many entries a slice has is known only once the op has run.
  bool countsEntries = dim == 0 && resultIndex < 2 * getNumSplitAttr().getInt();
  if (countsEntries && getTensorType(result).isDynamicDim(0))
    return failure();
  return reifySize(b, result, dim, [&] {
    return b.createOrFold<tensor::DimOp>(getLoc(), getShape(), 0);
  });
}
