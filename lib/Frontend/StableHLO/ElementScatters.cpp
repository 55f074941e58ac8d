//===- ElementScatters.cpp - Finding the rows in torch-mlir's scatters ----===//
//
// For `scatter_add` and `scatter_reduce`, torch-mlir writes
//
//   for each n below the size of `index`:
//     point = the place of element n in `index`
//     columns[d][n] = index[point] if d is the scatter's dim, else point[d]
//     updates[n] = source[point]
//   coordinates = the columns, side by side
//
//===----------------------------------------------------------------------===//

#include "Scatter.h"

#include "mlir/IR/TypeUtilities.h"

using namespace mlir;
using namespace mlir::segops;
using namespace mlir::segops::stablehlo;

/// Each column of `matrix`, if each was inserted whole.
static std::optional<Values> findColumns(Emitter &e, Value matrix) {
  int64_t count = getTensorType(matrix).getDimSize(1);
  Values columns;
  for (int64_t column = count - 1; column >= 0; --column) {
    auto insert = matrix.getDefiningOp<tensor::InsertSliceOp>();
    if (!insert || insert.getSourceType().getRank() != 2 ||
        !insert.hasUnitStride() ||
        insert.getStaticOffsets() != ArrayRef<int64_t>{0, column} ||
        insert.getStaticSizes()[1] != 1 ||
        !isSameSize(e.dim(insert.getSource(), 0), e.dim(matrix, 0)))
      return std::nullopt;
    columns.insert(columns.begin(), insert.getSource());
    matrix = insert.getDest();
  }
  return columns;
}

/// What `op` yields for `result`, if that is its own and has an element for
/// each iteration of its one loop.
static Value findYielded(linalg::GenericOp op, Value result) {
  if (result.getDefiningOp() != op || op.getNumLoops() != 1)
    return nullptr;
  unsigned number = cast<OpResult>(result).getResultNumber();
  AffineMap map = op.getIndexingMapMatchingResult(op->getResult(number));
  return isa<AffineDimExpr>(map.getResult(0))
             ? op.getBody()->getTerminator()->getOperand(number)
             : nullptr;
}

/// Whether `point` is the place of the loop's index in a tensor of `sizes`.
static bool isPlace(Emitter &e, ValueRange point, ArrayRef<Index> sizes) {
  Value quotient;
  for (auto [at, size] : llvm::zip_equal(point, sizes)) {
    auto remainder = at.getDefiningOp<arith::RemSIOp>();
    if (!remainder || !isSameSize({&e, remainder.getRhs()}, size))
      return false;
    if (quotient) {
      auto division = quotient.getDefiningOp<arith::DivSIOp>();
      if (!division || division->getOperands() != remainder->getOperands())
        return false;
    }
    quotient = remainder.getLhs();
  }
  return quotient.getDefiningOp<linalg::IndexOp>();
}

/// Whether each element that `op` computes depends on loop `dim` alone.
static bool variesOnlyAlong(linalg::GenericOp op, int64_t dim) {
  if (op.getNumResults() != 1 ||
      !op.getIndexingMapsArray().back().isIdentity() ||
      op.payloadUsesValueFromOperand(op.getDpsInitOperand(0)))
    return false;
  WalkResult others = op.walk([&](linalg::IndexOp index) {
    return static_cast<int64_t>(index.getDim()) == dim || index->use_empty()
               ? WalkResult::advance()
               : WalkResult::interrupt();
  });
  return !others.wasInterrupted() &&
         llvm::all_of(op.getDpsInputOperands(), [&](OpOperand *input) {
           AffineMap map = op.getMatchingIndexingMap(input);
           return llvm::all_of(
               getOtherDims({dim}, op.getNumLoops()),
               [&](int64_t other) { return !map.isFunctionOfDim(other); });
         });
}

static Value emitIds(Emitter &e, linalg::GenericOp broadcast, int64_t dim) {
  Value index = broadcast.getResult(0);
  Value blank = emitEmpty(e, getElementTypeOrSelf(index), e.dim(index, dim));
  return emitGenerate(e, blank, [&](ArrayRef<Index> at) {
    Values point(getRank(index), e.index(0));
    point[dim] = at[0];
    return inlineIteration(e, broadcast, point, [&](OpOperand &input) {
      Value array = input.get();
      return isa<TensorType>(array.getType())
                 ? e.load(array, emitOperandIndices(e, broadcast, input, point))
                 : array;
    })[0];
  });
}

std::optional<SliceScatter> stablehlo::findSlices(Emitter &e, Value updates,
                                                  Value coordinates) {
  std::optional<Values> columns = findColumns(e, coordinates);
  auto loop = columns && !columns->empty()
                  ? columns->front().getDefiningOp<linalg::GenericOp>()
                  : nullptr;
  if (!loop)
    return std::nullopt;
  auto findRead = [&](Value result) {
    Value yielded = findYielded(loop, result);
    return yielded ? yielded.getDefiningOp<tensor::ExtractOp>() : nullptr;
  };
  int64_t dim = llvm::find_if(*columns, findRead) - columns->begin();
  if (dim == std::ssize(*columns))
    return std::nullopt;
  tensor::ExtractOp read = findRead((*columns)[dim]);
  ValueRange point = read.getIndices();
  auto broadcast = read.getTensor().getDefiningOp<linalg::GenericOp>();
  if (point.size() != columns->size() || !broadcast ||
      loop->isAncestor(broadcast) || !variesOnlyAlong(broadcast, dim))
    return std::nullopt;
  SmallVector<Index> sizes = e.dims(read.getTensor());
  for (int64_t other : getOtherDims({dim}, std::ssize(sizes))) {
    Value yielded = findYielded(loop, (*columns)[other]);
    auto cast = yielded ? yielded.getDefiningOp<arith::IndexCastOp>() : nullptr;
    if (!cast || cast.getIn() != point[other])
      return std::nullopt;
  }
  if (!isPlace(e, point, sizes))
    return std::nullopt;

  require(e.dim(updates, 0) == e.product(sizes),
          "a scatter must have an update for each element of its index");
  Value ids = emitIds(e, broadcast, dim);
  tensor::ExtractOp source = findRead(updates);
  if (!source || source.getIndices() != point ||
      !source.getTensor().getParentRegion()->isProperAncestor(
          &loop.getRegion()))
    return SliceScatter{emitReshape(e, updates, sizes), ids, dim};
  // The source may be larger than the index.
  Value whole = source.getTensor();
  if (llvm::all_of_zip(e.dims(whole), sizes, isSameSize))
    return SliceScatter{whole, ids, dim};
  SmallVector<Index> zeros(sizes.size(), e.index(0)),
      ones(sizes.size(), e.index(1));
  return SliceScatter{emitSlice(e, whole, zeros, sizes, ones), ids, dim};
}
