//===- ConvertToLLVM.cpp - The last step, into the LLVM dialect -----------===//

#include "RuntimePattern.h"

#include "Target/Common/ToLLVM.h"
#include "Target/Passes.h"

#include "mlir/Conversion/LLVMCommon/ConversionTarget.h"
#include "mlir/Conversion/LLVMCommon/TypeConverter.h"

namespace mlir::segops {
#define GEN_PASS_DEF_CONVERTTOLLVMPASS
#include "Target/Passes.h.inc"
} // namespace mlir::segops

using namespace mlir;
using namespace mlir::segops;

/// Whether every call to the runtime will find a context to pass.
static LogicalResult verifyContexts(ModuleOp module) {
  WalkResult walk = module.walk<WalkOrder::PreOrder>([&](Operation *op)
                                                         -> WalkResult {
    if (op != module && isa<ModuleOp>(op))
      return op->emitOpError(
          "cannot be nested: put all functions in one module");
    if (!isa<memref::AllocOp, memref::DeallocOp, gpu::AllocOp, gpu::DeallocOp>(
            op) &&
        !isa_and_present<SegopsInternalDialect>(op->getDialect()))
      return success();
    auto func = dyn_cast<func::FuncOp>(op->getParentOp());
    if (func && func.getNumArguments() > 0 &&
        isa<LLVM::LLVMPointerType>(func.getArgumentTypes().front()))
      return success();
    return op->emitOpError(
        "must be directly inside a function that takes the runtime's context");
  });
  return failure(walk.wasInterrupted());
}

/// Tells LLVM what upstream's conversion of functions does not.
static void annotate(LLVM::LLVMFuncOp func) {
  if (func.isExternal())
    return;
  if (func.isPrivate())
    func.setLinkage(LLVM::Linkage::Internal);
  // Nothing throws. A function that might gets an unwind table, and the time
  // that the JIT takes to link those grows faster than their number squared.
  func.setNoUnwind(true);
  // A kernel that was inlined would be compiled once for each of its calls. Its
  // tasks, which return nothing, have only one caller.
  if (func->removeAttr(kKernelAttrName) && func.getNumResults() > 0)
    func.setNoInline(true);
  func->removeAttr(kStrategyAttrName);
  // This spares the row loops their run-time tests for overlap.
  if (func->removeAttr(kDisjointAttrName))
    for (BlockArgument argument : func.getArguments().drop_front())
      if (isa<LLVM::LLVMPointerType>(argument.getType()))
        func.setArgAttr(argument.getArgNumber(),
                        LLVM::LLVMDialect::getNoAliasAttrName(),
                        UnitAttr::get(func.getContext()));
}

namespace {
struct ConvertToLLVMPass final
    : segops::impl::ConvertToLLVMPassBase<ConvertToLLVMPass> {
  void runOnOperation() override {
    ModuleOp module = getOperation();
    if (failed(verifyContexts(module)) || failed(wrapEntryPoints(module)))
      return signalPassFailure();

    LLVMTypeConverter converter(&getContext());
    RuntimeCalls runtime(module);
    RewritePatternSet patterns(&getContext());
    populateRuntimePatterns(converter, runtime, patterns);
    populateDevicePatterns(converter, runtime, patterns);
    SymbolTableCollection symbols;
    populateUpstreamToLLVMPatterns(converter, symbols, patterns);

    LLVMConversionTarget target(getContext());
    target.addLegalOp<ModuleOp, gpu::GPUModuleOp, gpu::BinaryOp>();
    target.markOpRecursivelyLegal<gpu::GPUModuleOp>();
    if (failed(applyFullConversion(module, target, std::move(patterns))))
      return signalPassFailure();
    readBooleansAsBytes(module);
    defineDeferredKernels(module, runtime);
    llvm::for_each(module.getOps<LLVM::LLVMFuncOp>(), annotate);
  }
};
} // namespace
