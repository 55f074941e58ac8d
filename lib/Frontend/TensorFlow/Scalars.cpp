//===- Scalars.cpp - TensorFlow's arithmetic on single elements -----------===//

#include "Scalars.h"

#include "Builder/Numbers.h"
#include "Builder/Types.h"

#include "mlir/Dialect/Complex/IR/Complex.h"
#include "mlir/IR/TypeUtilities.h"

using namespace mlir;
using namespace mlir::segops;
using namespace mlir::segops::tensorflow;
using arith::CmpFPredicate;

static constexpr Spelling kSpellings[] = {{"Abs", 1, "abs"},
                                          {"Add", 2, "add"},
                                          {"AddV2", 2, "add"},
                                          {"BiasAdd", 2, "add"},
                                          {"Cast", 1},
                                          {"Div", 2},
                                          {"DivNoNan", 2},
                                          {"Equal", 2, "EQ"},
                                          {"Exp", 1, "exponential"},
                                          {"FloorDiv", 2},
                                          {"FloorMod", 2},
                                          {"Greater", 2, "GT"},
                                          {"GreaterEqual", 2, "GE"},
                                          {"IsFinite", 1, "is_finite"},
                                          {"Less", 2, "LT"},
                                          {"LessEqual", 2, "LE"},
                                          {"Log", 1, "log"},
                                          {"Log1p", 1, "log_plus_one"},
                                          {"LogicalAnd", 2, "and"},
                                          {"LogicalNot", 1, "not"},
                                          {"LogicalOr", 2, "or"},
                                          {"Maximum", 2},
                                          {"Minimum", 2},
                                          {"Mul", 2, "multiply"},
                                          {"Neg", 1, "negate"},
                                          {"NotEqual", 2, "NE"},
                                          {"Pow", 2, "power"},
                                          {"RealDiv", 2},
                                          {"Reciprocal", 1},
                                          {"Relu", 1},
                                          {"Rsqrt", 1, "rsqrt"},
                                          {"Select", 3},
                                          {"SelectV2", 3},
                                          {"Sigmoid", 1, "logistic"},
                                          {"Sqrt", 1, "sqrt"},
                                          {"Square", 1, "chlo.square"},
                                          {"Sub", 2, "subtract"},
                                          {"Tanh", 1, "tanh"}};

const Spelling *tensorflow::findSpelling(StringRef name) {
  const Spelling *found = llvm::find_if(
      kSpellings, [&](const Spelling &each) { return each.name == name; });
  return found == std::end(kSpellings) ? nullptr : found;
}

/// As in TensorFlow's scalar code on x86. That converts to an `i32`, or to an
/// `i64` if `to` needs it, and keeps the low bits. What does not fit even there
/// gives the lowest number.
static Value emitTruncated(Emitter &e, Value x, Type to) {
  unsigned bits = to.getIntOrFloatBitWidth();
  Type wide = e.getIntegerType(bits + to.isUnsignedInteger() > 32 ? 64 : 32);
  int magnitude = static_cast<int>(wide.getIntOrFloatBitWidth()) - 1;
  x = emitConverted(e, x, getArithmeticType(x.getType()));
  auto isBelow = [&](Value number, int exponent) {
    return emitCompare(e, CmpFPredicate::OLT, number,
                       emitFloat(e, x.getType(), std::ldexp(1.0, exponent)));
  };
  Value lowest = e.constant(wide, llvm::minIntN(magnitude + 1));
  Bool fits = isBelow(emitArithmetic(e, "abs", x.getType(), x), magnitude);
  Value whole = emitSelect(fits, emitConverted(e, x, wide), lowest);
  if (to.isUnsignedInteger(64)) {
    Bool isHigh = !isBelow(x, 63) & isBelow(x, 64);
    whole = emitSelect(isHigh, emitConverted(e, x, wide, /*isUnsigned=*/true),
                       whole);
  }
  return emitConverted(e, whole, getSignless(to));
}

static Value emitCastElement(Emitter &e, Value x, Type from, Type to) {
  if (isa<ComplexType>(from) && to.isIntOrFloat()) {
    x = complex::ReOp::create(e, x);
    from = x.getType();
  }
  if (isa<FloatType>(from) && to.isInteger() && !to.isInteger(1))
    return emitTruncated(e, x, to);
  return emitConversion(e, x, from, to);
}

/// "Div", "RealDiv", "FloorDiv" and "FloorMod".
static Value emitDivision(const Node &node, Type element, Value x, Value y) {
  Emitter &e = node.e;
  auto apply = [&](StringRef name, ArrayRef<Value> operands) {
    return emitArithmetic(e, name, element, operands);
  };
  Value zero = e.constant(x.getType(), 0);
  auto is = [&](Value number, StringRef direction) {
    return Bool{&e, emitComparison(e, direction, element, {number, zero})};
  };
  if (element.isInteger(1))
    return nullptr;
  if (element.isInteger())
    node.require(is(y, "NE"), "an integer is divided by 0");
  if (!node.name.starts_with("Floor"))
    return apply("divide", {x, y});
  if (isa<ComplexType>(element))
    return nullptr;
  if (node.name == "FloorDiv" && !element.isInteger())
    return apply("floor", apply("divide", {x, y}));

  // These round towards 0, which is up if the signs differ.
  Value remainder = apply("remainder", {x, y});
  Bool signsDiffer = emitCompare(e, arith::CmpIPredicate::ne,
                                 is(remainder, "LT"), is(y, "LT"));
  Bool roundsUp = is(remainder, "NE") & signsDiffer;
  if (node.name == "FloorMod")
    return emitSelect(roundsUp, apply("add", {remainder, y}), remainder);
  Value quotient = apply("divide", {x, y});
  Value lower = apply("subtract", {quotient, e.constant(x.getType(), 1)});
  return emitSelect(roundsUp, lower, quotient);
}

/// A selection, so that of two equal floats the first has the whole gradient,
/// as in TensorFlow.
static Value emitExtreme(Emitter &e, bool isMax, Type element, Value first,
                         Value second) {
  if (!isa<FloatType>(element))
    return emitArithmetic(e, isMax ? "maximum" : "minimum", element,
                          {first, second});
  Bool wins = emitCompare(e, isMax ? CmpFPredicate::OGE : CmpFPredicate::OLE,
                          first, second);
  return emitSelect(wins | emitIsNaN(e, first), first, second);
}

Value tensorflow::emitElement(const Node &node, ValueRange x) {
  Emitter &e = node.e;
  auto types = llvm::map_to_vector(
      node.operands, [](Value each) { return getElementTypeOrSelf(each); });
  Type element = types.back();
  if (x.size() == 3)
    return types[0].isInteger(1) && types[1] == element
               ? emitSelect({&e, x[0]}, x[1], x[2])
               : nullptr;
  if (node.name == "Cast")
    return emitCastElement(e, x[0], element, getResultElement(node));
  if (types[0] != element)
    return nullptr;
  StringRef operation = findSpelling(node.name)->operation;
  if (!operation.empty())
    return isArithmetic(operation) ? emitArithmetic(e, operation, element, x)
                                   : emitComparison(e, operation, element, x);
  if (node.name.ends_with("imum"))
    return emitExtreme(e, node.name == "Maximum", element, x[0], x[1]);
  if (node.name.ends_with("Div") || node.name == "FloorMod")
    return emitDivision(node, element, x[0], x[1]);
  Value zero = e.constant(x[0].getType(), 0);
  if (node.name == "Relu")
    return emitExtreme(e, /*isMax=*/true, element, zero, x[0]);
  if (!isa<FloatType>(element))
    return nullptr;
  if (node.name == "Reciprocal")
    return emitArithmetic(e, "divide", element, {e.constant(element, 1), x[0]});
  return emitSelect({&e, emitComparison(e, "EQ", element, {x[1], zero})}, zero,
                    emitArithmetic(e, "divide", element, x));
}
