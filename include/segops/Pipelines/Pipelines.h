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

struct ToNVVMOptions : PassPipelineOptions<ToNVVMOptions> {
  Option<std::string> chip{
      *this, "chip", llvm::cl::desc("The GPU to compile for: sm_75 or later"),
      llvm::cl::init("sm_80")};
  Option<std::string> format{
      *this, "format",
      llvm::cl::desc("What the kernels end as: nvvm (the dialect), ptx, or "
                     "cubin, which needs the CUDA Toolkit"),
      llvm::cl::init("nvvm")};
  Option<bool> deterministic{
      *this, "deterministic",
      llvm::cl::desc("Give the same bits on every run, by sorting instead of "
                     "atomics on floats"),
      llvm::cl::init(false)};
  Option<bool> guardUpstreamOps{*this, "guard-upstream-ops",
                                llvm::cl::desc("As for --segops-to-llvm"),
                                llvm::cl::init(true)};
};

struct ExpandCPUOptions : PassPipelineOptions<ExpandCPUOptions> {
  Option<int64_t> threads{
      *this, "threads",
      llvm::cl::desc("The number of threads to cut the work for; any number "
                     "can run it, with the same results"),
      llvm::cl::init(8)};
  Option<std::string> allocate{
      *this, "allocate",
      llvm::cl::desc(
          "A function like malloc, for the kernels' scratch memory")};
  Option<std::string> deallocate{
      *this, "deallocate", llvm::cl::desc("The function like free for that")};
  Option<std::string> errorHandler{
      *this, "error-handler",
      llvm::cl::desc("A function void(const char *where, const char *message). "
                     "Errors then return, and each function that can fail gets "
                     "a last result that says whether it succeeded")};
};

struct ExpandGPUOptions : PassPipelineOptions<ExpandGPUOptions> {
  Option<bool> deterministic{*this, "deterministic",
                             llvm::cl::desc("As for --segops-to-nvvm"),
                             llvm::cl::init(false)};
  Option<std::string> errorHandler{
      *this, "error-handler", llvm::cl::desc("As for --segops-expand-cpu")};
};

/// `--segops-prepare`: on tensors, from the public ops to fused primitives. The
/// rest of the module stays as it is.
void buildPreparePipeline(OpPassManager &pm);

/// `--segops-expand-cpu`: after the caller's bufferization and deallocation,
/// from those primitives to tuned kernels in upstream dialects.
void buildExpandCPUPipeline(OpPassManager &pm, const ExpandCPUOptions &options);

/// `--segops-prepare="target=gpu"`: the first step, for kernels on a GPU.
void buildPrepareForGPUPipeline(OpPassManager &pm);

/// `--segops-expand-gpu`: the second, to `gpu.launch` and other upstream ops.
void buildExpandGPUPipeline(OpPassManager &pm, const ExpandGPUOptions &options);

/// `--segops-import-tensor-ops`: from `tensor.gather` and `tensor.scatter` to
/// segops.
void buildImportTensorOpsPipeline(OpPassManager &pm);

/// `--segops-differentiate`: adds a forward and a backward function for
/// `function`. With no `arguments`, every tensor of floats gets a gradient.
void buildDifferentiatePipeline(OpPassManager &pm, StringRef function,
                                ArrayRef<unsigned> arguments = {});

/// `--segops-to-loops`: to upstream dialects, on tensors, with no runtime. A
/// failed check is a `cf.assert`, which upstream lowers to an abort.
void buildToLoopsPipeline(OpPassManager &pm);

/// `--segops-to-cpu-loops`: the first part of `buildToLLVMPipeline`, up to
/// `scf` loops on memrefs. Its output is for reading, and may change.
void buildToCPULoopsPipeline(OpPassManager &pm, const ToLLVMOptions &options);

/// `--segops-to-llvm`: to the LLVM dialect, for the segops runtime.
void buildToLLVMPipeline(OpPassManager &pm, const ToLLVMOptions &options);

/// `--segops-to-gpu-loops`: the first part of `buildToNVVMPipeline`, up to
/// `scf` loops in `gpu.launch` ops. Its output is for reading, and may change.
void buildToGPULoopsPipeline(OpPassManager &pm, const ToNVVMOptions &options);

/// `--segops-to-nvvm`: to host code in the LLVM dialect, for the segops
/// runtime, and one `gpu.module` or `gpu.binary` of kernels.
void buildToNVVMPipeline(OpPassManager &pm, const ToNVVMOptions &options);

/// Adds the dialect, and the upstream dialects and interface implementations
/// that the pipelines need.
void registerDialects(DialectRegistry &registry);

/// Lets what TensorFlow exports parse, as `tf` ops that nothing verifies. Not
/// for a compiler that has TensorFlow's own dialects.
void registerTensorFlowStubs(DialectRegistry &registry);

/// `--segops-import-tf`: from such ops to segops and upstream dialects.
void buildImportTensorFlowPipeline(OpPassManager &pm);

/// Likewise for StableHLO and CHLO in their generic form, and for the scatters
/// of torch-mlir and IREE in either form.
void registerStableHLOStubs(DialectRegistry &registry);

/// `--segops-import-stablehlo`, whose option `keepOthers` leaves every op but
/// the scatters and gathers.
void buildImportStableHLOPipeline(OpPassManager &pm, bool keepOthers = false);

/// Makes the pipelines and each of their passes known by name.
void registerPassesAndPipelines();

} // namespace mlir::segops

#endif // SEGOPS_PIPELINES_PIPELINES_H
