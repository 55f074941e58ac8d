//===- Indices.cpp - Tensors of positions and coordinates -----------------===//

#include "Indices.h"

#include "Builder/Numbers.h"

#include "mlir/IR/TypeUtilities.h"

using namespace mlir;
using namespace mlir::segops;

Value tensorflow::emitIndices(Emitter &e, ArrayRef<Index> sizes,
                              function_ref<Index(ArrayRef<Index>)> element) {
  return emitGenerate(e, emitEmpty(e, e.getI64Type(), sizes),
                      [&](ArrayRef<Index> at) {
                        return e.integer(e.getI64Type(), element(at));
                      });
}

Value tensorflow::emitIota(Emitter &e, ArrayRef<Index> sizes) {
  return emitIndices(e, sizes, [&](ArrayRef<Index> at) {
    Index position = e.index(0);
    for (auto [coordinate, size] : llvm::zip_equal(at, sizes))
      position = position * size + coordinate;
    return position;
  });
}

GroupOp tensorflow::emitGroup(Emitter &e, Value ids, Index count) {
  auto vector = RankedTensorType::get({ShapedType::kDynamic}, e.getI64Type());
  return GroupOp::create(e, vector, vector, ids, count);
}

Value tensorflow::emitNonzero(Emitter &e, Value tensor) {
  Type i8 = e.getI8Type();
  Value ids = emitElementwise(
      e, withOwnLoops(tensor), i8, e.dims(tensor),
      [&](ValueRange x, ArrayRef<Index>) {
        Bool isSet = {&e, emitConversion(e, x[0], getElementTypeOrSelf(tensor),
                                         e.getI1Type())};
        return emitSelect(isSet, e.constant(i8, 0), e.constant(i8, -1));
      });
  return emitGroup(e, ids, e.index(1)).getOrder();
}

Value tensorflow::emitPlaced(Emitter &e, Value values, Value positions,
                             Index length) {
  auto placed = ScatterUpdateOp::create(
      e, emitFilled(e, e.constant(e.getI64Type(), -1), length), positions,
      values);
  placed.setMode(IndexMode::Drop);
  return placed;
}

Value tensorflow::emitCoordinates(Emitter &e, Value positions,
                                  ArrayRef<Index> sizes) {
  return emitIndices(
      e, {e.dim(positions, 0), e.index(std::ssize(sizes))},
      [&](ArrayRef<Index> at) {
        Index rest = e.loadIndex(positions, {at[0]}), found = rest;
        for (int64_t dim = std::ssize(sizes) - 1; dim > 0; --dim) {
          found = e.select(at[1] == dim, rest % sizes[dim].max(1), found);
          rest = rest / sizes[dim].max(1);
        }
        return e.select(at[1] == 0, rest, found);
      });
}

Value tensorflow::emitPositions(const Node &node, Value coordinates,
                                ArrayRef<Index> sizes) {
  Emitter &e = node.e;
  SmallVector<Index> batch = e.dims(coordinates);
  batch.pop_back();
  return emitIndices(e, batch, [&](ArrayRef<Index> at) {
    Index position = e.index(0);
    for (auto [dim, size] : llvm::enumerate(sizes)) {
      Values indices = getValues(at);
      indices.push_back(e.index(static_cast<int64_t>(dim)));
      Index coordinate = e.loadIndex(coordinates, indices);
      node.require((coordinate >= 0) & (coordinate < size),
                   "an index is outside the shape");
      position = position * size + coordinate;
    }
    return position;
  });
}

Value tensorflow::emitRowIds(Emitter &e, Value starts, Index count) {
  Index numStarts = e.dim(starts, 0);
  return emitIndices(e, count, [&](ArrayRef<Index> at) {
    auto isLater = [&](Index row) {
      return e.loadIndex(starts, {row}) > at[0];
    };
    return emitBinarySearch(e, e.index(0), numStarts, isLater) - 1;
  });
}

void tensorflow::requireOfEach(const Node &node, Value vector,
                               StringRef problem,
                               function_ref<Bool(Index, Index)> holds) {
  Emitter &e = node.e;
  emitForEach(e, vector, [&](ValueRange element) {
    Index position = e.index(linalg::IndexOp::create(e, 0));
    node.require(holds(position, e.index(element[0])), problem);
  });
}
