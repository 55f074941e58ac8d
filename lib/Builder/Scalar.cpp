//===- Scalar.cpp - Formulas on elements ----------------------------------===//

#include "Scalar.h"

#include "Numbers.h"

#include "mlir/Dialect/Complex/IR/Complex.h"
#include "mlir/IR/Matchers.h"

using namespace mlir;
using namespace mlir::segops;

ScalarOperand::ScalarOperand(Scalar scalar) : value(scalar.value) {}

Scalar ScalarOperand::getLike(Scalar other) const {
  return value ? Scalar{other.e, value}.as(other.getType())
               : other.constant(number);
}

Scalar Scalar::constant(double number) const {
  if (auto type = dyn_cast<ComplexType>(getType()))
    return {e, emitNumber(*e, complex::NumberAttr::get(type, number, 0))};
  return {e, emitFloat(*e, getType(), number)};
}

Scalar Scalar::as(Type type) const {
  auto complexType = dyn_cast<ComplexType>(type);
  if (!complexType || isa<ComplexType>(getType()))
    return {e, emitConverted(*e, value, type)};
  Scalar real = as(complexType.getElementType());
  return {e, complex::CreateOp::create(*e, type, real, real.constant(0))};
}

template <typename RealOp, typename ComplexOp>
static Scalar emitBinary(Scalar lhs, ScalarOperand rhs) {
  Scalar other = rhs.getLike(lhs);
  return isa<ComplexType>(lhs.getType()) ? lhs.apply<ComplexOp>(other)
                                         : lhs.apply<RealOp>(other);
}

Scalar Scalar::operator+(ScalarOperand rhs) const {
  return emitBinary<arith::AddFOp, complex::AddOp>(*this, rhs);
}

Scalar Scalar::operator-(ScalarOperand rhs) const {
  return emitBinary<arith::SubFOp, complex::SubOp>(*this, rhs);
}

Scalar Scalar::operator*(ScalarOperand rhs) const {
  return emitBinary<arith::MulFOp, complex::MulOp>(*this, rhs);
}

Scalar Scalar::operator/(ScalarOperand rhs) const {
  return emitBinary<arith::DivFOp, complex::DivOp>(*this, rhs);
}

Scalar Scalar::operator-() const {
  return isa<ComplexType>(getType()) ? apply<complex::NegOp>()
                                     : apply<arith::NegFOp>();
}

Scalar Scalar::conjugate() const {
  return isa<ComplexType>(getType()) ? apply<complex::ConjOp>() : *this;
}

Bool Scalar::operator==(Scalar rhs) const {
  Scalar other = rhs.as(getType());
  if (isa<ComplexType>(getType()))
    return {e, complex::EqualOp::create(*e, value, other)};
  return emitCompare(*e, arith::CmpFPredicate::OEQ, value, other);
}

Bool Scalar::operator<(ScalarOperand rhs) const {
  return emitCompare(*e, arith::CmpFPredicate::OLT, value, rhs.getLike(*this));
}

Bool Scalar::operator>(ScalarOperand rhs) const {
  return emitCompare(*e, arith::CmpFPredicate::OGT, value, rhs.getLike(*this));
}

Bool Scalar::isNaN() const {
  if (isa<ComplexType>(getType()))
    return {e, complex::NotEqualOp::create(*e, value, value)};
  return emitIsNaN(*e, value);
}

Scalar Scalar::where(Bool condition, ScalarOperand other) const {
  return {e, emitSelect(condition, value, other.getLike(*this))};
}

Scalar segops::emitZeroWins(Scalar factor, Scalar product) {
  Bool isZero = factor == 0;
  return product.constant(0).where(isZero & product.isNaN(), product);
}

Scalar segops::emitChain(Scalar gradient, Scalar derivative) {
  Scalar product = gradient * derivative.conjugate();
  APFloat number(0.0);
  if (matchPattern(derivative.value, m_ConstantFloat(&number)) &&
      number.isFinite())
    return product;
  return emitZeroWins(gradient, product);
}
