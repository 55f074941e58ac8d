//===- Internal.h - Pipelines that only the compiler uses -------*- C++ -*-===//

#ifndef SEGOPS_LIB_PIPELINES_INTERNAL_H
#define SEGOPS_LIB_PIPELINES_INTERNAL_H

#include "segops/Pipelines/Pipelines.h"

namespace mlir::segops {

struct CPUOptions {
  /// If set, the strategy for every reduction that it can handle.
  std::string strategy = {};
  /// Whether to leave the kernels that may never be reached to the JIT.
  bool defersKernels = false;
  /// Whether a matrix product may keep its sums in 32 registers of 64 bytes.
  bool hasAVX512 = false;
};

/// `buildToLLVMPipeline`, with those options too.
void buildCPUPipeline(OpPassManager &pm, const ToLLVMOptions &options,
                      const CPUOptions &cpu);

/// The rest of that pipeline, for a module with one deferred kernel. `width` is
/// 0 unless the kernel is compiled for each width.
void buildDeferredKernelPipeline(OpPassManager &pm, int64_t width,
                                 bool hasAVX512);

/// The passes of that pipeline that make loops of kernels, for a module that
/// holds nothing else.
void buildKernelPipeline(OpPassManager &pm);

/// Likewise those of `buildToNVVMPipeline`, ending in upstream ops and checks.
void buildGPUKernelPipeline(OpPassManager &pm, bool deterministic);

} // namespace mlir::segops

#endif // SEGOPS_LIB_PIPELINES_INTERNAL_H
