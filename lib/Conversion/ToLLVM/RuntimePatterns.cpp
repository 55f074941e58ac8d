//===- RuntimePatterns.cpp - Ops that become calls to the runtime ---------===//

#include "RuntimeCalls.h"

#include "segops/Dialect/IR/Segops.h"

#include "mlir/Conversion/LLVMCommon/Pattern.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"

using namespace mlir;
using namespace mlir::segops;

namespace {
/// Outranks upstream's pattern for the same op.
template <typename OpTy>
struct RuntimePattern : ConvertOpToLLVMPattern<OpTy> {
  RuntimePattern(const LLVMTypeConverter &converter, RuntimeCalls &runtime)
      : ConvertOpToLLVMPattern<OpTy>(converter, /*benefit=*/2),
        runtime(runtime) {}

  RuntimeCalls &runtime;
};

/// Unlike upstream's lowering, the runtime tests for overflow and for null.
struct ConvertAlloc final : RuntimePattern<memref::AllocOp> {
  using RuntimePattern::RuntimePattern;

  LogicalResult
  matchAndRewrite(memref::AllocOp op, OpAdaptor adaptor,
                  ConversionPatternRewriter &rewriter) const override {
    MemRefType type = op.getType();
    if (!isConvertibleAndHasIdentityMaps(type))
      return rewriter.notifyMatchFailure(op, "not an identity layout");
    ImplicitLocOpBuilder b(op.getLoc(), rewriter);
    SmallVector<Value> sizes, strides;
    Value numElements;
    getMemRefDescriptorSizes(b.getLoc(), type, adaptor.getDynamicSizes(),
                             rewriter, sizes, strides, numElements,
                             /*sizeInBytes=*/false);
    Value data = runtime.allocate(
        b, getSizeInBytes(b.getLoc(), type.getElementType(), rewriter), sizes);
    rewriter.replaceOp(op, {createMemRefDescriptor(b.getLoc(), type, data, data,
                                                   sizes, strides, rewriter)});
    return success();
  }
};

struct ConvertDealloc final : RuntimePattern<memref::DeallocOp> {
  using RuntimePattern::RuntimePattern;

  LogicalResult
  matchAndRewrite(memref::DeallocOp op, OpAdaptor adaptor,
                  ConversionPatternRewriter &rewriter) const override {
    if (!isa<MemRefType>(op.getMemref().getType()))
      return rewriter.notifyMatchFailure(op, "unranked");
    ImplicitLocOpBuilder b(op.getLoc(), rewriter);
    runtime.release(
        b, MemRefDescriptor(adaptor.getMemref()).allocatedPtr(b, b.getLoc()));
    rewriter.eraseOp(op);
    return success();
  }
};

struct ConvertPublish final : RuntimePattern<PublishOp> {
  using RuntimePattern::RuntimePattern;

  LogicalResult
  matchAndRewrite(PublishOp op, OpAdaptor adaptor,
                  ConversionPatternRewriter &rewriter) const override {
    auto type = dyn_cast<MemRefType>(op.getBuffer().getType());
    if (!type)
      return rewriter.notifyMatchFailure(op, "not bufferized");
    Location loc = op.getLoc();
    ImplicitLocOpBuilder b(loc, rewriter);
    MemRefDescriptor buffer(adaptor.getBuffer());
    SmallVector<Value> sizes, strides;
    for (unsigned dim : llvm::seq<unsigned>(type.getRank())) {
      sizes.push_back(buffer.size(b, loc, dim));
      strides.push_back(buffer.stride(b, loc, dim));
    }
    Value data = buffer.bufferPtr(b, loc, *getTypeConverter(), type);
    runtime.publish(b, op.getSlotAttr().getInt(), data,
                    getSizeInBytes(loc, type.getElementType(), rewriter), sizes,
                    strides);
    rewriter.eraseOp(op);
    return success();
  }
};

struct ConvertNumThreads final : RuntimePattern<NumThreadsOp> {
  using RuntimePattern::RuntimePattern;

  LogicalResult
  matchAndRewrite(NumThreadsOp op, OpAdaptor,
                  ConversionPatternRewriter &rewriter) const override {
    ImplicitLocOpBuilder b(op.getLoc(), rewriter);
    rewriter.replaceOp(op, runtime.numThreads(b));
    return success();
  }
};

struct ConvertTrace final : RuntimePattern<TraceOp> {
  using RuntimePattern::RuntimePattern;

  LogicalResult
  matchAndRewrite(TraceOp op, OpAdaptor adaptor,
                  ConversionPatternRewriter &rewriter) const override {
    ImplicitLocOpBuilder b(op.getLoc(), rewriter);
    runtime.trace(b, op.getMessage(), adaptor.getArguments());
    rewriter.eraseOp(op);
    return success();
  }
};

/// Stores the captures in a closure on the stack, for a `runtime::TaskFn` that
/// loads them and calls the task.
struct ConvertLaunch final : RuntimePattern<LaunchOp> {
  using RuntimePattern::RuntimePattern;

  LogicalResult
  matchAndRewrite(LaunchOp op, OpAdaptor adaptor,
                  ConversionPatternRewriter &rewriter) const override {
    ImplicitLocOpBuilder b(op.getLoc(), rewriter);
    SmallVector<Value> fields = getTypeConverter()->promoteOperands(
        b.getLoc(), op.getCaptures(), adaptor.getCaptures(), b);
    auto closureType = LLVM::LLVMStructType::getLiteral(
        getContext(), llvm::to_vector(ValueRange(fields).getTypes()));
    Value closure;
    {
      // In the entry block, so that a launch in a loop does not grow the stack.
      OpBuilder::InsertionGuard guard(b);
      b.setInsertionPointToStart(&op->getParentRegion()->front());
      closure =
          LLVM::AllocaOp::create(b, getPtrType(), closureType, emitI64(b, 1));
    }
    for (auto [number, field] : llvm::enumerate(fields))
      LLVM::StoreOp::create(b, field,
                            getField(b, closure, closureType, number));
    Value thunk = LLVM::AddressOfOp::create(b, createThunk(op, closureType));
    runtime.parallelFor(b, adaptor.getNumTasks(), thunk, closure);
    rewriter.eraseOp(op);
    return success();
  }

  Value getField(ImplicitLocOpBuilder &b, Value closure, Type closureType,
                 size_t number) const {
    return LLVM::GEPOp::create(
        b, getPtrType(), closureType, closure,
        ArrayRef<LLVM::GEPArg>{0, static_cast<int32_t>(number)});
  }

  LLVM::LLVMFuncOp createThunk(LaunchOp op,
                               LLVM::LLVMStructType closureType) const {
    ImplicitLocOpBuilder b(op.getLoc(), getContext());
    auto thunk = LLVM::LLVMFuncOp::create(
        b, (op.getCallee() + ".start").str(),
        LLVM::LLVMFunctionType::get(
            getVoidType(), {getPtrType(), b.getI64Type(), getPtrType()}),
        LLVM::Linkage::Internal);
    runtime.insert(thunk);
    b.setInsertionPointToStart(thunk.addEntryBlock(b));
    SmallVector<Value> arguments = {thunk.getArgument(0), thunk.getArgument(1)};
    for (auto [number, type] : llvm::enumerate(closureType.getBody()))
      arguments.push_back(LLVM::LoadOp::create(
          b, type, getField(b, thunk.getArgument(2), closureType, number)));
    LLVM::CallOp::create(b, TypeRange(), op.getCalleeAttr(), arguments);
    LLVM::ReturnOp::create(b, ValueRange());
    return thunk;
  }
};
} // namespace

void segops::populateRuntimePatterns(const LLVMTypeConverter &converter,
                                     RuntimeCalls &runtime,
                                     RewritePatternSet &patterns) {
  patterns.add<ConvertAlloc, ConvertDealloc, ConvertLaunch, ConvertNumThreads,
               ConvertPublish, ConvertTrace>(converter, runtime);
}
