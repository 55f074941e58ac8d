//===- Arithmetic.cpp - Operations on single elements ---------------------===//

#include "Arithmetic.h"

#include "Builder/Numbers.h"
#include "Builder/Scalar.h"
#include "Builder/Types.h"

#include "mlir/Dialect/Complex/IR/Complex.h"
#include "mlir/Dialect/Math/IR/Math.h"
#include "llvm/ADT/APSInt.h"

using namespace mlir;
using namespace mlir::segops;
using arith::CmpFPredicate;
using arith::CmpIPredicate;

namespace {
/// The upstream op for each kind of element. A rule of its own is "*".
struct Spelling {
  StringLiteral name;
  size_t arity;
  StringLiteral real, integer = "", natural = integer, boolean = "",
                      complex = "";
};

struct Direction {
  StringLiteral name;
  CmpFPredicate real;
  CmpIPredicate integer, natural = integer;
};
} // namespace

static constexpr Spelling kSpellings[] = {
    {"abs", 1, "math.absf", "math.absi", ""},
    {"add", 2, "arith.addf", "arith.addi", "arith.addi", "arith.ori",
     "complex.add"},
    {"and", 2, "", "arith.andi", "arith.andi", "arith.andi"},
    {"atan2", 2, "math.atan2"},
    {"cbrt", 1, "math.cbrt"},
    {"ceil", 1, "math.ceil"},
    {"chlo.erf", 1, "math.erf"},
    {"chlo.erfc", 1, "math.erfc"},
    {"chlo.square", 1, "*", "*"},
    {"clamp", 3, "*", "*", "*", "*"},
    {"cosine", 1, "math.cos"},
    {"divide", 2, "arith.divf", "*", "*", "", "complex.div"},
    {"exponential", 1, "*"},
    {"exponential_minus_one", 1, "math.expm1"},
    {"floor", 1, "math.floor"},
    {"is_finite", 1, "*"},
    {"log", 1, "math.log"},
    {"log_plus_one", 1, "math.log1p"},
    {"logistic", 1, "*"},
    {"maximum", 2, "arith.maximumf", "arith.maxsi", "arith.maxui", "arith.ori"},
    {"minimum", 2, "arith.minimumf", "arith.minsi", "arith.minui",
     "arith.andi"},
    {"multiply", 2, "arith.mulf", "arith.muli", "arith.muli", "arith.andi",
     "complex.mul"},
    {"negate", 1, "arith.negf", "*", "*", "", "complex.neg"},
    {"not", 1, "", "*", "*", "*"},
    {"or", 2, "", "arith.ori", "arith.ori", "arith.ori"},
    {"power", 2, "math.powf"},
    {"remainder", 2, "arith.remf", "*"},
    {"round_nearest_afz", 1, "math.round"},
    {"round_nearest_even", 1, "math.roundeven"},
    {"rsqrt", 1, "math.rsqrt"},
    {"shift_left", 2, "", "*"},
    {"shift_right_arithmetic", 2, "", "*"},
    {"shift_right_logical", 2, "", "*"},
    {"sign", 1, "*", "*", ""},
    {"sine", 1, "math.sin"},
    {"sqrt", 1, "math.sqrt"},
    {"subtract", 2, "arith.subf", "arith.subi", "arith.subi", "",
     "complex.sub"},
    {"tan", 1, "math.tan"},
    {"tanh", 1, "math.tanh"},
    {"xor", 2, "", "arith.xori", "arith.xori", "arith.xori"}};

static constexpr Direction kDirections[] = {
    {"EQ", CmpFPredicate::OEQ, CmpIPredicate::eq},
    {"NE", CmpFPredicate::UNE, CmpIPredicate::ne},
    {"LT", CmpFPredicate::OLT, CmpIPredicate::slt, CmpIPredicate::ult},
    {"LE", CmpFPredicate::OLE, CmpIPredicate::sle, CmpIPredicate::ule},
    {"GT", CmpFPredicate::OGT, CmpIPredicate::sgt, CmpIPredicate::ugt},
    {"GE", CmpFPredicate::OGE, CmpIPredicate::sge, CmpIPredicate::uge}};

static const Spelling *findSpelling(StringRef name) {
  const Spelling *found = llvm::find_if(
      kSpellings, [&](const Spelling &each) { return each.name == name; });
  return found == std::end(kSpellings) ? nullptr : found;
}

bool segops::isArithmetic(StringRef name) { return findSpelling(name); }

bool segops::isNatural(Type type) {
  return type.isUnsignedInteger() || type.isInteger(1);
}

static Value emitInteger(Emitter &e, const APInt &number) {
  return arith::ConstantOp::create(
      e, e.getIntegerAttr(e.getIntegerType(number.getBitWidth()), number));
}

/// As in XLA, `x / 0` has all bits set, `x % 0` is `x`, and overflow wraps.
static Value emitDivision(Emitter &e, bool isRemainder, bool isUnsigned,
                          Value x, Value y) {
  auto number = [&](int64_t n) { return e.constant(x.getType(), n); };
  Bool isZero = emitCompare(e, CmpIPredicate::eq, y, number(0));
  Bool negates =
      emitCompare(e, CmpIPredicate::eq, y, number(-1)) & e.boolean(!isUnsigned);
  Value divisor = emitSelect(isZero | negates, number(1), y);
  Value quotient = isUnsigned ? Value(arith::DivUIOp::create(e, x, divisor))
                              : Value(arith::DivSIOp::create(e, x, divisor));
  quotient =
      emitSelect(negates, arith::SubIOp::create(e, number(0), x), quotient);
  quotient = emitSelect(isZero, number(-1), quotient);
  return isRemainder ? arith::SubIOp::create(
                           e, x, arith::MulIOp::create(e, quotient, y))
                     : quotient;
}

/// A shift by the width or more leaves no bits but the sign.
static Value emitShift(Emitter &e, StringRef name, Value x, Value count) {
  Value most = e.constant(x.getType(), x.getType().getIntOrFloatBitWidth() - 1);
  Value safe = arith::MinUIOp::create(e, count, most);
  if (name == "shift_right_arithmetic")
    return arith::ShRSIOp::create(e, x, safe);
  Value shifted = name == "shift_left"
                      ? Value(arith::ShLIOp::create(e, x, safe))
                      : Value(arith::ShRUIOp::create(e, x, safe));
  return emitSelect(emitCompare(e, CmpIPredicate::eq, count, safe), shifted,
                    e.constant(x.getType(), 0));
}

static Value emitOwnRule(Emitter &e, StringRef name, Type element,
                         ValueRange scalars) {
  Value x = scalars.front();
  auto number = [&](int64_t n) { return e.constant(x.getType(), n); };
  auto apply = [&](StringRef other, ArrayRef<Value> operands) {
    return emitArithmetic(e, other, element, operands);
  };
  if (name == "chlo.square")
    return apply("multiply", {x, x});
  if (name == "clamp")
    return apply("minimum", {apply("maximum", {scalars[1], x}), scalars[2]});
  if (name == "divide" || name == "remainder")
    return emitDivision(e, name == "remainder", isNatural(element), x,
                        scalars[1]);
  // The flag allows a polynomial, as XLA has, which works on vectors.
  if (name == "exponential")
    return math::ExpOp::create(e, x, arith::FastMathFlags::afn);
  if (name == "is_finite")
    return emitCompare(e, CmpFPredicate::OLT, apply("abs", x),
                       emitFloat(e, element, INFINITY));
  if (name == "logistic") {
    // The power overflows an `f16` long before the result underflows.
    Scalar wide = Scalar{&e, x}.as(getArithmeticType(element));
    Scalar power = {
        &e, emitArithmetic(e, "exponential", wide.getType(), (-wide).value)};
    return (wide.constant(1) / (power + 1)).as(element);
  }
  if (name == "negate")
    return apply("subtract", {number(0), x});
  if (name == "not")
    return apply(
        "xor", {x, emitInteger(
                       e, APInt::getAllOnes(element.getIntOrFloatBitWidth()))});
  if (name != "sign")
    return emitShift(e, name, x, scalars[1]);
  Value one = number(1);
  if (element.isInteger())
    return apply("clamp", {number(-1), x, one});
  Bool hasSign = emitCompare(e, CmpFPredicate::ONE, x, number(0));
  return emitSelect(hasSign, math::CopySignOp::create(e, one, x), x);
}

Value segops::emitArithmetic(Emitter &e, StringRef name, Type element,
                             ValueRange scalars) {
  const Spelling *spelling = findSpelling(name);
  if (!spelling || spelling->arity != scalars.size())
    return nullptr;
  StringRef op = isa<FloatType>(element)       ? spelling->real
                 : isa<ComplexType>(element)   ? spelling->complex
                 : element.isInteger(1)        ? spelling->boolean
                 : element.isUnsignedInteger() ? spelling->natural
                                               : spelling->integer;
  if (op.empty())
    return nullptr;
  if (op == "*")
    return emitOwnRule(e, name, element, scalars);
  return e
      .create(e.getLoc(), e.getStringAttr(op), scalars, getSignless(element))
      ->getResult(0);
}

/// As in XLA, a float out of range gives the nearest integer, and NaN gives 0.
static Value emitSaturated(Emitter &e, Value x, Type to) {
  unsigned bits = to.getIntOrFloatBitWidth();
  bool isSigned = !to.isUnsignedInteger();
  x = emitConverted(e, x, getArithmeticType(x.getType()));
  double limit = std::ldexp(1.0, static_cast<int>(bits) - isSigned);
  auto compare = [&](CmpFPredicate predicate, double bound) {
    return emitCompare(e, predicate, x, emitFloat(e, x.getType(), bound));
  };
  Value whole = emitConverted(e, x, getSignless(to), !isSigned);
  Value least = emitInteger(e, llvm::APSInt::getMinValue(bits, !isSigned));
  Value most = emitInteger(e, llvm::APSInt::getMaxValue(bits, !isSigned));
  whole = emitSelect(compare(CmpFPredicate::OGE, limit), most, whole);
  whole = emitSelect(compare(CmpFPredicate::OLE, isSigned ? -limit : 0), least,
                     whole);
  return emitSelect(emitIsNaN(e, x), e.constant(whole.getType(), 0), whole);
}

Value segops::emitConversion(Emitter &e, Value scalar, Type from, Type to) {
  if (getSignless(from) == getSignless(to))
    return scalar;
  auto fromPair = dyn_cast<ComplexType>(from),
       toPair = dyn_cast<ComplexType>(to);
  if (fromPair && !toPair)
    return emitConversion(e, complex::ReOp::create(e, scalar),
                          fromPair.getElementType(), to);
  if (toPair && !fromPair) {
    Value re = emitConversion(e, scalar, from, toPair.getElementType());
    return complex::CreateOp::create(e, to, re, e.constant(re.getType(), 0));
  }
  if (to.isInteger(1)) {
    Value zero = e.constant(scalar.getType(), 0);
    return from.isInteger() ? emitCompare(e, CmpIPredicate::ne, scalar, zero)
                            : emitCompare(e, CmpFPredicate::UNE, scalar, zero);
  }
  if (isa<FloatType>(from) && to.isInteger())
    return emitSaturated(e, scalar, to);
  // There is no conversion between the two floats of 16 bits.
  scalar = emitConverted(e, scalar, getArithmeticType(scalar.getType()));
  return emitConverted(e, scalar, getSignless(to), isNatural(from));
}

Value segops::emitComparison(Emitter &e, StringRef direction, Type element,
                             ValueRange scalars) {
  if (isa<ComplexType>(element) && direction == "EQ")
    return complex::EqualOp::create(e, scalars[0], scalars[1]);
  if (isa<ComplexType>(element) && direction == "NE")
    return complex::NotEqualOp::create(e, scalars[0], scalars[1]);
  const Direction *found =
      llvm::find_if(kDirections, [&](const Direction &each) {
        return each.name == direction;
      });
  if (found == std::end(kDirections) || !element.isIntOrFloat())
    return nullptr;
  if (isa<FloatType>(element))
    return emitCompare(e, found->real, scalars[0], scalars[1]);
  return emitCompare(e, isNatural(element) ? found->natural : found->integer,
                     scalars[0], scalars[1]);
}
