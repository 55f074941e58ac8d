//===- Loops.h - Pointwise loops and reductions over tensors ----*- C++ -*-===//

#ifndef SEGOPS_LIB_FRONTEND_LOOPS_H
#define SEGOPS_LIB_FRONTEND_LOOPS_H

#include "Support/Emitter.h"

namespace mlir::segops {

/// A tensor, and the element of it that each point of some loops reads.
struct Read {
  Value tensor;
  AffineMap map;
};

/// Whether it may be a shape, whose elements had better stay known.
bool isShapeLike(Type element, ArrayRef<Index> sizes);

/// Returns null if `body` does.
Value emitPointwise(
    Emitter &e, ArrayRef<Read> reads, Type element, ArrayRef<Index> sizes,
    function_ref<Value(ValueRange elements, ArrayRef<Index> point)> body);

Value emitFilled(Emitter &e, Value scalar, Type element, ArrayRef<Index> sizes);
Value emitConvertedTensor(Emitter &e, Value tensor, Type element);

/// Dimension `i` of the result is dimension `order[i]` of `tensor`.
Value emitTranspose(Emitter &e, Value tensor, ArrayRef<int64_t> order);

/// A `linalg.generic` that folds `reads` into `inits`, which have the loops in
/// `kept`. `combine` gets the elements of both, in that order.
FailureOr<Values>
emitReduction(Emitter &e, ArrayRef<Read> reads, ArrayRef<Value> inits,
              ArrayRef<int64_t> kept,
              function_ref<FailureOr<Values>(ValueRange)> combine);

/// The sums of the products of two factors. The first loops are the result's.
Value emitContraction(Emitter &e, ArrayRef<Read> factors, Type element,
                      ArrayRef<Index> sizes);

} // namespace mlir::segops

#endif // SEGOPS_LIB_FRONTEND_LOOPS_H
