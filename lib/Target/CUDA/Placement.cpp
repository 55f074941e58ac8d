//===- Placement.cpp - Which buffers live on the device -------------------===//

#include "Placement.h"

#include "Dialect/Internal/Internal.h"

#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/Dialect/GPU/IR/GPUDialect.h"
#include "mlir/Dialect/Linalg/IR/Linalg.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "llvm/ADT/TypeSwitch.h"

using namespace mlir;
using namespace mlir::segops;
using namespace mlir::segops::simt;

void simt::walkOwnOps(ModuleOp module, function_ref<void(Operation *)> visit) {
  module.getRegion().walk<WalkOrder::PreOrder>([&](Operation *op) {
    if (isa<ModuleOp, gpu::GPUModuleOp>(op))
      return WalkResult::skip();
    visit(op);
    return WalkResult::advance();
  });
}

/// The buffers that an op other than a call ties together.
static SmallVector<Value> findRelated(Operation *op) {
  // These move data between places, or have places of their own.
  if (isa<func::FuncOp, func::ReturnOp, gpu::LaunchOp, gpu::LaunchFuncOp,
          gpu::MemcpyOp>(op))
    return {};
  SmallVector<Value> related = op->getOperands();
  llvm::append_range(related, op->getResults());
  for (Region &region : op->getRegions())
    for (Block &block : region) {
      llvm::append_range(related, block.getArguments());
      if (block.mightHaveTerminator())
        llvm::append_range(related, block.getTerminator()->getOperands());
    }
  for (Block *successor : op->getSuccessors())
    llvm::append_range(related, successor->getArguments());
  if (auto outer = op->getParentOfType<linalg::LinalgOp>())
    llvm::append_range(related, outer->getOperands());
  llvm::erase_if(related, std::not_fn(isBuffer));
  return related;
}

Placement::Placement(ModuleOp module, function_ref<bool(Operation *)> isKernel)
    : module(module), isKernel(isKernel) {
  SymbolTable symbols(module);
  auto tie = [&](ValueRange given, ValueRange taken) {
    for (auto [one, other] : llvm::zip_equal(given, taken))
      if (isBuffer(one))
        classes.unionSets(one, other);
  };
  walkOwnOps(module, [&](Operation *op) {
    auto call = dyn_cast<func::CallOp>(op);
    if (!call) {
      SmallVector<Value> related = findRelated(op);
      for (Value buffer : related)
        classes.unionSets(isOnHost(op) ? related.front() : Value(), buffer);
      return;
    }
    auto callee = symbols.lookup<func::FuncOp>(call.getCallee());
    if (callee.isExternal())
      return;
    tie(call.getOperands(), callee.getArguments());
    for (auto exit : callee.getOps<func::ReturnOp>())
      tie(call.getResults(), exit.getOperands());
  });
}

bool Placement::isOnHost(Operation *op) const {
  for (; op; op = op->getParentOp())
    if (isKernel(op))
      return false;
  return true;
}

bool Placement::isHostRead(OpOperand &use) const {
  return isa<memref::LoadOp>(use.getOwner()) && isOnHost(use.getOwner());
}

LogicalResult Placement::findConstants() {
  SymbolTable symbols(module);
  SmallVector<memref::GetGlobalOp> reads;
  walkOwnOps(module, [&](Operation *op) {
    if (auto read = dyn_cast<memref::GetGlobalOp>(op); read && isOnDevice(read))
      reads.push_back(read);
  });
  for (memref::GetGlobalOp op : reads) {
    if (!symbols.lookup<memref::GlobalOp>(op.getName()).getConstant())
      return op.emitOpError("must name a constant to be used on the device");
    while (!isOnHost(op))
      op->moveBefore(op->getParentOp());
    keepOnHost(op);
  }
  return success();
}

void Placement::copyToDevice(Value buffer) const {
  OpBuilder b(buffer.getContext());
  b.setInsertionPointAfterValue(buffer);
  auto copy = ToDeviceOp::create(b, buffer.getLoc(), buffer,
                                 /*constant=*/!isa<BlockArgument>(buffer));
  buffer.replaceUsesWithIf(copy, [&](OpOperand &use) {
    return use.getOwner() != copy && !isHostRead(use);
  });
}

/// Rewrites an op of the host whose buffer is on the device. Returns what now
/// stands there, or null if nothing can.
static Operation *moveToDevice(Operation *op) {
  IRRewriter rewriter(op);
  return TypeSwitch<Operation *, Operation *>(op)
      .Case([&](memref::AllocOp op) {
        return rewriter.replaceOpWithNewOp<gpu::AllocOp>(
            op, op.getType(), /*asyncToken=*/nullptr, ValueRange(),
            op.getDynamicSizes(), op.getSymbolOperands());
      })
      .Case([&](memref::DeallocOp op) {
        return rewriter.replaceOpWithNewOp<gpu::DeallocOp>(
            op, TypeRange(), ValueRange(), op.getMemref());
      })
      .Case([&](memref::LoadOp op) {
        return rewriter.replaceOpWithNewOp<DeviceLoadOp>(op, op.getMemref(),
                                                         op.getIndices());
      })
      .Case([&](memref::StoreOp op) {
        return rewriter.replaceOpWithNewOp<DeviceStoreOp>(
            op, op.getValue(), op.getMemref(), op.getIndices());
      })
      .Case([&](PublishOp op) {
        op.setOnDevice(true);
        return op;
      })
      .Default(nullptr);
}

/// Whether `op` does more with a buffer than to pass it on.
static bool touchesBuffers(Operation *op) {
  auto effects = dyn_cast<MemoryEffectOpInterface>(op);
  return isa<memref::ReshapeOp>(op) || (effects && !effects.hasNoEffect());
}

LogicalResult Placement::apply(function_ref<bool(Operation *)> mayTouch,
                               function_ref<void(Operation *)> made) {
  if (failed(findConstants()))
    return failure();
  SmallVector<Operation *> moved;
  walkOwnOps(module, [&](Operation *op) {
    auto usesDevice = [&](OpOperand &use) {
      return isBuffer(use.get()) && isOnDevice(use.get()) &&
             !(sources.contains(use.get()) && isHostRead(use));
    };
    bool allocates = isa<memref::AllocOp, memref::AllocaOp>(op) &&
                     isOnDevice(op->getResult(0));
    if (isOnHost(op) && !op->getParentOfType<gpu::LaunchOp>() &&
        (allocates || llvm::any_of(op->getOpOperands(), usesDevice)))
      moved.push_back(op);
  });
  for (Value source : sources)
    if (isOnDevice(source))
      copyToDevice(source);
  for (Operation *op : moved) {
    if (Operation *replacement = moveToDevice(op)) {
      if (made)
        made(replacement);
    } else if (touchesBuffers(op) && !(mayTouch && mayTouch(op))) {
      return op->emitOpError("cannot work on a buffer that is on the device");
    }
  }
  return success();
}
