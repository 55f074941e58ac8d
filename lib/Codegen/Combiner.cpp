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
  case CombinerKind::Min:
    return isFloat ? Kind::minimumf : Kind::mins;
  case CombinerKind::UnsignedMin:
    return Kind::minu;
  case CombinerKind::Max:
    return isFloat ? Kind::maximumf : Kind::maxs;
  }
  llvm_unreachable("unknown combiner");
}

Value Combiner::emitIdentity(Emitter &e) const {
  if (kind == CombinerKind::Add)
    return e.constant(type, 0);
  return arith::getIdentityValue(getReductionKind(), type, e, e.getLoc());
}

Bool Combiner::emitImproves(Emitter &e, Value accumulator, Value value) const {
  if (kind == CombinerKind::Max)
    std::swap(accumulator, value);
  if (isa<FloatType>(type))
    return {&e, arith::CmpFOp::create(e, arith::CmpFPredicate::OLT, value,
                                      accumulator)};
  return {&e, arith::CmpIOp::create(e,
                                    kind == CombinerKind::UnsignedMin
                                        ? arith::CmpIPredicate::ult
                                        : arith::CmpIPredicate::slt,
                                    value, accumulator)};
}

Value Combiner::emitCombine(Emitter &e, Value accumulator, Value value) const {
  if (isa<ComplexType>(type))
    return complex::AddOp::create(e, accumulator, value);
  if (!isa<FloatType>(type) || kind == CombinerKind::Add)
    return arith::getReductionOp(getReductionKind(), e, e.getLoc(), accumulator,
                                 value);
  // A NaN value is skipped and a NaN accumulator stays, which neither
  // `minimumf` nor `minnumf` does.
  return arith::SelectOp::create(e, emitImproves(e, accumulator, value), value,
                                 accumulator);
}
