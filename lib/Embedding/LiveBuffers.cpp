//===- LiveBuffers.cpp - What to free on an early return ------------------===//

#include "LiveBuffers.h"

#include "Steps.h"

#include "mlir/Dialect/Bufferization/Transforms/BufferViewFlowAnalysis.h"
#include "mlir/Dialect/GPU/IR/GPUDialect.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/Dialect/SCF/IR/SCF.h"

using namespace mlir;
using namespace mlir::segops;
using namespace mlir::segops::host;

bool host::isSequentialControlFlow(Operation *op) {
  return isa<scf::ExecuteRegionOp, scf::ForOp, scf::IfOp, scf::IndexSwitchOp,
             scf::WhileOp>(op);
}

static bool isBuffer(Value value) {
  auto type = dyn_cast<MemRefType>(value.getType());
  return type && type.isStrided() && !type.getMemorySpace();
}

static bool isFreedBy(Value buffer, Operation *op) {
  return hasEffect<MemoryEffects::Free>(op, buffer);
}

/// By the convention of upstream's deallocation, what a call returns is new.
static bool isNew(OpResult buffer) {
  Operation *op = buffer.getOwner();
  return isa<CallOpInterface>(op) ||
         (hasEffect<MemoryEffects::Allocate>(op, buffer) &&
          !isa<memref::AllocaOp>(op));
}

static bool isOnDevice(OpResult buffer) {
  auto places = buffer.getOwner()->getAttrOfType<DenseBoolArrayAttr>(
      kDeviceResultsAttrName);
  return isa<gpu::AllocOp>(buffer.getOwner()) ||
         (places && places[buffer.getResultNumber()]);
}

static bool isFreedOrReturned(Value buffer,
                              const BufferViewFlowAnalysis &flow) {
  return llvm::any_of(flow.resolve(buffer), [](Value alias) {
    return llvm::any_of(alias.getUsers(), [&](Operation *user) {
      return isa<func::ReturnOp>(user) || isFreedBy(alias, user);
    });
  });
}

static Index emitAddress(Emitter &e, Value buffer) {
  return e.index(memref::ExtractAlignedPointerAsIndexOp::create(e, buffer));
}

LiveBuffers::LiveBuffers(func::FuncOp func, bool onDevice)
    : onDevice(onDevice) {
  BufferViewFlowAnalysis flow(func);
  SmallVector<OpResult> owned;
  SmallVector<OpOperand *> releases;
  // Some value holds each live buffer.
  int64_t capacity = 0;
  func.getBody().walk<WalkOrder::PreOrder>([&](Operation *op) {
    for (OpOperand &operand : op->getOpOperands())
      if (isBuffer(operand.get()) && isFreedBy(operand.get(), op))
        releases.push_back(&operand);
    for (OpResult result : op->getResults())
      if (isBuffer(result) && isNew(result) && isOnDevice(result) == onDevice &&
          isFreedOrReturned(result, flow))
        owned.push_back(result);
    if (op->hasTrait<OpTrait::IsTerminator>())
      capacity += llvm::count_if(op->getOperands(), isBuffer);
    // No other region can be left early, or keeps its buffers for longer.
    return isSequentialControlFlow(op) ? WalkResult::advance()
                                       : WalkResult::skip();
  });
  if (owned.empty())
    return;
  capacity += std::ssize(owned);

  Emitter e(&func.front().front());
  Type base = MemRefType::get({}, e.getI8Type());
  list = memref::AllocaOp::create(e, MemRefType::get({capacity}, base));
  count = memref::AllocaOp::create(e, MemRefType::get({}, e.getIndexType()));
  e.store(e.index(0), count, {});
  for (OpOperand *release : releases) {
    e.setInsertionPoint(release->getOwner());
    emitRemove(e, release->get());
  }
  for (OpResult buffer : owned) {
    e.setInsertionPointAfter(buffer.getOwner());
    // A call that has failed returns no buffer.
    if (auto check = dyn_cast<CheckOp>(buffer.getOwner()->getNextNode());
        check && check.getCondition().getDefiningOp() == buffer.getOwner())
      e.setInsertionPointAfter(check);
    // A call may return one buffer twice.
    if (buffer.getOwner()->getNumResults() > 1)
      emitRemove(e, buffer);
    emitAdd(e, buffer);
  }
}

void LiveBuffers::emitAdd(Emitter &e, Value buffer) const {
  Index length = e.loadIndex(count, {});
  // It fills up only in a function that leaks anyway.
  e.when(length < e.dim(list, 0), [&] {
    Value base =
        memref::ExtractStridedMetadataOp::create(e, buffer).getBaseBuffer();
    Type entry = cast<MemRefType>(list.getType()).getElementType();
    if (base.getType() != entry)
      base = UnrealizedConversionCastOp::create(e, entry, base).getResult(0);
    e.store(base, list, {length});
    e.store(length + 1, count, {});
  });
}

void LiveBuffers::emitRemove(Emitter &e, Value buffer) const {
  Index address = emitAddress(e, buffer);
  Index length =
      e.foldIndex(0, e.loadIndex(count, {}), 0, [&](Index i, Index kept) {
        Value entry = e.load(list, {i});
        e.store(entry, list, {kept});
        return e.select(emitAddress(e, entry) == address, kept, kept + 1);
      });
  e.store(length, count, {});
}

void LiveBuffers::emitFreeAll(Emitter &e) const {
  if (list)
    e.forRange(0, e.loadIndex(count, {}), [&](Index i) {
      Value buffer = e.load(list, {i});
      if (onDevice)
        markAsGenerated(
            gpu::DeallocOp::create(e, TypeRange(), ValueRange(), buffer));
      else
        memref::DeallocOp::create(e, buffer);
    });
}
