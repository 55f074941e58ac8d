//===- Combiner.cpp - The arithmetic of keyed_reduce ----------------------===//

#include "segops/Codegen/Combiner.h"

#include "mlir/Dialect/Complex/IR/Complex.h"

using namespace mlir;
using namespace mlir::segops;

/// The upstream reduction that has the same identity.
static arith::AtomicRMWKind getReductionKind(CombinerKind kind, bool isFloat) {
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
  return arith::getIdentityValue(getReductionKind(kind, isa<FloatType>(type)),
                                 type, e, e.getLoc());
}

Value Combiner::emitCombine(Emitter &e, Value accumulator, Value value) const {
  if (isa<ComplexType>(type))
    return complex::AddOp::create(e, accumulator, value);
  bool isFloat = isa<FloatType>(type);
  if (!isFloat || kind == CombinerKind::Add)
    return arith::getReductionOp(getReductionKind(kind, isFloat), e, e.getLoc(),
                                 accumulator, value);
  // A NaN value is skipped and a NaN accumulator stays, which neither
  // `minimumf` nor `minnumf` does.
  Value better = arith::CmpFOp::create(e,
                                       kind == CombinerKind::Max
                                           ? arith::CmpFPredicate::OGT
                                           : arith::CmpFPredicate::OLT,
                                       value, accumulator);
  return arith::SelectOp::create(e, better, value, accumulator);
}
