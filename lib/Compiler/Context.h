//===- Context.h - A context for one call from C ----------------*- C++ -*-===//

#ifndef SEGOPS_LIB_COMPILER_CONTEXT_H
#define SEGOPS_LIB_COMPILER_CONTEXT_H

#include "Runtime/Call/Function.h"

#include "mlir/IR/MLIRContext.h"

namespace mlir::segops {

/// Runs `body` in a new context that has every dialect. If it fails, returns
/// the first error that it reported.
std::optional<runtime::Message>
withOwnContext(function_ref<LogicalResult(MLIRContext &)> body);

} // namespace mlir::segops

#endif // SEGOPS_LIB_COMPILER_CONTEXT_H
