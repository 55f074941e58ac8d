//===- Combiner.cpp - The arithmetic of keyed_reduce ----------------------===//

#include "segops/Codegen/Combiner.h"

#include "mlir/Dialect/Complex/IR/Complex.h"

using namespace mlir;
using namespace mlir::segops;

arith::AtomicRMWKind Combiner::getReductionKind() const {
  bool isFloat = isa<FloatType>(type);
  using Kind = arith::AtomicRMWKind;
  switch (kind) {
  case CombinerKind::Add:
    return isFloat ? Kind::addf : Kind::addi;
  case CombinerKind::Mul:
    return isFloat ? Kind::mulf : Kind::muli;
  case CombinerKind::UnsignedMax:
    return Kind::maxu;
  case CombinerKind::Minimum:
  case CombinerKind::Min:
    return isFloat ? Kind::minimumf : Kind::mins;
  case CombinerKind::UnsignedMin:
    return Kind::minu;
  case CombinerKind::Maximum:
  case CombinerKind::Max:
    return isFloat ? Kind::maximumf : Kind::maxs;
  }
  llvm_unreachable("unknown combiner");
}

Value Combiner::emitIdentity(Emitter &e) const {
  // A fresh sum starts from +0, but adding that would change a -0 in place.
  if (auto real = dyn_cast<FloatType>(type);
      real && kind == CombinerKind::Add && !isFresh)
    return arith::ConstantFloatOp::create(
        e, real, APFloat::getZero(real.getFloatSemantics(), /*Negative=*/true));
  if (!isExtremum())
    return e.constant(type, kind == CombinerKind::Mul);
  return arith::getIdentityValue(getReductionKind(), type, e, e.getLoc());
}

Bool Combiner::emitImproves(Emitter &e, Value accumulator, Value value) const {
  if (isMax())
    std::swap(accumulator, value);
  if (isa<FloatType>(type))
    return {&e, arith::CmpFOp::create(e,
                                      keepsNaN() ? arith::CmpFPredicate::ULT
                                                 : arith::CmpFPredicate::OLT,
                                      value, accumulator)};
  return {&e, arith::CmpIOp::create(e,
                                    kind == CombinerKind::UnsignedMin ||
                                            kind == CombinerKind::UnsignedMax
                                        ? arith::CmpIPredicate::ult
                                        : arith::CmpIPredicate::slt,
                                    value, accumulator)};
}

Value Combiner::emitCombine(Emitter &e, Value accumulator, Value value) const {
  if (isa<ComplexType>(type) && kind == CombinerKind::Mul)
    return complex::MulOp::create(e, accumulator, value);
  if (isa<ComplexType>(type))
    return complex::AddOp::create(e, accumulator, value);
  if (!isa<FloatType>(type) || !isExtremum() || keepsNaN())
    return arith::getReductionOp(getReductionKind(), e, e.getLoc(), accumulator,
                                 value);
  // A NaN value is skipped and a NaN accumulator stays, which neither
  // `minimumf` nor `minnumf` does.
  return arith::SelectOp::create(e, emitImproves(e, accumulator, value), value,
                                 accumulator);
}
