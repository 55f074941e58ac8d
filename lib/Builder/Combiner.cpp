//===- Combiner.cpp - The plain ways to combine two numbers ---------------===//

#include "Combiner.h"

#include "Numbers.h"

#include "mlir/Dialect/Complex/IR/Complex.h"
#include "llvm/ADT/TypeSwitch.h"

using namespace mlir;
using namespace mlir::segops;

/// Matches what `emitCombine` makes for `Min` and `Max` of floats.
static std::optional<Combiner::Kind>
recognizeSelection(arith::SelectOp select, Value earlier, Value later) {
  auto less = select.getCondition().getDefiningOp<arith::CmpFOp>();
  if (!less || less.getPredicate() != arith::CmpFPredicate::OLT ||
      select.getTrueValue() != later || select.getFalseValue() != earlier)
    return std::nullopt;
  if (less.getLhs() == later && less.getRhs() == earlier)
    return Combiner::Min;
  if (less.getLhs() == earlier && less.getRhs() == later)
    return Combiner::Max;
  return std::nullopt;
}

static std::optional<Combiner::Kind> recognizeOp(Operation *op) {
  using Kind = Combiner::Kind;
  return TypeSwitch<Operation *, std::optional<Kind>>(op)
      .Case<arith::AddIOp, arith::AddFOp, complex::AddOp>(
          [](auto) { return Kind::Add; })
      .Case<arith::MulIOp, arith::MulFOp, complex::MulOp>(
          [](auto) { return Kind::Mul; })
      .Case([](arith::MinSIOp) { return Kind::Min; })
      .Case([](arith::MaxSIOp) { return Kind::Max; })
      .Case([](arith::MinUIOp) { return Kind::UnsignedMin; })
      .Case([](arith::MaxUIOp) { return Kind::UnsignedMax; })
      .Case([](arith::MinimumFOp) { return Kind::Minimum; })
      .Case([](arith::MaximumFOp) { return Kind::Maximum; })
      .Default([](Operation *) { return std::nullopt; });
}

std::optional<Combiner> Combiner::recognize(Value result, Value earlier,
                                            Value later) {
  Operation *op = result.getDefiningOp();
  std::optional<Kind> kind;
  if (auto select = dyn_cast_if_present<arith::SelectOp>(op))
    kind = recognizeSelection(select, earlier, later);
  else if (op && llvm::is_contained(op->getOperands(), earlier) &&
           llvm::is_contained(op->getOperands(), later))
    kind = recognizeOp(op);
  if (!kind)
    return std::nullopt;
  return Combiner{*kind, result.getType()};
}

arith::AtomicRMWKind Combiner::getReductionKind() const {
  bool isFloat = isa<FloatType>(type);
  using Upstream = arith::AtomicRMWKind;
  switch (kind) {
  case Add:
    return isFloat ? Upstream::addf : Upstream::addi;
  case Mul:
    return isFloat ? Upstream::mulf : Upstream::muli;
  case Min:
  case Minimum:
    return isFloat ? Upstream::minimumf : Upstream::mins;
  case Max:
  case Maximum:
    return isFloat ? Upstream::maximumf : Upstream::maxs;
  case UnsignedMin:
    return Upstream::minu;
  case UnsignedMax:
    return Upstream::maxu;
  }
  llvm_unreachable("unknown combiner");
}

Value Combiner::emitIdentity(Emitter &e) const {
  if (!isExtremum())
    return e.constant(type, kind == Mul);
  return arith::getIdentityValue(getReductionKind(), type, e, e.getLoc());
}

Value Combiner::emitExactIdentity(Emitter &e) const {
  return kind == Add && isa<FloatType>(type) ? emitFloat(e, type, -0.0)
                                             : emitIdentity(e);
}

Bool Combiner::emitImproves(Emitter &e, Value earlier, Value later) const {
  assert(isExtremum() && "only a minimum or a maximum compares");
  if (isMax())
    std::swap(earlier, later);
  if (isa<FloatType>(type))
    return emitCompare(
        e, keepsNaN() ? arith::CmpFPredicate::ULT : arith::CmpFPredicate::OLT,
        later, earlier);
  bool isUnsigned = kind == UnsignedMin || kind == UnsignedMax;
  return emitCompare(
      e, isUnsigned ? arith::CmpIPredicate::ult : arith::CmpIPredicate::slt,
      later, earlier);
}

Value Combiner::emitCombine(Emitter &e, Value earlier, Value later) const {
  if (isa<ComplexType>(type) && kind == Mul)
    return complex::MulOp::create(e, earlier, later);
  if (isa<ComplexType>(type))
    return complex::AddOp::create(e, earlier, later);
  if (!isa<FloatType>(type) || !isExtremum() || keepsNaN())
    return arith::getReductionOp(getReductionKind(), e, e.getLoc(), earlier,
                                 later);
  // Neither `minimumf` nor `minnumf` treats NaN in this way.
  return emitSelect(emitImproves(e, earlier, later), later, earlier);
}
