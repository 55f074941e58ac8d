//===- Segops.h - The segops dialect, its type and its ops ------*- C++ -*-===//

#ifndef SEGOPS_DIALECT_IR_SEGOPS_H
#define SEGOPS_DIALECT_IR_SEGOPS_H

#include "segops/Dialect/IR/ResultShape.h"

#include "mlir/Bytecode/BytecodeOpInterface.h"
#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/IR/Builders.h"
#include "mlir/IR/BuiltinTypes.h"
#include "mlir/IR/Dialect.h"
#include "mlir/IR/OpImplementation.h"
#include "mlir/IR/PatternMatch.h"
#include "mlir/IR/SymbolTable.h"
#include "mlir/Interfaces/ControlFlowInterfaces.h"
#include "mlir/Interfaces/DestinationStyleOpInterface.h"
#include "mlir/Interfaces/InferTypeOpInterface.h"
#include "mlir/Interfaces/SideEffectInterfaces.h"

namespace mlir::segops {

/// What an op writes to when it stops the program with an error.
struct ErrorResource : SideEffects::Resource::Base<ErrorResource> {
  StringRef getName() final { return "segops.error"; }
};

/// The optional attributes that the ops' descriptions explain.
inline constexpr StringLiteral kFillValueAttrName = "fill_value";
inline constexpr StringLiteral kModeAttrName = "mode";

/// On an argument of a public function: its rows may lie any distance apart.
inline constexpr StringLiteral kSpacedRowsAttrName = "segops.spaced_rows";

} // namespace mlir::segops

#include "segops/Dialect/IR/Dialect.h.inc"
#include "segops/Dialect/IR/Enums.h.inc"

#include "segops/Dialect/IR/Interfaces.h.inc"

#define GET_TYPEDEF_CLASSES
#include "segops/Dialect/IR/Types.h.inc"

#define GET_OP_CLASSES
#include "segops/Dialect/IR/Ops.h.inc"

#endif // SEGOPS_DIALECT_IR_SEGOPS_H
