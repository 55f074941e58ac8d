//===- Scalar.h - Formulas on elements --------------------------*- C++ -*-===//

#ifndef SEGOPS_LIB_BUILDER_SCALAR_H
#define SEGOPS_LIB_BUILDER_SCALAR_H

#include "Emitter.h"

namespace mlir::segops {

/// The right-hand side of arithmetic on a `Scalar`: another one, or a number.
struct Scalar;
struct ScalarOperand {
  ScalarOperand(Scalar scalar);
  ScalarOperand(double number) : number(number) {}
  /// Converted to the type of `other`.
  Scalar getLike(Scalar other) const;

private:
  Value value;
  double number = 0;
};

/// A float or a complex number, whose operators emit ops. An integer must be
/// converted with `as` first.
struct Scalar {
  Emitter *e;
  Value value;

  operator Value() const { return value; }
  Type getType() const { return value.getType(); }
  Scalar constant(double number) const;
  Scalar as(Type type) const;
  Index asIndex() const { return e->index(value); }

  Scalar operator+(ScalarOperand rhs) const;
  Scalar operator-(ScalarOperand rhs) const;
  Scalar operator*(ScalarOperand rhs) const;
  Scalar operator/(ScalarOperand rhs) const;
  Scalar operator-() const;
  Scalar conjugate() const;

  Bool operator==(Scalar rhs) const;
  Bool operator==(double rhs) const { return *this == constant(rhs); }
  /// These two are for floats, and false for NaN.
  Bool operator<(ScalarOperand rhs) const;
  Bool operator>(ScalarOperand rhs) const;
  Bool isNaN() const;

  /// This if `condition` holds, and otherwise `other`.
  Scalar where(Bool condition, ScalarOperand other) const;

  template <typename OpTy, typename... Others>
  Scalar apply(Others... others) const {
    return {e, OpTy::create(*e, value, others.value...)};
  }
};

/// `product`, which is `factor` times something, but 0 where 0 times an
/// infinity or a NaN has made it NaN. So what a program drops or does not
/// select has no gradient, whatever it holds. Testing `factor` alone would lose
/// the second derivative wherever the first is 0.
Scalar emitZeroWins(Scalar factor, Scalar product);

/// The chain rule: `gradient` times the conjugate of `derivative`, in which
/// zero wins.
Scalar emitChain(Scalar gradient, Scalar derivative);

} // namespace mlir::segops

#endif // SEGOPS_LIB_BUILDER_SCALAR_H
