//===- RuntimeSink.cpp - Errors that go to the runtime --------------------===//

#include "Sinks.h"
#include "Target/LLVM/RuntimeCalls.h"

#include "mlir/IR/Dominance.h"

using namespace mlir;
using namespace mlir::segops;
using namespace mlir::segops::errors;

namespace {
/// An op that can fail, and the scratch memory that is allocated at that point.
struct Fallible {
  Operation *op;
  SmallVector<Value> scratch = {};
};

class FunctionLowering {
public:
  FunctionLowering(func::FuncOp func, bool returnsStatus, RuntimeCalls &runtime)
      : func(func), returnsStatus(returnsStatus), runtime(runtime),
        b(func.getLoc(), func.getContext()) {}

  ///   cond_br %ok, ^rest, ^cold
  ///   ^cold: segopsFail(context, where, message, values...); br ^exit
  void lowerCheck(CheckOp check, ArrayRef<Value> scratch) {
    b.setLoc(check.getLoc());
    Block *exit = getExit(scratch);
    Block *cold = b.createBlock(exit);
    auto values = llvm::map_to_vector(check.getArguments(), [&](Value value) {
      return b.createOrFold<arith::IndexCastOp>(b.getI64Type(), value);
    });
    runtime.fail(b, check.getMessage(), values,
                 check->getAttrOfType<StringAttr>(kWhereAttrName));
    cf::BranchOp::create(b, exit);
    replaceWithBranch(check, cold);
  }

  ///   %results, %ok = call @kernel(...)
  ///   cond_br %ok, ^rest, ^exit
  void lowerKernelCall(func::CallOp call, ArrayRef<Value> scratch) {
    Block *exit = getExit(scratch);
    b.setLoc(call.getLoc());
    b.setInsertionPoint(call);
    if (!isKernel(func))
      runtime.setWhere(b);
    auto types = llvm::to_vector(call.getResultTypes());
    types.push_back(b.getI1Type());
    auto checked =
        func::CallOp::create(b, call.getCallee(), types, call.getOperands());
    IRRewriter(b).replaceOp(call, checked.getResults().drop_back());
    continueOnlyIf(checked, checked.getResults().back(), exit);
  }

  ///   cond_br context->failed == 0, ^rest, ^exit
  void returnIfFailed(Operation *op, ArrayRef<Value> scratch) {
    Block *exit = getExit(scratch);
    b.setLoc(op->getLoc());
    b.setInsertionPointAfter(op);
    Value flag =
        LLVM::LoadOp::create(b, b.getI32Type(), RuntimeCalls::getContext(b));
    Value zero = arith::ConstantIntOp::create(b, b.getI32Type(), 0);
    auto ok = arith::CmpIOp::create(b, arith::CmpIPredicate::eq, flag, zero);
    continueOnlyIf(ok, ok, exit);
  }

private:
  /// A block that frees `scratch`, and returns with no meaningful results.
  Block *getExit(ArrayRef<Value> scratch) {
    if (Block *known = exits.lookup(scratch))
      return known;
    Block *next = scratch.empty() ? nullptr : getExit(scratch.drop_back());
    Block *exit = b.createBlock(&func.getBody(), func.getBody().end());
    exits[scratch] = exit;
    if (next) {
      memref::DeallocOp::create(b, scratch.back());
      cf::BranchOp::create(b, next);
      return exit;
    }
    emitFailedReturn(b, func, returnsStatus);
    return exit;
  }

  func::FuncOp func;
  bool returnsStatus;
  RuntimeCalls &runtime;
  ImplicitLocOpBuilder b;
  /// The keys point into the list of fallible ops.
  DenseMap<ArrayRef<Value>, Block *> exits;
};
} // namespace

/// A kernel frees each buffer once, in the region of structured code that
/// allocated it. So a buffer is live wherever its allocation dominates and its
/// release does not.
static void findScratch(func::FuncOp kernel, MutableArrayRef<Fallible> ops) {
  DominanceInfo dominance(kernel);
  for (auto release : kernel.getBody().getOps<memref::DeallocOp>()) {
    Value buffer = release.getMemref();
    for (Fallible &each : ops)
      if (dominance.properlyDominates(buffer, each.op) &&
          !dominance.dominates(release.getOperation(), each.op))
        each.scratch.insert(each.scratch.begin(), buffer);
  }
}

namespace {
class ModuleLowering {
public:
  LogicalResult run(ModuleOp module) {
    DenseSet<StringRef> tasks;
    module.walk([&](LaunchOp launch) { tasks.insert(launch.getCallee()); });
    auto funcs = llvm::filter_to_vector(
        module.getOps<func::FuncOp>(), [](func::FuncOp func) {
          return !func.isDeclaration() || isKernel(func);
        });
    for (func::FuncOp func : funcs) {
      ours.insert(func.getName());
      if (isKernel(func) && !tasks.contains(func.getName()))
        kernels.insert(func.getName());
    }
    RuntimeCalls runtime(module);
    for (func::FuncOp func : funcs)
      if (failed(lower(func, runtime)))
        return failure();
    return success();
  }

private:
  /// Also passes the context on to the functions that take it.
  LogicalResult findFallible(func::FuncOp func, RuntimeCalls &runtime,
                             SmallVectorImpl<Fallible> &found) {
    WalkResult walk = func.walk([&](Operation *op) -> WalkResult {
      if (isa<func::ConstantOp, func::CallIndirectOp>(op))
        return op->emitOpError("is not supported: call the function by name");
      auto call = dyn_cast<func::CallOp>(op);
      bool isInternalCall = call && ours.contains(call.getCallee());
      if (!isInternalCall &&
          !isa<CheckOp, LaunchOp, PublishOp, memref::AllocOp, gpu::AllocOp,
               DeviceLoadOp, DeviceStoreOp, LaunchKernelOp, ResidentBlocksOp,
               ToDeviceOp>(op))
        return success();
      if (op->getParentOp() != func)
        return op->emitOpError("can fail, so it cannot be inside ")
               << op->getParentOp()->getName();
      if (isInternalCall)
        call->insertOperands(0, func.getArgument(0));
      // What else the inliner has left is mostly recursion.
      if (isInternalCall && !kernels.contains(call.getCallee())) {
        ImplicitLocOpBuilder b(op->getLoc(), op);
        found.push_back({runtime.checkStack(b)});
      }
      found.push_back({op});
      return success();
    });
    return failure(walk.wasInterrupted());
  }

  LogicalResult lower(func::FuncOp func, RuntimeCalls &runtime) {
    SmallVector<Fallible> fallible;
    if (failed(func.insertArgument(
            0, LLVM::LLVMPointerType::get(func.getContext()), nullptr,
            func.getLoc())) ||
        failed(findFallible(func, runtime, fallible)))
      return failure();
    bool returnsStatus = kernels.contains(func.getName());
    if (returnsStatus)
      addStatus(func);
    if (isKernel(func))
      findScratch(func, fallible);

    // Backwards, so that each split moves only a few ops.
    FunctionLowering lowering(func, returnsStatus, runtime);
    for (const auto &[op, scratch] : llvm::reverse(fallible)) {
      auto call = dyn_cast<func::CallOp>(op);
      if (auto check = dyn_cast<CheckOp>(op))
        lowering.lowerCheck(check, scratch);
      else if (call && kernels.contains(call.getCallee()))
        lowering.lowerKernelCall(call, scratch);
      else
        lowering.returnIfFailed(op, scratch);
    }
    return success();
  }

  /// The functions that take the context, and those that also return a status.
  DenseSet<StringRef> ours, kernels;
};
} // namespace

LogicalResult errors::lowerToRuntime(ModuleOp module) {
  return ModuleLowering().run(module);
}
