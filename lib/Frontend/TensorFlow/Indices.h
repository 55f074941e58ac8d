//===- Indices.h - Tensors of positions and coordinates ---------*- C++ -*-===//
//
// All of these tensors hold `i64`. Positions count in row-major order.
//
//===----------------------------------------------------------------------===//

#ifndef SEGOPS_LIB_FRONTEND_TENSORFLOW_INDICES_H
#define SEGOPS_LIB_FRONTEND_TENSORFLOW_INDICES_H

#include "Importer.h"

namespace mlir::segops::tensorflow {

/// A tensor of `sizes`, from the indices of each element.
Value emitIndices(Emitter &e, ArrayRef<Index> sizes,
                  function_ref<Index(ArrayRef<Index>)> element);

/// The position of each element of a tensor of `sizes`.
Value emitIota(Emitter &e, ArrayRef<Index> sizes);

GroupOp emitGroup(Emitter &e, Value ids, Index count);

/// The positions of the elements that are not zero.
Value emitNonzero(Emitter &e, Value tensor);

/// A vector of `length` with `values[i]` at `positions[i]`, and -1 elsewhere.
/// Positions that are out of range are dropped.
Value emitPlaced(Emitter &e, Value values, Value positions, Index length);

/// The coordinates of `positions` in a tensor of `sizes`.
Value emitCoordinates(Emitter &e, Value positions, ArrayRef<Index> sizes);

/// The inverse, for coordinates along the last dimension of `coordinates`,
/// which it checks.
Value emitPositions(const Node &node, Value coordinates, ArrayRef<Index> sizes);

/// The row of each of `count` items, where row `r` begins at item `starts[r]`.
Value emitRowIds(Emitter &e, Value starts, Index count);

/// Checks that `holds` for each position and element of a vector of integers.
void requireOfEach(const Node &node, Value vector, StringRef problem,
                   function_ref<Bool(Index position, Index element)> holds);

} // namespace mlir::segops::tensorflow

#endif // SEGOPS_LIB_FRONTEND_TENSORFLOW_INDICES_H
