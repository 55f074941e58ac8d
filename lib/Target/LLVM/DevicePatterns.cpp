//===- DevicePatterns.cpp - The host's side of the GPU path ---------------===//

#include "RuntimePattern.h"

#include "Dialect/Internal/Internal.h"
#include "Target/CUDA/Launch.h"

using namespace mlir;
using namespace mlir::segops;

/// The device reads a whole byte, of which a store of `i1` defines one bit.
static Value widenBool(ImplicitLocOpBuilder &b, Value value) {
  if (!value.getType().isInteger(1))
    return value;
  return LLVM::ZExtOp::create(b, b.getI8Type(), value);
}

namespace {
using ConvertNumMultiprocessors =
    ConvertQuery<NumMultiprocessorsOp, &RuntimeCalls::numMultiprocessors>;
using ConvertMaxSharedBytes =
    ConvertQuery<MaxSharedBytesOp, &RuntimeCalls::maxSharedBytes>;

struct ConvertResidentBlocks final : RuntimePattern<ResidentBlocksOp> {
  using RuntimePattern::RuntimePattern;

  LogicalResult
  matchAndRewrite(ResidentBlocksOp op, OpAdaptor adaptor,
                  ConversionPatternRewriter &rewriter) const override {
    std::optional<StringRef> kernel = op.getKernel();
    if (!kernel)
      return rewriter.notifyMatchFailure(op, "no launch has named it");
    ImplicitLocOpBuilder b(op.getLoc(), rewriter);
    rewriter.replaceOp(op,
                       runtime.residentBlocks(b, *kernel, adaptor.getThreads(),
                                              adaptor.getSharedBytes()));
    return success();
  }
};

struct ConvertToDevice final : RuntimePattern<ToDeviceOp> {
  using RuntimePattern::RuntimePattern;

  LogicalResult
  matchAndRewrite(ToDeviceOp op, OpAdaptor adaptor,
                  ConversionPatternRewriter &rewriter) const override {
    MemRefType type = op.getType();
    if (!isConvertibleAndHasIdentityMaps(type))
      return rewriter.notifyMatchFailure(op, "not an identity layout");
    Location loc = op.getLoc();
    ImplicitLocOpBuilder b(loc, rewriter);
    MemRefDescriptor buffer(adaptor.getSource());
    Value bytes = getSizeInBytes(loc, type.getElementType(), rewriter);
    for (unsigned dim : llvm::seq<unsigned>(type.getRank()))
      bytes = LLVM::MulOp::create(b, bytes, buffer.size(b, loc, dim));
    Value copy =
        runtime.toDevice(b, buffer.alignedPtr(b, loc), bytes, op.getConstant());
    buffer.setAllocatedPtr(b, loc, copy);
    buffer.setAlignedPtr(b, loc, copy);
    rewriter.replaceOp(op, {buffer});
    return success();
  }
};

struct ConvertDeviceLoad final : RuntimePattern<DeviceLoadOp> {
  using RuntimePattern::RuntimePattern;

  LogicalResult
  matchAndRewrite(DeviceLoadOp op, OpAdaptor adaptor,
                  ConversionPatternRewriter &rewriter) const override {
    ImplicitLocOpBuilder b(op.getLoc(), rewriter);
    Type type = getTypeConverter()->convertType(op.getType());
    Value element = emitStackSlot(b, type);
    Value address =
        getStridedElementPtr(rewriter, b.getLoc(), op.getMemref().getType(),
                             adaptor.getMemref(), adaptor.getIndices());
    runtime.readDevice(b, element, address,
                       getSizeInBytes(b.getLoc(), op.getType(), rewriter));
    rewriter.replaceOpWithNewOp<LLVM::LoadOp>(op, type, element);
    return success();
  }
};

struct ConvertDeviceStore final : RuntimePattern<DeviceStoreOp> {
  using RuntimePattern::RuntimePattern;

  LogicalResult
  matchAndRewrite(DeviceStoreOp op, OpAdaptor adaptor,
                  ConversionPatternRewriter &rewriter) const override {
    ImplicitLocOpBuilder b(op.getLoc(), rewriter);
    Value element = emitStackSlot(b, adaptor.getValue().getType());
    LLVM::StoreOp::create(b, widenBool(b, adaptor.getValue()), element);
    Value address =
        getStridedElementPtr(rewriter, b.getLoc(), op.getMemref().getType(),
                             adaptor.getMemref(), adaptor.getIndices());
    runtime.writeDevice(
        b, address, element,
        getSizeInBytes(b.getLoc(), op.getValue().getType(), rewriter));
    rewriter.eraseOp(op);
    return success();
  }
};

/// The driver takes a pointer to each argument, and copies what they point to.
struct ConvertLaunchKernel final : RuntimePattern<LaunchKernelOp> {
  using RuntimePattern::RuntimePattern;

  LogicalResult
  matchAndRewrite(LaunchKernelOp op, OpAdaptor adaptor,
                  ConversionPatternRewriter &rewriter) const override {
    ImplicitLocOpBuilder b(op.getLoc(), rewriter);
    SmallVector<Value> pointers;
    for (Value field : getTypeConverter()->promoteOperands(
             b.getLoc(), op.getCaptures(), adaptor.getCaptures(), b)) {
      pointers.push_back(emitStackSlot(b, field.getType()));
      LLVM::StoreOp::create(b, widenBool(b, field), pointers.back());
    }
    runtime.launchKernel(b, op.getKernel(), adaptor.getBlocks(),
                         adaptor.getThreads(), adaptor.getSharedBytes(),
                         op->hasAttr(simt::kHasCountersAttrName), pointers);
    rewriter.eraseOp(op);
    return success();
  }
};
} // namespace

void segops::populateDevicePatterns(const LLVMTypeConverter &converter,
                                    RuntimeCalls &runtime,
                                    RewritePatternSet &patterns) {
  patterns.add<ConvertDeviceLoad, ConvertDeviceStore, ConvertLaunchKernel,
               ConvertMaxSharedBytes, ConvertNumMultiprocessors,
               ConvertResidentBlocks, ConvertToDevice>(converter, runtime);
}
