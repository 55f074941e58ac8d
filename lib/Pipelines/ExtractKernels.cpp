//===- ExtractKernels.cpp - A pipeline for our ops alone ------------------===//

#include "Embedding/Kernels.h"
#include "Internal.h"
#include "Target/Passes.h"

#include "mlir/Pass/PassManager.h"

namespace mlir::segops {
#define GEN_PASS_DEF_EXTRACTKERNELSPASS
#include "Target/Passes.h.inc"
} // namespace mlir::segops

using namespace mlir;
using namespace mlir::segops;

namespace {
struct ExtractKernelsPass final
    : segops::impl::ExtractKernelsPassBase<ExtractKernelsPass> {
  using Base::Base;

  OpPassManager getKernelPipeline() const {
    OpPassManager pm(ModuleOp::getOperationName());
    if (gpu)
      buildGPUKernelPipeline(pm, deterministic);
    else
      buildKernelPipeline(pm);
    return pm;
  }

  void getDependentDialects(DialectRegistry &registry) const override {
    Base::getDependentDialects(registry);
    getKernelPipeline().getDependentDialects(registry);
  }

  void runOnOperation() override {
    OpPassManager pm = getKernelPipeline();
    auto lower = [&](ModuleOp kernels) { return runPipeline(pm, kernels); };
    WalkResult walk = getOperation().walk([&](ModuleOp module) -> WalkResult {
      return host::extractKernels(module, lower);
    });
    if (walk.wasInterrupted())
      signalPassFailure();
  }
};
} // namespace
