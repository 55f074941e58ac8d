//===- Arithmetic.h - Operations on single elements -------------*- C++ -*-===//
//
// They have StableHLO's names and meanings. Scalars are signless, so each
// function also takes the type that their tensor declares.
//
//===----------------------------------------------------------------------===//

#ifndef SEGOPS_LIB_FRONTEND_COMMON_ARITHMETIC_H
#define SEGOPS_LIB_FRONTEND_COMMON_ARITHMETIC_H

#include "Builder/Emitter.h"

namespace mlir::segops {

/// Whether it is unsigned, or boolean.
bool isNatural(Type type);

bool isArithmetic(StringRef name);

/// The operation `name` on scalars; null if `element` lacks it.
Value emitArithmetic(Emitter &e, StringRef name, Type element,
                     ValueRange scalars);

/// `direction` is "EQ", "NE", "LT", "LE", "GT" or "GE". Returns null for any
/// other, and for an order of complex numbers.
Value emitComparison(Emitter &e, StringRef direction, Type element,
                     ValueRange scalars);

Value emitConversion(Emitter &e, Value scalar, Type from, Type to);

} // namespace mlir::segops

#endif // SEGOPS_LIB_FRONTEND_COMMON_ARITHMETIC_H
