//===- Internal.h - Pipelines that only the compiler uses -------*- C++ -*-===//

#ifndef SEGOPS_LIB_PIPELINES_INTERNAL_H
#define SEGOPS_LIB_PIPELINES_INTERNAL_H

#include "Target/CPU/Machine.h"
#include "segops/Pipelines/Pipelines.h"

namespace mlir::segops {

/// On a module: the name of the stage that it has been through.
inline constexpr StringLiteral kStageAttrName = "segops.stage";

struct CPUOptions {
  /// If set, the strategy for every reduction that it can handle.
  std::string strategy = {};
  /// Whether to leave the kernels that may never be reached to the JIT.
  bool defersKernels = false;
  /// What a matrix product has for its sums.
  int64_t registerBytes = cpu::kUsualRegisterBytes;
};

/// `buildToCPULoopsPipeline`, with the `strategy` of those options.
void buildStrategyLoopsPipeline(OpPassManager &pm, const ToLLVMOptions &options,
                                const std::string &strategy);

/// `buildToLLVMPipeline`, with those options too.
void buildCPUPipeline(OpPassManager &pm, const ToLLVMOptions &options,
                      const CPUOptions &cpu);

/// The rest of that pipeline, for a module with one deferred kernel. `width` is
/// 0 unless the kernel is compiled for each width.
void buildDeferredKernelPipeline(OpPassManager &pm, int64_t width,
                                 int64_t registerBytes);

/// The passes of that pipeline that make loops of kernels, for a module that
/// holds nothing else.
void buildKernelPipeline(OpPassManager &pm);

/// Likewise those of `buildToNVVMPipeline`, ending in upstream ops and checks.
void buildGPUKernelPipeline(OpPassManager &pm, bool deterministic);

} // namespace mlir::segops

#endif // SEGOPS_LIB_PIPELINES_INTERNAL_H
