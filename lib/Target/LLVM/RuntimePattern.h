//===- RuntimePattern.h - Patterns that call the runtime --------*- C++ -*-===//

#ifndef SEGOPS_LIB_TARGET_LLVM_RUNTIMEPATTERN_H
#define SEGOPS_LIB_TARGET_LLVM_RUNTIMEPATTERN_H

#include "RuntimeCalls.h"

#include "mlir/Conversion/LLVMCommon/Pattern.h"

namespace mlir::segops {

/// Outranks upstream's pattern for the same op.
template <typename OpTy>
struct RuntimePattern : ConvertOpToLLVMPattern<OpTy> {
  RuntimePattern(const LLVMTypeConverter &converter, RuntimeCalls &runtime)
      : ConvertOpToLLVMPattern<OpTy>(converter, /*benefit=*/2),
        runtime(runtime) {}

  RuntimeCalls &runtime;
};

/// For an op whose one result is what the runtime answers to `Query`.
template <typename OpTy, Value (RuntimeCalls::*Query)(ImplicitLocOpBuilder &)>
struct ConvertQuery final : RuntimePattern<OpTy> {
  using RuntimePattern<OpTy>::RuntimePattern;

  LogicalResult
  matchAndRewrite(OpTy op, typename OpTy::Adaptor,
                  ConversionPatternRewriter &rewriter) const override {
    ImplicitLocOpBuilder b(op.getLoc(), rewriter);
    rewriter.replaceOp(op, (this->runtime.*Query)(b));
    return success();
  }
};

/// In the entry block, so that a use in a loop does not grow the stack.
inline Value emitStackSlot(ImplicitLocOpBuilder &b, Type type) {
  OpBuilder::InsertionGuard guard(b);
  b.setInsertionPointToStart(&b.getBlock()->getParent()->front());
  return LLVM::AllocaOp::create(b, b.getType<LLVM::LLVMPointerType>(), type,
                                emitI64(b, 1));
}

/// Patterns for allocation, `launch`, `publish`, `num_threads` and `trace`.
void populateRuntimePatterns(const LLVMTypeConverter &converter,
                             RuntimeCalls &runtime,
                             RewritePatternSet &patterns);

/// Patterns for the other ops that the host runs on the GPU path.
void populateDevicePatterns(const LLVMTypeConverter &converter,
                            RuntimeCalls &runtime, RewritePatternSet &patterns);

} // namespace mlir::segops

#endif // SEGOPS_LIB_TARGET_LLVM_RUNTIMEPATTERN_H
