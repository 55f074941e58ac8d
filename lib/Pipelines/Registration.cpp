//===- Registration.cpp - What a tool needs to use segops -----------------===//

#include "Internal.h"
#include "Target/Passes.h"
#include "Transforms/Passes.h"
#include "segops/Pipelines/Pipelines.h"

#include "mlir/Dialect/Func/Extensions/InlinerExtension.h"
#include "mlir/InitAllDialects.h"

#include <mutex>

using namespace mlir;

void segops::registerDialects(DialectRegistry &registry) {
  registry.insert<SegopsDialect, SegopsInternalDialect>();
  registerBufferizableOpInterfaceExternalModels(registry);
  registerTilingInterfaceExternalModels(registry);
  registerValueBoundsOpInterfaceExternalModels(registry);
  // Upstream dialects promise interfaces that other dialects implement, and
  // abort if one is missing, so a subset is hard to get right.
  registerAllDialects(registry);
  func::registerInlinerExtension(registry);
}

namespace {
struct PrepareOptions : PassPipelineOptions<PrepareOptions> {
  enum class Target : uint8_t { CPU, GPU };
  Option<Target> target{
      *this, "target", llvm::cl::desc("Where the kernels will run"),
      llvm::cl::init(Target::CPU),
      llvm::cl::values(
          clEnumValN(Target::CPU, "cpu", "For --segops-expand-cpu"),
          clEnumValN(Target::GPU, "gpu", "For --segops-expand-gpu"))};
};

struct ToCPULoopsOptions : segops::ToLLVMOptions {
  Option<std::string> strategy{
      *this, "strategy",
      llvm::cl::desc("Emit only this strategy, such as few-keys, for each "
                     "reduction that it can handle")};
};
} // namespace

static void registerOnce() {
  using namespace segops;
  registerTransformsPasses();
  registerTargetPasses();
  PassPipelineRegistration<PrepareOptions>(
      "segops-prepare",
      "For a host, on tensors: turn segops into fused primitives",
      [](OpPassManager &pm, const PrepareOptions &options) {
        if (options.target == PrepareOptions::Target::GPU)
          buildPrepareForGPUPipeline(pm);
        else
          buildPreparePipeline(pm);
      });
  PassPipelineRegistration<ExpandCPUOptions>(
      "segops-expand-cpu",
      "For a host, on memrefs: turn those primitives into tuned kernels",
      buildExpandCPUPipeline);
  PassPipelineRegistration<ExpandGPUOptions>(
      "segops-expand-gpu",
      "For a host, on memrefs: turn those primitives into launches on a GPU",
      buildExpandGPUPipeline);
  PassPipelineRegistration<>(
      "segops-to-loops",
      "Lower segops to plain loops in upstream dialects, with no runtime",
      buildToLoopsPipeline);
  PassPipelineRegistration<ToCPULoopsOptions>(
      "segops-to-cpu-loops",
      "Run --segops-to-llvm only as far as its loops, to read them",
      [](OpPassManager &pm, const ToCPULoopsOptions &options) {
        buildStrategyLoopsPipeline(pm, options, options.strategy);
      });
  PassPipelineRegistration<ToLLVMOptions>(
      "segops-to-llvm",
      "Lower segops, and the code around it, to the LLVM dialect for the CPU",
      buildToLLVMPipeline);
  PassPipelineRegistration<ToNVVMOptions>(
      "segops-to-gpu-loops",
      "Run --segops-to-nvvm only as far as its kernels' loops, to read them",
      buildToGPULoopsPipeline);
  PassPipelineRegistration<ToNVVMOptions>(
      "segops-to-nvvm",
      "Lower segops, and the code around it, to NVVM kernels and their host "
      "code",
      buildToNVVMPipeline);
}

void segops::registerPassesAndPipelines() {
  static std::once_flag once;
  std::call_once(once, registerOnce);
}
