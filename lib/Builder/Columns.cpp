//===- Columns.cpp - Places in a row that has a shape ---------------------===//

#include "Columns.h"

using namespace mlir;
using namespace mlir::segops;

SmallVector<Index> Column::getIndices(ArrayRef<Index> shape) const {
  return indices.empty() ? emitIndicesAt(*this, shape) : indices;
}

Index segops::emitLinearIndex(Emitter &e, ArrayRef<Index> indices,
                              ArrayRef<Index> shape) {
  if (indices.empty())
    return e.index(0);
  Index position = e.index(indices.front().value);
  for (auto [index, size] : llvm::drop_begin(llvm::zip_equal(indices, shape)))
    position = position * size + index;
  return position;
}

SmallVector<Index> segops::emitIndicesAt(Index position,
                                         ArrayRef<Index> shape) {
  SmallVector<Index> indices(shape.size(), position);
  for (size_t dim = shape.size(); dim > 1; --dim) {
    // Where a size is 0 there is no element, but this may still run.
    Index size = shape[dim - 1].max(1);
    indices[dim - 1] = position % size;
    indices.front() = position = position / size;
  }
  return indices;
}
