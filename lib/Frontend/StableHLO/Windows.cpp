//===- Windows.cpp - Any gather or scatter, as one of rows ----------------===//

#include "Windows.h"

#include "Builder/Tensors.h"

#include "mlir/Dialect/Utils/IndexingUtils.h"
#include "mlir/IR/TypeUtilities.h"

using namespace mlir;
using namespace mlir::segops;
using namespace mlir::segops::stablehlo;

static std::optional<SmallVector<Dims>> readFields(Node &node,
                                                   Windows::Kind kind) {
  if (kind == Windows::Kind::Gather)
    return parseFields(getText(node, "dimension_numbers"), "gather",
                       {"offset_dims", "collapsed_slice_dims",
                        "operand_batching_dims", "start_indices_batching_dims",
                        "start_index_map", "index_vector_dim"});
  return parseFields(getText(node, "scatter_dimension_numbers"), "scatter",
                     {"update_window_dims", "inserted_window_dims",
                      "input_batching_dims", "scatter_indices_batching_dims",
                      "scatter_dims_to_operand_dims", "index_vector_dim"});
}

/// Where `dim` is in `dims`, or their number.
static size_t findPlace(ArrayRef<int64_t> dims, int64_t dim) {
  return llvm::find(dims, dim) - dims.begin();
}

FailureOr<Windows> Windows::read(Node &node, Kind kind, Value operand,
                                 Value indices, int64_t rankOfItems) {
  std::optional<SmallVector<Dims>> fields = readFields(node, kind);
  if (!fields || fields->back().size() > 1)
    return node.refuse() << "its dimension numbers cannot be read";
  // These are promises, and the results do not depend on them.
  node.getAttribute("indices_are_sorted");
  if (kind == Kind::Scatter)
    node.getAttribute("unique_indices");
  ArrayRef<Dims> lists = *fields;
  return create(node, kind, operand, indices, rankOfItems,
                {lists[0], lists[1], lists[2], lists[3], lists[4],
                 lists[5].empty() ? 0 : lists[5][0]});
}

FailureOr<Windows> Windows::create(Node &node, Kind kind, Value operand,
                                   Value indices, int64_t rankOfItems,
                                   const Numbers &numbers) {
  Emitter &e = node.e;
  RankedTensorType type = getTensorType(indices);
  if (!type.getElementType().isInteger() || type.getElementType().isInteger(1))
    return node.refuse() << "its indices must be integers";

  Windows windows(e, kind, indices);
  int64_t rank = getRank(operand);
  ArrayRef<int64_t> collapsed = numbers.collapsed;
  windows.rankOfItems = rankOfItems;
  windows.windowedInItems = numbers.windowedInItems;
  windows.batch = numbers.batch;
  windows.batchInIndices = numbers.batchInIndices;
  windows.started = numbers.started;
  int64_t vectorDim = windows.vectorDim = numbers.vectorDim;
  windows.indexDims = getOtherDims({vectorDim}, type.getRank());
  windows.windowed = getOtherDims({collapsed, windows.batch}, rank);
  windows.operandSizes = e.dims(operand);
  if (!areDistinctDims({collapsed, windows.batch}, rank) ||
      !areDistinctDims({windows.started, windows.batch}, rank) ||
      !areDistinctDims({windows.batchInIndices}, type.getRank()) ||
      !areDistinctDims({windows.batchInIndices, vectorDim},
                       type.getRank() + 1) ||
      !areDistinctDims({windows.windowedInItems}, rankOfItems) ||
      !llvm::is_sorted(windows.windowedInItems) ||
      windows.batch.size() != windows.batchInIndices.size() ||
      windows.windowed.size() != windows.windowedInItems.size() ||
      std::ssize(windows.indexDims) + std::ssize(windows.windowed) !=
          rankOfItems)
    return node.refuse() << "its dimension numbers do not fit its operands";

  Index length =
      vectorDim < type.getRank() ? e.dim(indices, vectorDim) : e.index(1);
  Bool fits = length == std::ssize(windows.started);
  for (auto [own, other] :
       llvm::zip_equal(windows.batch, windows.batchInIndices))
    fits = fits & (windows.operandSizes[own] == e.dim(indices, other));
  if (failed(node.check(fits, "its indices have the wrong shape")))
    return failure();
  return windows;
}

SmallVector<Index> Windows::getWindowSizes(Value items) const {
  SmallVector<Index> sizes(operandSizes.size(), e.index(1));
  for (auto [dim, inItems] : llvm::zip_equal(windowed, windowedInItems))
    sizes[dim] = e.dim(items, inItems);
  return sizes;
}

Bool Windows::fits(ArrayRef<Index> sizes) const {
  Bool all = e.boolean(true);
  for (auto [dim, size] : llvm::enumerate(sizes)) {
    Index most = operandSizes[dim];
    all =
        all & size.isBelow(
                  (llvm::is_contained(windowed, dim) ? most : most.min(1)) + 1);
  }
  return all;
}

void Windows::setWindowSizes(ArrayRef<Index> sizes) {
  windowSizes.assign(sizes.begin(), sizes.end());
  // A gather moves a whole window back to 0, wherever it starts.
  row = llvm::filter_to_vector(windowed, [&](int64_t dim) {
    return (sizes[dim] == operandSizes[dim]).getConstant() == true &&
           (kind == Kind::Gather || !llvm::is_contained(started, dim));
  });
  keyed = getOtherDims({row}, std::ssize(sizes));
}

bool Windows::isPartial(int64_t dim) const {
  return llvm::is_contained(windowed, dim) && !llvm::is_contained(row, dim);
}

SmallVector<Index> Windows::getSizes(ArrayRef<int64_t> dims) const {
  return llvm::map_to_vector(dims,
                             [&](int64_t dim) { return operandSizes[dim]; });
}

Index Windows::getNumRows() const { return e.product(getSizes(keyed)); }

Indexed Windows::readCoordinate(int64_t coordinate, size_t numLoops) const {
  auto at = llvm::map_to_vector(llvm::seq(getRank(indices)), [&](int64_t dim) {
    return dim == vectorDim ? e.getAffineConstantExpr(coordinate)
                            : e.getAffineDimExpr(findPlace(indexDims, dim));
  });
  return {indices, AffineMap::get(numLoops, 0, at, e.getContext())};
}

LogicalResult Windows::emitRangeChecks(Node &node) const {
  for (int64_t dim : windowed)
    if (failed(node.check(windowSizes[dim] <= operandSizes[dim],
                          "its updates are larger than its operand")))
      return failure();
  auto sizes = llvm::map_to_vector(
      indexDims, [&](int64_t dim) { return e.dim(indices, dim); });
  // A gather of empty rows checks one coordinate. Unlike a `cf.assert`, its
  // error names the index, and reaches a host's handler.
  for (auto [number, dim] : llvm::enumerate(started)) {
    Value along = emitPointwise(
        e, readCoordinate(static_cast<int64_t>(number), sizes.size()),
        getElementTypeOrSelf(indices), sizes,
        [](ValueRange x, ArrayRef<Index>) { return x[0]; });
    Index count = operandSizes[dim] - windowSizes[dim] + 1;
    GatherOp::create(e, emitEmpty(e, e.getI1Type(), {count, e.index(0)}),
                     along);
  }
  return success();
}

Value Windows::emitKeys() const {
  auto sizes = llvm::map_to_vector(
      indexDims, [&](int64_t dim) { return e.dim(indices, dim); });
  Dims partial = llvm::filter_to_vector(
      keyed, [&](int64_t dim) { return isPartial(dim); });
  for (int64_t dim : partial)
    sizes.push_back(windowSizes[dim]);
  auto reads = llvm::map_to_vector(
      llvm::seq(std::ssize(started)), [&](int64_t coordinate) {
        return readCoordinate(coordinate, sizes.size());
      });
  bool isNarrow = getNumRows().getConstant().value_or(INT64_MAX) <= INT32_MAX;
  Type type = e.getIntegerType(isNarrow ? 32 : 64);

  return emitElementwise(
      e, reads, type, sizes, [&](ValueRange starts, ArrayRef<Index> point) {
        Index key = e.index(0);
        Bool isInside = e.boolean(true);
        for (int64_t dim : keyed) {
          Index at = e.index(0);
          if (size_t n = findPlace(started, dim); n < started.size())
            at = emitStart(e, starts[n], getElementTypeOrSelf(indices));
          if (kind == Kind::Gather)
            at = at.clamp(0, operandSizes[dim] - windowSizes[dim]);
          if (size_t n = findPlace(batch, dim); n < batch.size())
            at = point[findPlace(indexDims, batchInIndices[n])];
          if (size_t n = findPlace(partial, dim); n < partial.size())
            at = at + point[indexDims.size() + n];
          if (kind == Kind::Scatter)
            isInside = isInside & at.isBelow(operandSizes[dim]);
          key = key * operandSizes[dim] + at;
        }
        return e.integer(type, e.select(isInside, key, -1));
      });
}

Value Windows::toRows(Value tensor) const {
  Dims order = keyed;
  order.append(row);
  tensor = emitTranspose(e, tensor, order);
  SmallVector<Index> sizes = getSizes(row);
  sizes.insert(sizes.begin(), getNumRows());
  return keyed.size() == 1 ? tensor : emitReshape(e, tensor, sizes);
}

Value Windows::fromRows(Value rows) const {
  Dims order = keyed;
  order.append(row);
  if (keyed.size() != 1)
    rows = emitReshape(e, rows, getSizes(order));
  return emitTranspose(e, rows, invertPermutationVector(order));
}

Dims Windows::getOrderOfItems() const {
  Dims order = getOtherDims({windowedInItems}, rankOfItems);
  for (bool isKey : {true, false})
    for (auto [dim, inItems] : llvm::zip_equal(windowed, windowedInItems))
      if (isPartial(dim) == isKey)
        order.push_back(inItems);
  return order;
}
