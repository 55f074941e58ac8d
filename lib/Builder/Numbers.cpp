//===- Numbers.cpp - Arithmetic on elements of any type -------------------===//

#include "Numbers.h"

#include "Types.h"

#include "mlir/Dialect/Arith/Utils/Utils.h"
#include "mlir/Dialect/Complex/IR/Complex.h"

using namespace mlir;
using namespace mlir::segops;

Value segops::emitConverted(Emitter &e, Value number, Type type,
                            bool isUnsigned) {
  if (number.getType() == type)
    return number;
  if (number.getType().isIndex() && isa<FloatType>(type))
    number = e.integer(e.getI64Type(), e.index(number));
  auto complexType = dyn_cast<ComplexType>(type);
  if (!complexType)
    return convertScalarToDtype(e, e.getLoc(), number, type, isUnsigned);
  Type part = complexType.getElementType();
  Value re = emitConverted(e, complex::ReOp::create(e, number), part);
  Value im = emitConverted(e, complex::ImOp::create(e, number), part);
  return complex::CreateOp::create(e, complexType, re, im);
}

Value segops::emitNumber(Emitter &e, Attribute number) {
  if (auto integer = dyn_cast<IntegerAttr>(number))
    return arith::ConstantOp::create(
        e,
        e.getIntegerAttr(getSignless(integer.getType()), integer.getValue()));
  auto pair = dyn_cast<complex::NumberAttr>(number);
  if (!pair)
    return arith::ConstantOp::create(e, cast<FloatAttr>(number));
  Type part = cast<ComplexType>(pair.getType()).getElementType();
  return complex::ConstantOp::create(
      e, pair.getType(),
      e.getArrayAttr({e.getFloatAttr(part, pair.getReal()),
                      e.getFloatAttr(part, pair.getImag())}));
}

Value segops::emitFloat(Emitter &e, Type type, double number) {
  return arith::ConstantOp::create(e, e.getFloatAttr(type, number));
}

Bool segops::emitCompare(Emitter &e, arith::CmpFPredicate predicate, Value lhs,
                         Value rhs) {
  return {&e, arith::CmpFOp::create(e, predicate, lhs, rhs)};
}

Bool segops::emitCompare(Emitter &e, arith::CmpIPredicate predicate, Value lhs,
                         Value rhs) {
  return {&e, arith::CmpIOp::create(e, predicate, lhs, rhs)};
}

Bool segops::emitDiffers(Emitter &e, Value lhs, Value rhs) {
  if (isa<ComplexType>(lhs.getType())) {
    auto differ = [&]<typename Part>() {
      Value own = Part::create(e, lhs);
      return emitDiffers(e, own, Part::create(e, rhs));
    };
    Bool inReal = differ.operator()<complex::ReOp>();
    return inReal | differ.operator()<complex::ImOp>();
  }
  if (auto real = dyn_cast<FloatType>(lhs.getType()))
    for (Value *each : {&lhs, &rhs})
      *each =
          arith::BitcastOp::create(e, e.getIntegerType(real.getWidth()), *each);
  return emitCompare(e, arith::CmpIPredicate::ne, lhs, rhs);
}
