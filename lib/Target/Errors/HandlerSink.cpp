//===- HandlerSink.cpp - Errors that go to a host's handler ---------------===//
//
// A function that can fail gets a last result, which says that it succeeded. A
// kernel also takes a buffer, in which it leaves its message. The first
// function of the host's that the error reaches gives it to the handler.
//
//===----------------------------------------------------------------------===//

#include "Embedding/LiveBuffers.h"
#include "Embedding/Steps.h"

#include "Runtime/Call/Message.h"
#include "Sinks.h"
#include "Target/Common/Locations.h"

#include "mlir/Dialect/Bufferization/IR/Bufferization.h"

using namespace mlir;
using namespace mlir::segops;
using namespace mlir::segops::errors;
using namespace mlir::segops::host;

/// The ops that can fail in each function that has any.
using Failures = llvm::MapVector<func::FuncOp, SmallVector<Operation *>>;

static LogicalResult addFailure(Failures &failures, Operation *op) {
  Operation *parent = op->getParentOp();
  while (isSequentialControlFlow(parent))
    parent = parent->getParentOp();
  auto func = dyn_cast<func::FuncOp>(parent);
  if (!func)
    return emitError(op->getLoc())
           << "an error cannot return from inside " << parent->getName();
  failures[func].push_back(op);
  return success();
}

static LogicalResult findFailures(ModuleOp module, Failures &failures) {
  WalkResult walk = module.walk(
      [&](CheckOp check) -> WalkResult { return addFailure(failures, check); });
  if (walk.wasInterrupted())
    return failure();
  SymbolTableCollection symbols;
  SymbolUserMap users(symbols, module);
  for (size_t next = 0; next < failures.size(); ++next) {
    func::FuncOp func = failures.begin()[next].first;
    for (Operation *user : users.getUsers(func)) {
      if (!isa<func::CallOp, LaunchOp>(user))
        return user->emitOpError("refers to @")
               << func.getName() << ", which can fail, without calling it";
      if (failed(addFailure(failures, user)))
        return failure();
    }
    // Which of its operands it frees cannot be followed.
    walk = func.walk([](bufferization::DeallocOp op) -> WalkResult {
      return op.emitOpError("must be lowered before an error can return");
    });
    if (walk.wasInterrupted())
      return failure();
  }
  return success();
}

/// Writes the message of `check`, with its values, by the C library.
static void emitMessage(Emitter &e, Imports &imports, CheckOp check,
                        Value buffer) {
  std::string format;
  Values values;
  for (const runtime::MessagePiece &piece :
       runtime::parseMessage(check.getMessage(), check.getArguments().size())) {
    if (!piece.value) {
      format += llvm::join(llvm::split(piece.text, '%'), "%%");
      continue;
    }
    format += piece.isUnsigned ? "%llu" : "%lld";
    values.push_back(
        e.integer(e.getI64Type(), e.index(check.getArguments()[*piece.value])));
  }
  values.insert(values.begin(),
                {buffer, e.constant(e.getI64Type(), kMessageBytes),
                 imports.getString(e, format)});
  imports.call(e, "snprintf", values);
}

namespace {
class FunctionLowering {
public:
  FunctionLowering(func::FuncOp func, Imports &imports, StringRef handler)
      : func(func), imports(imports), handler(handler),
        e(&func.front().front()),
        message(isKernel(func) ? func.getArguments().back()
                               : emitMessageBuffer(e)) {}

  /// Leaves a check after `op`, whose only job is to return.
  void lower(Operation *op, SymbolTable &symbols);

  /// Turns those checks into branches.
  LogicalResult addExits();

private:
  void emitReport();

  func::FuncOp func;
  Imports &imports;
  StringRef handler;
  Emitter e;
  Value message;
};
} // namespace

void FunctionLowering::emitReport() {
  if (!isKernel(func))
    imports.call(e, handler,
                 {imports.getString(e, formatLocation(e.getLoc())), message});
}

void FunctionLowering::lower(Operation *op, SymbolTable &symbols) {
  e.setLoc(op->getLoc());
  e.setInsertionPoint(op);
  if (auto check = dyn_cast<CheckOp>(op))
    return e.when(!Bool{&e, check.getCondition()}, [&] {
      emitMessage(e, imports, check, message);
      emitReport();
    });
  e.setInsertionPointAfter(op);
  if (auto launch = dyn_cast<LaunchOp>(op)) {
    e.check({&e, lowerLaunch(launch, imports, message)}, "", {});
    return;
  }
  auto call = cast<func::CallOp>(op);
  auto callee = symbols.lookup<func::FuncOp>(call.getCallee());
  Values arguments = call.getOperands();
  if (isKernel(callee))
    arguments.push_back(message);
  auto checked = func::CallOp::create(e, callee, arguments);
  checked->setDiscardableAttrs(call->getDiscardableAttrDictionary());
  IRRewriter(e).replaceOp(call, checked.getResults().drop_back());
  Bool succeeded = {&e, checked.getResults().back()};
  if (isKernel(callee) && !isKernel(func))
    e.when(!succeeded, [&] { emitReport(); });
  e.check(succeeded, "", {});
}

/// Lowers to branches the `scf` ops that hold any of `checks`, and no others.
static LogicalResult flattenAround(func::FuncOp func,
                                   ArrayRef<CheckOp> checks) {
  DenseSet<Operation *> enclosing;
  for (CheckOp check : checks)
    for (Operation *op = check->getParentOp(); op != func;
         op = op->getParentOp())
      enclosing.insert(op);
  return flatten(func, [&](Operation *op) { return enclosing.contains(op); });
}

LogicalResult FunctionLowering::addExits() {
  LiveBuffers onHost(func, /*onDevice=*/false),
      onDevice(func, /*onDevice=*/true);
  SmallVector<CheckOp> checks;
  func.walk([&](CheckOp check) { checks.push_back(check); });
  if (failed(flattenAround(func, checks)))
    return failure();

  e.setLoc(func.getLoc());
  Block *exit = e.createBlock(&func.getBody(), func.getBody().end());
  onHost.emitFreeAll(e);
  onDevice.emitFreeAll(e);
  emitFailedReturn(e, func, /*hasStatus=*/true);
  // Backwards, so that each split moves only a few ops.
  for (CheckOp check : llvm::reverse(checks))
    replaceWithBranch(check, exit);
  return success();
}

LogicalResult errors::lowerToHandler(ModuleOp module, StringRef handler) {
  Failures failures;
  if (failed(findFailures(module, failures)))
    return failure();
  if (failures.empty())
    return success();
  using LLVM::LLVMFunctionType;
  Imports imports(module);
  Builder types(module.getContext());
  Type pointer = types.getType<LLVM::LLVMPointerType>();
  if (failed(imports.require(
          handler, LLVMFunctionType::get(types.getType<LLVM::LLVMVoidType>(),
                                         {pointer, pointer}))) ||
      failed(imports.require(
          "snprintf",
          LLVMFunctionType::get(types.getI32Type(),
                                {pointer, types.getI64Type(), pointer},
                                /*isVarArg=*/true))))
    return failure();

  SymbolTable symbols(module);
  for (func::FuncOp func : failures.keys()) {
    addStatus(func);
    if (isKernel(func))
      (void)func.insertArgument(func.getNumArguments(), pointer, nullptr,
                                func.getLoc());
  }
  for (auto &[func, ops] : failures) {
    FunctionLowering lowering(func, imports, handler);
    for (Operation *op : ops)
      lowering.lower(op, symbols);
    if (failed(lowering.addExits()))
      return failure();
  }
  return success();
}
