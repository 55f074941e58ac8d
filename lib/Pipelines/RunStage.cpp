//===- RunStage.cpp - Passes that run once on a module --------------------===//

#include "Internal.h"
#include "Transforms/Passes.h"

namespace mlir::segops {
#define GEN_PASS_DEF_RUNSTAGEPASS
#include "Transforms/Passes.h.inc"
} // namespace mlir::segops

using namespace mlir;
using namespace mlir::segops;

namespace {
struct RunStagePass final : segops::impl::RunStagePassBase<RunStagePass> {
  using Base::Base;

  void getDependentDialects(DialectRegistry &registry) const override {
    for (const OpPassManager &pipeline : pipelines)
      pipeline.getDependentDialects(registry);
  }

  void runOnOperation() override {
    ModuleOp module = getOperation();
    auto name = StringAttr::get(&getContext(), stage.getValue());
    Attribute reached = module->getAttr(kStageAttrName);
    if (reached == name)
      return;
    if (reached) {
      emitError(module.getLoc()) << "the module has been lowered to " << reached
                                 << ", so it cannot be lowered to " << name;
      return signalPassFailure();
    }
    for (OpPassManager &pipeline : pipelines)
      if (failed(runPipeline(pipeline, module)))
        return signalPassFailure();
    module->setAttr(kStageAttrName, name);
  }
};
} // namespace
