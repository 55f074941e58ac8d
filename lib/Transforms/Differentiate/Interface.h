//===- Interface.h - Ops that have a gradient -------------------*- C++ -*-===//

#ifndef SEGOPS_LIB_TRANSFORMS_DIFFERENTIATE_INTERFACE_H
#define SEGOPS_LIB_TRANSFORMS_DIFFERENTIATE_INTERFACE_H

#include "mlir/IR/OpDefinition.h"

namespace mlir::segops {

class Backward;

/// Attaches `DifferentiableOpInterface` to each op that has a rule.
void registerGradientRules(DialectRegistry &registry);

} // namespace mlir::segops

#include "Transforms/Differentiate/Interface.h.inc"

#endif // SEGOPS_LIB_TRANSFORMS_DIFFERENTIATE_INTERFACE_H
