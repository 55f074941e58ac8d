//===- Kernels.cpp - Lowering our ops apart from the host's ---------------===//

#include "Kernels.h"
#include "Steps.h"

#include "Builder/Regions.h"
#include "Target/CPU/Machine.h"
#include "Target/CPU/Outline.h"

#include "mlir/Dialect/GPU/IR/GPUDialect.h"
#include "mlir/Dialect/Linalg/IR/Linalg.h"

using namespace mlir;
using namespace mlir::segops;
using namespace mlir::segops::host;

bool host::becomesKernel(Operation *op) {
  return isPrimitive(op) ||
         (isa<linalg::LinalgOp>(op) &&
          (op->hasAttr(kGeneratedAttrName) || hasChecks(op->getRegion(0))));
}

static LogicalResult findOwnOps(ModuleOp module,
                                SmallVectorImpl<Operation *> &ops) {
  auto visit = [&](Operation *op) -> WalkResult {
    if (isa<ModuleOp>(op))
      return WalkResult::skip();
    if (isa_and_present<SegopsDialect>(op->getDialect()))
      return op->emitOpError("cannot be expanded: run --segops-prepare, and "
                             "bufferize, first");
    if (!isSegopsOp(op) && !becomesKernel(op))
      return WalkResult::advance();
    if (llvm::any_of(op->getOperandTypes(), llvm::IsaPred<TensorType>))
      return op->emitOpError("must be bufferized before it is expanded");
    if (isa<PublishOp>(op))
      return op->emitOpError("needs the segops runtime: use --segops-to-llvm");
    if (becomesKernel(op))
      ops.push_back(op);
    return WalkResult::skip();
  };
  return failure(
      module.getRegion().walk<WalkOrder::PreOrder>(visit).wasInterrupted());
}

/// The host's bufferization has allocated the results, whose sizes are data.
static void checkDestinations(ArrayRef<Operation *> ops) {
  SetVector<Operation *> allocations;
  for (Operation *op : ops)
    for (Value dest : cast<DestinationStyleOpInterface>(op).getDpsInits()) {
      while (auto view = dest.getDefiningOp<ViewLikeOpInterface>())
        dest = view.getViewSource();
      if (auto allocation = dest.getDefiningOp<memref::AllocOp>())
        allocations.insert(allocation);
    }
  llvm::for_each(allocations, checkAllocation);
}

/// A kernel holds `bf16` as `i16`, so its type may have changed.
static void retarget(func::CallOp call, func::FuncOp kernel) {
  Emitter e(call);
  call.setCallee(kernel.getName());
  for (auto [operand, type] :
       llvm::zip_equal(call->getOpOperands(), kernel.getArgumentTypes())) {
    Value value = operand.get();
    if (value.getType() == type)
      continue;
    operand.set(
        isa<MemRefType>(type)
            ? UnrealizedConversionCastOp::create(e, type, value).getResult(0)
            : arith::BitcastOp::create(e, type, value).getResult());
  }
}

static LogicalResult moveBack(ModuleOp kernels, ModuleOp module,
                              ArrayRef<func::CallOp> calls) {
  SymbolTable inner(kernels), outer(module);
  auto callees = llvm::map_to_vector(calls, [&](func::CallOp call) {
    return inner.lookup<func::FuncOp>(call.getCallee());
  });
  auto symbols = llvm::to_vector(kernels.getOps<SymbolOpInterface>());
  for (SymbolOpInterface symbol : symbols)
    if (outer.lookup(symbol.getName()) &&
        failed(inner.renameToUnique(symbol, &outer)))
      return symbol.emitError("cannot find every use of this name");
  for (SymbolOpInterface symbol : symbols)
    symbol->moveBefore(kernels);
  for (auto [call, kernel] : llvm::zip_equal(calls, callees))
    retarget(call, kernel);
  kernels.erase();
  return success();
}

LogicalResult
host::extractKernels(ModuleOp module,
                     function_ref<LogicalResult(ModuleOp)> lower) {
  SmallVector<Operation *> ops;
  if (failed(findOwnOps(module, ops)))
    return failure();
  if (ops.empty())
    return success();
  checkDestinations(ops);

  auto kernels = ModuleOp::create(module.getLoc());
  module.push_back(kernels);
  cpu::KernelOutliner outliner(kernels);
  auto calls = llvm::map_to_vector(ops, [&](Operation *op) {
    op->removeAttr(kGeneratedAttrName);
    return outliner.outline(op, op->getName().stripDialect());
  });
  if (failed(lower(kernels)))
    return failure();
  kernels.walk([](Operation *op) {
    if (auto allocation = dyn_cast<memref::AllocOp>(op))
      allocation.setAlignment(cpu::kCacheLine);
    if (isa<gpu::AsyncOpInterface>(op))
      markAsGenerated(op);
    if (isa<memref::AllocOp, gpu::AllocOp>(op))
      checkAllocation(op);
  });
  return moveBack(kernels, module, calls);
}
