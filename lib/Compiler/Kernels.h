//===- Kernels.h - Compiling kernels for a local device ---------*- C++ -*-===//
//-*-===//

#ifndef SEGOPS_LIB_COMPILER_KERNELS_H
#define SEGOPS_LIB_COMPILER_KERNELS_H

#include "segops/Compiler/Jit.h"

namespace mlir::segops {

/// Lowers `module` for the device of `options`, and moves its kernels there, so
/// that only the host's code is left.
LogicalResult lowerForDevice(ModuleOp module, const JitOptions &options,
                             std::shared_ptr<runtime::DeviceProgram> &program);

} // namespace mlir::segops

#endif // SEGOPS_LIB_COMPILER_KERNELS_H
