//===- Kernels.h - Lowering our ops apart from the host's -------*- C++ -*-===//

#ifndef SEGOPS_LIB_EMBEDDING_KERNELS_H
#define SEGOPS_LIB_EMBEDDING_KERNELS_H

#include "mlir/IR/BuiltinOps.h"

namespace mlir::segops::host {

/// Replaces the primitives and the generated linalg ops of `module`, but not of
/// the modules in it, with calls to kernels. `lower` gets those in a module of
/// their own, so its passes can do as they like.
LogicalResult extractKernels(ModuleOp module,
                             function_ref<LogicalResult(ModuleOp)> lower);

} // namespace mlir::segops::host

#endif // SEGOPS_LIB_EMBEDDING_KERNELS_H
