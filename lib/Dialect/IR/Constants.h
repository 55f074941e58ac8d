//===- Constants.h - Evaluating ops on constants ----------------*- C++ -*-===//

#ifndef SEGOPS_LIB_DIALECT_IR_CONSTANTS_H
#define SEGOPS_LIB_DIALECT_IR_CONSTANTS_H

#include "Dialect/Internal/Internal.h"

namespace mlir::segops {

/// The result of a gather, a scatter or a simple segment reduction of small
/// constants. Null for any other op, and for one that would fail.
DenseElementsAttr evaluateOnConstants(Operation *op);

} // namespace mlir::segops

#endif // SEGOPS_LIB_DIALECT_IR_CONSTANTS_H
