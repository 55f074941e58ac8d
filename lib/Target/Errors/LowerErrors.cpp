//===- LowerErrors.cpp - The one pass that lowers checks ------------------===//

#include "Sinks.h"
#include "Target/Passes.h"

namespace mlir::segops {
#define GEN_PASS_DEF_LOWERERRORSPASS
#include "Target/Passes.h.inc"
} // namespace mlir::segops

using namespace mlir;
using namespace mlir::segops;

namespace {
struct LowerErrorsPass final
    : segops::impl::LowerErrorsPassBase<LowerErrorsPass> {
  using Base::Base;

  void runOnOperation() override {
    if (failed(lower(getOperation())))
      signalPassFailure();
  }

  LogicalResult lower(ModuleOp root) {
    switch (sink.getValue()) {
    case ErrorSink::Assert:
      errors::lowerToAsserts(root);
      return success();
    case ErrorSink::Runtime:
      return errors::lowerToRuntime(root);
    case ErrorSink::Handler:
      return failure(root.walk([&](ModuleOp module) -> WalkResult {
                           return errors::lowerToHandler(module, handler);
                         })
                         .wasInterrupted());
    case ErrorSink::Device:
      return failure(root.walk([](gpu::GPUModuleOp kernels) -> WalkResult {
                           return errors::lowerToStatusRecord(kernels);
                         })
                         .wasInterrupted());
    case ErrorSink::ReadBack:
      return success(
          llvm::all_of(root.getOps<func::FuncOp>(), [](func::FuncOp func) {
            return succeeded(errors::lowerToReadBack(func));
          }));
    }
    llvm_unreachable("unknown sink");
  }
};
} // namespace
