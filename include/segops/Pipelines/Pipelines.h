//===- Pipelines.h - The ways to lower segops -------------------*- C++ -*-===//

#ifndef SEGOPS_PIPELINES_PIPELINES_H
#define SEGOPS_PIPELINES_PIPELINES_H

#include "mlir/Pass/PassOptions.h"

namespace mlir {
class DialectRegistry;
} // namespace mlir

namespace mlir::segops {

struct ToLLVMOptions : PassPipelineOptions<ToLLVMOptions> {
  Option<bool> portable{
      *this, "portable",
      llvm::cl::desc("Lower to the plain, sequential loops of "
                     "--segops-to-loops instead of the tuned ones"),
      llvm::cl::init(false)};
  Option<bool> guardUpstreamOps{
      *this, "guard-upstream-ops",
      llvm::cl::desc("Check the shapes and indices of tensor, linalg and other "
                     "upstream ops at run time; segops ops always are checked"),
      llvm::cl::init(true)};
};

/// `--segops-to-loops`: to upstream dialects, on tensors, with no runtime. A
/// failed check is a `cf.assert`, which upstream lowers to an abort.
void buildToLoopsPipeline(OpPassManager &pm);

/// `--segops-to-cpu-loops`: the first part of `buildToLLVMPipeline`, up to
/// `scf` loops on memrefs. Its output is for reading, and may change.
void buildToCPULoopsPipeline(OpPassManager &pm, const ToLLVMOptions &options);

/// `--segops-to-llvm`: to the LLVM dialect, for the segops runtime.
void buildToLLVMPipeline(OpPassManager &pm, const ToLLVMOptions &options);

/// Adds the dialect, and the upstream dialects and interface implementations
/// that the pipelines need.
void registerDialects(DialectRegistry &registry);

/// Makes the pipelines and each of their passes known by name.
void registerPassesAndPipelines();

} // namespace mlir::segops

#endif // SEGOPS_PIPELINES_PIPELINES_H
