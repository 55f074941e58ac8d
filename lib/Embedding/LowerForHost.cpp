//===- LowerForHost.cpp - Kernels that need no runtime --------------------===//

#include "Steps.h"

#include "Runtime/System/ThreadPool.h"
#include "Target/Passes.h"

#include "llvm/ADT/TypeSwitch.h"

namespace mlir::segops {
#define GEN_PASS_DEF_LOWERFORHOSTPASS
#include "Target/Passes.h.inc"
} // namespace mlir::segops

using namespace mlir;
using namespace mlir::segops;
using namespace mlir::segops::host;
using runtime::ThreadPool;

namespace {
class LowerForHostPass final
    : public segops::impl::LowerForHostPassBase<LowerForHostPass> {
public:
  using Base::Base;

private:
  void runOnOperation() override {
    // Inner modules come first, and then hold nothing more to lower.
    if (failed(checkOptions()) ||
        getOperation()
            .walk([&](ModuleOp module) -> WalkResult { return lower(module); })
            .wasInterrupted())
      signalPassFailure();
  }

  LogicalResult checkOptions() {
    Location loc = getOperation().getLoc();
    if (threads < 1 || threads > ThreadPool::kMaxThreads)
      return emitError(loc)
             << "expected `threads` to be in [1, " << ThreadPool::kMaxThreads
             << "], but found " << threads.getValue();
    if (allocate.empty() != deallocate.empty())
      return emitError(loc, "expected both `allocate` and `deallocate`, or "
                            "neither");
    return success();
  }

  LogicalResult requireAllocator(Imports &imports) {
    using LLVM::LLVMFunctionType;
    Builder types(&getContext());
    Type pointer = types.getType<LLVM::LLVMPointerType>();
    Type nothing = types.getType<LLVM::LLVMVoidType>();
    return success(
        succeeded(imports.require(
            allocate, LLVMFunctionType::get(pointer, types.getI64Type()))) &&
        succeeded(imports.require(deallocate,
                                  LLVMFunctionType::get(nothing, pointer))));
  }

  void lowerPlumbing(Operation *op, Imports &imports) {
    IRRewriter rewriter(op);
    TypeSwitch<Operation *>(op)
        .Case([&](LaunchOp op) { lowerLaunch(op, imports); })
        .Case([&](TraceOp op) { op.erase(); })
        .Case([&](NumThreadsOp op) {
          rewriter.replaceOpWithNewOp<arith::ConstantIndexOp>(op, threads);
        })
        .Case([&](SignCastOp op) {
          rewriter.replaceOpWithNewOp<UnrealizedConversionCastOp>(
              op, op.getType(), op.getSource());
        });
  }

  LogicalResult lower(ModuleOp module) {
    Imports imports(module);
    module.walk([&](Operation *op) { lowerPlumbing(op, imports); });

    for (func::FuncOp kernel :
         llvm::filter_to_vector(module.getOps<func::FuncOp>(), isKernel)) {
      if (!allocate.empty()) {
        if (failed(requireAllocator(imports)))
          return failure();
        useAllocator(kernel, imports, allocate, deallocate);
      }
      for (StringRef name :
           {kKernelAttrName, kStrategyAttrName, kDisjointAttrName})
        kernel->removeAttr(name);
      // Or two object files with like kernels could not be linked together.
      kernel->setAttr(
          "llvm.linkage",
          LLVM::LinkageAttr::get(&getContext(), LLVM::Linkage::Internal));
    }
    return success();
  }
};
} // namespace
