//===- Elementwise.h - Arithmetic on imported tensors -----------*- C++ -*-===//

#ifndef SEGOPS_LIB_FRONTEND_COMMON_ELEMENTWISE_H
#define SEGOPS_LIB_FRONTEND_COMMON_ELEMENTWISE_H

#include "Builder/Generics.h"

namespace mlir::segops {

/// Whether it may be a shape, whose elements had better stay known.
bool isShapeLike(Type element, ArrayRef<Index> sizes);

/// `emitPointwise`; but what may be a shape gets no loop, so that a size which
/// is computed from others folds.
Value emitElementwise(Emitter &e, ArrayRef<Indexed> reads, Type element,
                      ArrayRef<Index> sizes, PointFn body);

/// Converts each element as `emitConversion` does.
Value emitConvertedTensor(Emitter &e, Value tensor, Type element);

/// The sums of the products of two factors. The first loops are the result's.
Value emitContraction(Emitter &e, ArrayRef<Indexed> factors, Type element,
                      ArrayRef<Index> sizes);

} // namespace mlir::segops

#endif // SEGOPS_LIB_FRONTEND_COMMON_ELEMENTWISE_H
