//===- RuntimePatterns.cpp - Ops that become calls to the runtime ---------===//

#include "RuntimePattern.h"

#include "Dialect/Internal/Internal.h"

#include "mlir/Dialect/GPU/IR/GPUDialect.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/Dialect/Utils/StaticValueUtils.h"

using namespace mlir;
using namespace mlir::segops;

/// The first result that `buffer`, or a view of it, is published as.
static std::optional<int64_t> findSlot(Value buffer) {
  std::optional<int64_t> first;
  for (Operation *user : buffer.getUsers()) {
    std::optional<int64_t> slot;
    if (auto publish = dyn_cast<PublishOp>(user))
      slot = getConstantIntValue(publish.getSlot());
    else if (isa<ViewLikeOpInterface, memref::ExtractStridedMetadataOp>(user))
      slot = findSlot(user->getResult(0));
    if (slot)
      first = std::min(*slot, first.value_or(*slot));
  }
  return first;
}

namespace {
/// Unlike upstream's lowering, the runtime tests for overflow and for null.
template <typename OpTy>
struct ConvertAlloc final : RuntimePattern<OpTy> {
  using RuntimePattern<OpTy>::RuntimePattern;

  LogicalResult
  matchAndRewrite(OpTy op, typename OpTy::Adaptor adaptor,
                  ConversionPatternRewriter &rewriter) const override {
    MemRefType type = op.getType();
    if (!this->isConvertibleAndHasIdentityMaps(type))
      return rewriter.notifyMatchFailure(op, "not an identity layout");
    ImplicitLocOpBuilder b(op.getLoc(), rewriter);
    SmallVector<Value> sizes, strides;
    Value numElements;
    this->getMemRefDescriptorSizes(b.getLoc(), type, adaptor.getDynamicSizes(),
                                   rewriter, sizes, strides, numElements,
                                   /*sizeInBytes=*/false);
    constexpr bool kOnDevice = std::is_same_v<OpTy, gpu::AllocOp>;
    Value size =
        this->getSizeInBytes(b.getLoc(), type.getElementType(), rewriter);
    std::optional<int64_t> slot = findSlot(op.getMemref());
    Value data = slot && !kOnDevice
                     ? this->runtime.allocateResult(b, *slot, size, sizes)
                     : this->runtime.allocate(b, size, sizes, kOnDevice);
    rewriter.replaceOp(
        op, {this->createMemRefDescriptor(b.getLoc(), type, data, data, sizes,
                                          strides, rewriter)});
    return success();
  }
};

template <typename OpTy>
struct ConvertDealloc final : RuntimePattern<OpTy> {
  using RuntimePattern<OpTy>::RuntimePattern;

  LogicalResult
  matchAndRewrite(OpTy op, typename OpTy::Adaptor adaptor,
                  ConversionPatternRewriter &rewriter) const override {
    if (!isa<MemRefType>(op.getMemref().getType()))
      return rewriter.notifyMatchFailure(op, "unranked");
    ImplicitLocOpBuilder b(op.getLoc(), rewriter);
    this->runtime.release(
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
    Value elementSize = getSizeInBytes(loc, type.getElementType(), rewriter);
    Value slot = adaptor.getSlot();
    if (op.getOnDevice())
      runtime.publishOnDevice(b, slot, data, elementSize, sizes);
    else
      runtime.publish(b, slot, data, elementSize, sizes, strides);
    rewriter.eraseOp(op);
    return success();
  }
};

using ConvertNumThreads = ConvertQuery<NumThreadsOp, &RuntimeCalls::numThreads>;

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
    Value closure = emitStackSlot(b, closureType);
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
  patterns
      .add<ConvertAlloc<memref::AllocOp>, ConvertAlloc<gpu::AllocOp>,
           ConvertDealloc<memref::DeallocOp>, ConvertDealloc<gpu::DeallocOp>,
           ConvertLaunch, ConvertNumThreads, ConvertPublish, ConvertTrace>(
          converter, runtime);
}
