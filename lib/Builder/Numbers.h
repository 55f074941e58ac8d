//===- Numbers.h - Arithmetic on elements of any type -----------*- C++ -*-===//

#ifndef SEGOPS_LIB_BUILDER_NUMBERS_H
#define SEGOPS_LIB_BUILDER_NUMBERS_H

#include "Emitter.h"

namespace mlir::segops {

/// `number` as a `type`: from an integer, which is signed unless `isUnsigned`,
/// to an integer or a float; from a float to a float; or from a complex number
/// to another.
Value emitConverted(Emitter &e, Value number, Type type,
                    bool isUnsigned = false);

/// The constant for an integer, a float or a `#complex.number`. An unsigned
/// integer becomes signless.
Value emitNumber(Emitter &e, Attribute number);

Value emitFloat(Emitter &e, Type type, double number);

Bool emitCompare(Emitter &e, arith::CmpFPredicate predicate, Value lhs,
                 Value rhs);
Bool emitCompare(Emitter &e, arith::CmpIPredicate predicate, Value lhs,
                 Value rhs);

/// Whether two numbers have different bits.
Bool emitDiffers(Emitter &e, Value lhs, Value rhs);

inline Bool emitIsNaN(Emitter &e, Value real) {
  return emitCompare(e, arith::CmpFPredicate::UNO, real, real);
}

inline Value emitSelect(Bool condition, Value ifTrue, Value ifFalse) {
  return condition.e->createOrFold<arith::SelectOp>(condition.value, ifTrue,
                                                    ifFalse);
}

} // namespace mlir::segops

#endif // SEGOPS_LIB_BUILDER_NUMBERS_H
