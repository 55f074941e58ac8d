//===- Variables.h - Arguments that a framework keeps -----------*- C++ -*-===//
//
// A variable is used where it lies, under its framework's lock. It may have
// changed by the time a backward function runs, so that never reads it.
//
//===----------------------------------------------------------------------===//

#ifndef SEGOPS_LIB_TRANSFORMS_ENTRYPOINTS_VARIABLES_H
#define SEGOPS_LIB_TRANSFORMS_ENTRYPOINTS_VARIABLES_H

#include "mlir/Dialect/Func/IR/FuncOps.h"

namespace mlir::segops {

/// Marks such an argument. SavedModels hold this name.
inline constexpr StringLiteral kVariableAttrName = "segops.variable";

bool isVariable(Value value);

/// Whether `value` is a variable of which only sizes and some rows are read.
bool isTable(Value value);

/// The arguments that `func` is allowed to update, and that are variables.
SmallVector<int64_t> getUpdatedVariables(func::FuncOp func);

/// `stored` has the element type of each argument that the caller holds in a
/// variable, and null for the others. Marks those that are tables or are
/// updated, and lets `func` update nothing else. If such a one holds other
/// floats than `func` takes, only what is read or written is converted.
void bindVariables(func::FuncOp func, ArrayRef<Type> stored);

} // namespace mlir::segops

#endif // SEGOPS_LIB_TRANSFORMS_ENTRYPOINTS_VARIABLES_H
