//===- Generics.h - Loops over whole tensors --------------------*- C++ -*-===//

#ifndef SEGOPS_LIB_BUILDER_GENERICS_H
#define SEGOPS_LIB_BUILDER_GENERICS_H

#include "Scalar.h"
#include "Tensors.h"

#include "mlir/Dialect/Linalg/IR/Linalg.h"

namespace mlir::segops {

/// A tensor, and the element of it that each point of some loops reaches.
struct Indexed {
  Value tensor;
  AffineMap map;
};

/// `tensor`, with a loop for each of its dimensions.
Indexed withOwnLoops(Value tensor);

/// A `linalg.generic` in the making. Its operands may be added while its body
/// is built, and the loops that its first destination lacks are reductions.
class GenericBuilder {
public:
  explicit GenericBuilder(Emitter &e);

  /// Each adds an operand, and returns the body's element of it.
  Value read(const Indexed &input);
  Value update(const Indexed &dest);

  /// Runs `emit` with the emitter at the end of the body.
  void emitInBody(function_ref<void()> emit);
  /// Likewise, with the index of each of `numLoops` loops.
  void emitInBody(size_t numLoops, function_ref<void(ArrayRef<Index>)> emit);
  Block *getBody() { return &body.front(); }

  /// Makes the op where the emitter is, and returns its results.
  Values finish(ValueRange yielded);

private:
  Emitter &e;
  Region body;
  SmallVector<Indexed> inputs, dests;
};

using PointFn = function_ref<Value(ValueRange elements, ArrayRef<Index> point)>;

/// A tensor of `element`, with what `body` makes of each point's elements,
/// which are signless. Returns null if `body` does.
Value emitPointwise(Emitter &e, ArrayRef<Indexed> reads, Type element,
                    ArrayRef<Index> sizes, PointFn body);

/// Sets each element of `dest` from its indices.
Value emitGenerate(Emitter &e, Value dest,
                   function_ref<Value(ArrayRef<Index>)> element);

/// A tensor of what `formula` returns. Each input's shape starts the longest
/// one's. `f16` and `bf16` are read as `f32`.
Value emitMap(Emitter &e, ArrayRef<Value> inputs,
              function_ref<Value(ArrayRef<Scalar>)> formula);

/// `tensor` with elements of type `element`.
Value emitWithElements(Emitter &e, Value tensor, Type element);

/// Dimension `i` of the result is dimension `order[i]` of `tensor`.
Value emitTranspose(Emitter &e, Value tensor, ArrayRef<int64_t> order);

/// A tensor of `element` in which each has the bits of `scalar`.
Value emitFilled(Emitter &e, Value scalar, Type element, ArrayRef<Index> sizes);
inline Value emitFilled(Emitter &e, Value scalar, ArrayRef<Index> sizes) {
  return emitFilled(e, scalar, scalar.getType(), sizes);
}

/// Folds `reads` into `inits`, which have the loops in `kept`. `combine` gets
/// the signless elements of both, in that order.
FailureOr<Values>
emitReduction(Emitter &e, ArrayRef<Indexed> reads, ArrayRef<Value> inits,
              ArrayRef<int64_t> kept,
              function_ref<FailureOr<Values>(ValueRange)> combine);

/// Only visits the elements of equally long vectors, for the sake of the checks
/// in `body`.
Operation *emitForEach(Emitter &e, ArrayRef<Value> vectors,
                       function_ref<void(ValueRange elements)> body);

/// What `op` yields in the iteration `point`. `read` gives the element of each
/// operand that the body uses.
Values inlineIteration(Emitter &e, linalg::LinalgOp op, ArrayRef<Value> point,
                       function_ref<Value(OpOperand &)> read);

/// The indices at which that iteration reaches `operand`.
Values emitOperandIndices(Emitter &e, linalg::LinalgOp op, OpOperand &operand,
                          ArrayRef<Value> point);

/// The op that combines each iteration's term with what `result` is so far, if
/// nothing else uses that. Otherwise null.
Operation *findCombiner(linalg::LinalgOp op, unsigned result = 0);

} // namespace mlir::segops

#endif // SEGOPS_LIB_BUILDER_GENERICS_H
