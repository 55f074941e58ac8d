//===- Transfers.h - Copies between a host and its device -------*- C++ -*-===//

#ifndef SEGOPS_LIB_EMBEDDING_GPU_TRANSFERS_H
#define SEGOPS_LIB_EMBEDDING_GPU_TRANSFERS_H

#include "mlir/IR/BuiltinOps.h"

namespace mlir::segops::host {

/// Makes a `gpu.memcpy` of each `device_load`, `device_store` and `to_device`
/// in `module`. The last lives until its function returns.
LogicalResult lowerTransfers(ModuleOp module);

} // namespace mlir::segops::host

#endif // SEGOPS_LIB_EMBEDDING_GPU_TRANSFERS_H
