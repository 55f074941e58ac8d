//===- SparseRules.cpp - The shapes of the ops on sparse tensors ----------===//

#include "ShapeRules.h"

#include "mlir/Dialect/Utils/StaticValueUtils.h"
#include "mlir/IR/Matchers.h"
#include "mlir/IR/TypeUtilities.h"

using namespace mlir;
using namespace mlir::segops;

static int64_t getLength(Value tensor) {
  return getTensorType(tensor).getDimSize(0);
}

int64_t SparseOperands::getNumEntries() const {
  return sharper(getLength(indices), getLength(values));
}

int64_t SparseOperands::getRank() const {
  return sharper(getTensorType(indices).getDimSize(1), getLength(shape));
}

int64_t SparseOperands::getSize(int64_t dim) const {
  DenseIntElementsAttr sizes;
  return matchPattern(shape, m_Constant(&sizes))
             ? sizes.getValues<int64_t>()[dim]
             : ShapedType::kDynamic;
}

LogicalResult SparseOperands::verify(const ShapeErrors &error,
                                     StringRef shapeName) const {
  if (failed(verifyRank(error, "indices", indices, 2)) ||
      failed(verifyRank(error, "values", values, 1)) ||
      failed(verifyRank(error, shapeName, shape, 1)))
    return failure();
  int64_t rows = getLength(indices);
  int64_t columns = getTensorType(indices).getDimSize(1);
  if (!canMatch(rows, getLength(values)))
    return error("expected `values` to have one element per row of `indices`, ",
                 rows, ", but found ", getLength(values));
  if (!canMatch(columns, getLength(shape)))
    return error("expected `", shapeName,
                 "` to have one element per column of `indices`, ", columns,
                 ", but found ", getLength(shape));
  if (getRank() == 0)
    return error("expected `", shapeName,
                 "` to have at least 1 element, but found 0");
  if (DenseIntElementsAttr sizes; matchPattern(shape, m_Constant(&sizes)))
    for (int64_t size : sizes.getValues<int64_t>())
      if (size < 0)
        return error("expected the sizes in `", shapeName,
                     "` to be at least 0, but found ", size);
  return success();
}

//===----------------------------------------------------------------------===//
// sparse_bincount
//===----------------------------------------------------------------------===//

LogicalResult BincountRule::verifyOperands(const ShapeErrors &error) const {
  if (failed(sparse.verify(error, "dense_shape")) ||
      failed(verifyRank(error, "weights", weights, 1)))
    return failure();
  int64_t numWeights = getLength(weights);
  if (numWeights != 0 && !canMatch(numWeights, sparse.getNumEntries()))
    return error("expected `weights` to have 0 elements or one per value, ",
                 sparse.getNumEntries(), ", but found ", numWeights);
  return verifyNotNegative(error, "size", size);
}

ResultShape BincountRule::describeResult(unsigned) const {
  int64_t rank = sparse.getRank();
  if (!declared.empty())
    rank = sharper(rank, cast<ShapedType>(declared.front()).getRank());
  ResultShape shape = {.elementType = getElementTypeOrSelf(weights),
                       .hasRank = ShapedType::isStatic(rank)};
  if (rank != 1)
    shape.sizes.push_back({.kind = ResultSize::Kind::FirstElement,
                           .source = sparse.shape,
                           .known = sparse.getSize(0)});
  shape.sizes.push_back(valueOf(size));
  return shape;
}

//===----------------------------------------------------------------------===//
// sparse_split
//===----------------------------------------------------------------------===//

LogicalResult SplitRule::verifyOperands(const ShapeErrors &error) const {
  if (failed(sparse.verify(error, "shape")))
    return failure();
  if (numSplit < 1 || numSplit > SparseSplitOp::kMaxNumSplit)
    return error("expected `num_split` to be in [1, ",
                 SparseSplitOp::kMaxNumSplit, "], but found ", numSplit);
  if (failed(verifyNotNegative(error, "split_dim", splitDim)))
    return failure();
  std::optional<int64_t> dim = getConstantIntValue(splitDim);
  if (!dim || ShapedType::isDynamic(sparse.getRank()))
    return success();
  if (*dim >= sparse.getRank())
    return error("expected `split_dim` to be below the rank, ",
                 sparse.getRank(), ", but found ", *dim);
  int64_t extent = sparse.getSize(*dim);
  if (ShapedType::isStatic(extent) && numSplit > extent)
    return error("expected `num_split` to be at most the size of the split "
                 "dimension, ",
                 extent, ", but found ", numSplit);
  return success();
}

ResultShape SplitRule::describeResult(unsigned number) const {
  ResultSize count = {ResultSize::Kind::Data, sparse.values};
  if (numSplit == 1 || sparse.getNumEntries() == 0)
    count.known = sparse.getNumEntries();
  ResultSize rank = dimensionOf(sparse.shape, 0);
  rank.known = sparse.getRank();
  Type i64 = getElementTypeOrSelf(sparse.indices);
  if (number < numSplit)
    return {i64, {count, rank}};
  if (number < 2 * numSplit)
    return {getElementTypeOrSelf(sparse.values), {count}};
  return {i64, {rank}};
}

LogicalResult SplitRule::verifyResults(Operation *op) const {
  int64_t left = sparse.getNumEntries();
  for (int64_t slice : llvm::seq(numSplit)) {
    int64_t rows = getLength(op->getResult(slice));
    int64_t values = getLength(op->getResult(numSplit + slice));
    if (!canMatch(rows, values))
      return op->emitOpError()
             << "expected result #" << numSplit + slice
             << " to have as many entries as result #" << slice << ", " << rows
             << ", but found " << values;
    int64_t count = sharper(rows, values);
    if (ShapedType::isDynamic(left) || ShapedType::isDynamic(count))
      continue;
    if (count > left)
      return op->emitOpError()
             << "expected result #" << slice << " to have at most " << left
             << " entries, but found " << count;
    left -= count;
  }
  return success();
}
