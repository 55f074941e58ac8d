//===- Backward.h - A backward function, as it is built ---------*- C++ -*-===//

#ifndef SEGOPS_LIB_TRANSFORMS_DIFFERENTIATE_BACKWARD_H
#define SEGOPS_LIB_TRANSFORMS_DIFFERENTIATE_BACKWARD_H

#include "Reductions.h"

#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/IR/IRMapping.h"

namespace mlir::segops {

/// Whether `type` holds floats or complex numbers.
bool canHaveGradient(Type type);

/// The operands of `op`, and what its regions use from outside.
SetVector<Value> getInputs(Operation *op);

/// If an input of `op` is `active`, so are the results that can have a
/// gradient.
void propagateActivity(Operation *op, DenseSet<Value> &active);

/// What the rules see. Each takes values of the forward function, and emits
/// into the backward one.
class Backward {
public:
  /// `backward` starts with the arguments and the results of `forward`. If
  /// `saves`, both may get more of those results. What is needed of a variable
  /// they get in any case.
  Backward(func::FuncOp forward, func::FuncOp backward,
           ArrayRef<unsigned> arguments, bool saves);

  /// Whether `value` depends on an argument that gets a gradient.
  bool isActive(Value value) const { return active.contains(value); }

  /// `value` in the backward function: passed in, or else computed again.
  Value getPrimal(Value value);
  /// The sizes of `tensor`, which seldom needs to be computed for them.
  SmallVector<Index> getSizes(Value tensor);
  Index getSize(Value tensor, int64_t dim);

  /// The gradient so far, or null. That of a half is `f32`.
  Value getGradient(Value tensor) const { return gradients.lookup(tensor); }
  /// The same, but zeros in place of null.
  Value getGradientOrZeros(Value tensor);
  Value emitZeroGradient(Value tensor);
  /// Adds what `emit` gives to the gradient of `tensor`, if that is active.
  void addGradient(Value tensor, function_ref<Value()> emit);

  /// A table's gradient has only the rows that were read, each as often as it
  /// was: a vector of their numbers, and a tensor with a row for each.
  struct Rows {
    Values numbers, gradients;
  };
  DenseMap<Value, Rows> rowGradients;

  Emitter e;

private:
  /// A dimension of a tensor that cannot be looked through; or an `index`.
  struct Size {
    OpFoldResult source;
    int64_t dim = 0;
  };
  Size findSize(Value tensor, int64_t dim);
  Value save(Value value, DictionaryAttr attributes);
  Value trySave(Value value);

  func::FuncOp forward, backward;
  bool saves;
  DenseSet<Value> active;
  IRMapping primals;
  DenseMap<Value, Value> gradients;
};

} // namespace mlir::segops

#endif // SEGOPS_LIB_TRANSFORMS_DIFFERENTIATE_BACKWARD_H
