//===- LowerErrors.cpp - Checks as branches that return -------------------===//

#include "RuntimeCalls.h"

#include "segops/Conversion/Passes.h"

namespace mlir::segops {
#define GEN_PASS_DEF_LOWERERRORSPASS
#include "segops/Conversion/Passes.h.inc"
} // namespace mlir::segops

using namespace mlir;
using namespace mlir::segops;

namespace {
class FunctionLowering {
public:
  FunctionLowering(func::FuncOp func, RuntimeCalls &runtime)
      : func(func), runtime(runtime), b(func.getLoc(), func.getContext()) {}

  ///   cond_br %ok, ^rest, ^cold
  ///   ^cold: segopsFail(context, where, message, values...); br ^exit
  void lowerCheck(CheckOp check) {
    b.setLoc(check.getLoc());
    Block *exit = getExit();
    Block *cold = b.createBlock(exit);
    auto values = llvm::map_to_vector(check.getArguments(), [&](Value value) {
      return b.createOrFold<arith::IndexCastOp>(b.getI64Type(), value);
    });
    runtime.fail(b, check.getMessage(), values);
    cf::BranchOp::create(b, exit);
    continueOnlyIf(check, check.getCondition(), cold);
    IRRewriter(b).replaceOp(check, check.getForwarded());
  }

  ///   cond_br context->failed == 0, ^rest, ^exit
  void returnIfFailed(Operation *op) {
    Block *exit = getExit();
    b.setLoc(op->getLoc());
    b.setInsertionPointAfter(op);
    Value flag =
        LLVM::LoadOp::create(b, b.getI32Type(), RuntimeCalls::getContext(b));
    Value zero = arith::ConstantIntOp::create(b, b.getI32Type(), 0);
    auto ok = arith::CmpIOp::create(b, arith::CmpIPredicate::eq, flag, zero);
    continueOnlyIf(ok, ok, exit);
  }

private:
  /// Splits the block after `op`.
  void continueOnlyIf(Operation *op, Value condition, Block *otherwise) {
    Block *block = op->getBlock();
    Block *rest = block->splitBlock(op->getNextNode());
    b.setInsertionPointToEnd(block);
    cf::CondBranchOp::create(b, condition, rest, ValueRange(), otherwise,
                             ValueRange(), /*branchWeights=*/{1 << 20, 1});
  }

  /// Returns with no meaningful results.
  Block *getExit() {
    if (exit)
      return exit;
    exit = b.createBlock(&func.getBody(), func.getBody().end());
    func::ReturnOp::create(
        b, llvm::map_to_vector(func.getResultTypes(), [&](Type type) -> Value {
          return ub::PoisonOp::create(b, type);
        }));
    return exit;
  }

  func::FuncOp func;
  RuntimeCalls &runtime;
  ImplicitLocOpBuilder b;
  Block *exit = nullptr;
};

struct LowerErrorsPass final
    : segops::impl::LowerErrorsPassBase<LowerErrorsPass> {
  void runOnOperation() override {
    auto funcs = llvm::filter_to_vector(
        getOperation().getOps<func::FuncOp>(),
        [](func::FuncOp func) { return !func.isDeclaration(); });
    DenseSet<StringRef> defined;
    for (func::FuncOp func : funcs)
      defined.insert(func.getName());
    RuntimeCalls runtime(getOperation());
    for (func::FuncOp func : funcs)
      if (failed(lower(func, defined, runtime)))
        return signalPassFailure();
  }

  LogicalResult lower(func::FuncOp func, const DenseSet<StringRef> &defined,
                      RuntimeCalls &runtime) {
    if (failed(func.insertArgument(0, LLVM::LLVMPointerType::get(&getContext()),
                                   nullptr, func.getLoc())))
      return failure();
    SmallVector<Operation *> fallible;
    WalkResult walk = func.walk([&](Operation *op) -> WalkResult {
      if (isa<func::ConstantOp, func::CallIndirectOp>(op))
        return op->emitOpError("is not supported: call the function by name");
      auto call = dyn_cast<func::CallOp>(op);
      bool isInternalCall = call && defined.contains(call.getCallee());
      if (!isInternalCall &&
          !isa<CheckOp, LaunchOp, PublishOp, memref::AllocOp, gpu::AllocOp,
               DeviceLoadOp, DeviceStoreOp, LaunchKernelOp, ToDeviceOp>(op))
        return success();
      if (op->getParentOp() != func)
        return op->emitOpError("can fail, so it cannot be inside ")
               << op->getParentOp()->getName();
      if (isInternalCall) {
        call->insertOperands(0, func.getArgument(0));
        // What the inliner has left is mostly recursion.
        ImplicitLocOpBuilder b(op->getLoc(), op);
        fallible.push_back(runtime.checkStack(b));
      }
      fallible.push_back(op);
      return success();
    });
    if (walk.wasInterrupted())
      return failure();

    // Backwards, so that each split moves only a few ops.
    FunctionLowering lowering(func, runtime);
    for (Operation *op : llvm::reverse(fallible)) {
      if (auto check = dyn_cast<CheckOp>(op))
        lowering.lowerCheck(check);
      else
        lowering.returnIfFailed(op);
    }
    return success();
  }
};
} // namespace
