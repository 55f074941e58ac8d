//===- Columns.h - Places in a row that has a shape -------------*- C++ -*-===//

#ifndef SEGOPS_LIB_BUILDER_COLUMNS_H
#define SEGOPS_LIB_BUILDER_COLUMNS_H

#include "Emitter.h"

namespace mlir::segops {

/// A place in a row, as the index of its column.
struct Column : Index {
  Column(Index flat = {}, ArrayRef<Index> indices = {})
      : Index(flat), indices(indices) {}

  /// Its index in each dimension of `shape`.
  SmallVector<Index> getIndices(ArrayRef<Index> shape) const;

  /// Those indices, if loops over the row's shape have given them.
  SmallVector<Index> indices;
};

/// The row-major position of `indices` in `shape`, whose first size is not
/// read.
Index emitLinearIndex(Emitter &e, ArrayRef<Index> indices,
                      ArrayRef<Index> shape);

/// The inverse of that.
SmallVector<Index> emitIndicesAt(Index position, ArrayRef<Index> shape);

} // namespace mlir::segops

#endif // SEGOPS_LIB_BUILDER_COLUMNS_H
