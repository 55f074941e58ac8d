//===- Tensors.h - Making and reshaping tensors -----------------*- C++ -*-===//

#ifndef SEGOPS_LIB_BUILDER_TENSORS_H
#define SEGOPS_LIB_BUILDER_TENSORS_H

#include "Emitter.h"

#include "mlir/Dialect/Tensor/IR/Tensor.h"

namespace mlir::segops {

inline int64_t getRank(Value array) {
  return cast<ShapedType>(array.getType()).getRank();
}

Value emitEmpty(Emitter &e, Type element, ArrayRef<Index> sizes);

/// A constant vector of `index`.
Value emitIndexVector(Emitter &e, ArrayRef<int64_t> elements);

/// `tensor` with the static sizes of `shape`, which it must have at run time.
Value emitCast(Emitter &e, Value tensor, ArrayRef<int64_t> shape);

/// `tensor` with its bits read as elements of type `element`.
Value emitBitcast(Emitter &e, Value tensor, Type element);

/// `tensor` with signless elements, if they are unsigned.
Value emitSignless(Emitter &e, Value tensor);

/// `count` rows of `tensor` from row `first`.
Value emitRows(Emitter &e, Value tensor, Index first, Index count);

/// `tensor` as a vector, in row-major order.
Value emitFlatten(Emitter &e, Value tensor);

/// `vector` with the shape `sizes`, whose product must be its length.
Value emitUnflatten(Emitter &e, Value vector, ArrayRef<Index> sizes);

/// `tensor` as a matrix whose rows are numbered by its first `rowRank`
/// dimensions.
Value emitToMatrix(Emitter &e, Value tensor, int64_t rowRank);

/// `matrix` with each of its rows in the shape `rowSizes`.
Value emitFromMatrix(Emitter &e, Value matrix, ArrayRef<Index> rowSizes);

/// The inverse of `emitToMatrix`, for a tensor of `sizes`.
Value emitFromMatrix(Emitter &e, Value matrix, ArrayRef<Index> sizes,
                     int64_t rowRank);

/// What `tensor`, which may be null, is a cast of; or else itself.
Value skipCasts(Value tensor);

/// A cast, a collapse or an expansion.
bool isReshape(Operation *op);

/// What `tensor` is a reshape of, or else itself.
Value skipReshapes(Value tensor);

} // namespace mlir::segops

#endif // SEGOPS_LIB_BUILDER_TENSORS_H
