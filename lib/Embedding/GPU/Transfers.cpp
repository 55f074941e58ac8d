//===- Transfers.cpp - Copies between a host and its device ---------------===//

#include "Transfers.h"

#include "Builder/Types.h"
#include "Embedding/Steps.h"
#include "Target/CUDA/Placement.h"

#include "mlir/Conversion/LLVMCommon/MemRefBuilder.h"
#include "mlir/Conversion/LLVMCommon/TypeConverter.h"
#include "mlir/Dialect/GPU/IR/GPUDialect.h"
#include "llvm/ADT/TypeSwitch.h"

using namespace mlir;
using namespace mlir::segops;
using namespace mlir::segops::host;

static void emitCopy(Emitter &e, Value to, Value from) {
  markAsGenerated(
      gpu::MemcpyOp::create(e, TypeRange(), ValueRange(), to, from));
}

/// One element, as a buffer that starts there. Upstream's copy ignores the
/// offset of a view.
static Value emitElement(Emitter &e, Value buffer, ValueRange indices) {
  auto type =
      MemRefType::get({}, cast<MemRefType>(buffer.getType()).getElementType());
  auto layout = memref::ExtractStridedMetadataOp::create(e, buffer);
  Index position = e.index(layout.getOffset());
  for (auto [index, stride] : llvm::zip_equal(indices, layout.getStrides()))
    position = position + e.index(index) * e.index(stride);
  Index address =
      e.index(memref::ExtractAlignedPointerAsIndexOp::create(e, buffer));
  address = address + position * getElementSize(type.getElementType());
  Value pointer =
      LLVM::IntToPtrOp::create(e, e.getType<LLVM::LLVMPointerType>(),
                               e.integer(e.getI64Type(), address));
  Value view = MemRefDescriptor::fromStaticShape(
      e, e.getLoc(), LLVMTypeConverter(e.getContext()), type, pointer);
  return UnrealizedConversionCastOp::create(e, type, view).getResult(0);
}

static Value emitSlot(Emitter &e, Type element) {
  return emitAtEntry(e, [&]() -> Value {
    return memref::AllocaOp::create(e, MemRefType::get({}, element));
  });
}

static void lower(DeviceLoadOp op) {
  Emitter e(op);
  Value slot = emitSlot(e, op.getType());
  emitCopy(e, slot, emitElement(e, op.getMemref(), op.getIndices()));
  IRRewriter(e).replaceOp(op, e.load(slot, {}));
}

static void lower(DeviceStoreOp op) {
  Emitter e(op);
  Value slot = emitSlot(e, op.getValue().getType());
  e.store(op.getValue(), slot, {});
  emitCopy(e, emitElement(e, op.getMemref(), op.getIndices()), slot);
  op.erase();
}

/// Its source is a constant, so it can be copied as the function starts.
static void lower(ToDeviceOp op) {
  auto func = op->getParentOfType<func::FuncOp>();
  Emitter e(op);
  e.setInsertionPointToStart(&func.front());
  Value constant = e.clone(*op.getSource().getDefiningOp())->getResult(0);
  auto copy = gpu::AllocOp::create(e, op.getType(), /*asyncToken=*/nullptr,
                                   ValueRange(), ValueRange(), ValueRange());
  markAsGenerated(copy);
  emitCopy(e, copy.getMemref(), constant);
  for (auto exit : func.getOps<func::ReturnOp>()) {
    e.setInsertionPoint(exit);
    markAsGenerated(
        gpu::DeallocOp::create(e, TypeRange(), ValueRange(), copy.getMemref()));
  }
  IRRewriter(e).replaceOp(op, copy.getMemref());
}

LogicalResult host::lowerTransfers(ModuleOp module) {
  SmallVector<Operation *> transfers;
  simt::walkOwnOps(module, [&](Operation *op) {
    if (isa<DeviceLoadOp, DeviceStoreOp, ToDeviceOp>(op))
      transfers.push_back(op);
  });
  for (Operation *op : transfers) {
    if (!op->getParentOfType<func::FuncOp>())
      return op->emitError("a buffer can be on the device only in a func.func");
    TypeSwitch<Operation *>(op).Case<DeviceLoadOp, DeviceStoreOp, ToDeviceOp>(
        [](auto op) { lower(op); });
  }
  return success();
}
