//===- Tasks.cpp - Tasks on whatever threads the host has -----------------===//
//
//   next = 0
//   parallel for as many as there are tasks: worker(next, ...)
//
//   worker:
//     while (task = next++) is below their number: run it
//
// The counter evens out the work, however the host deals out the iterations.
// The loop holds only a call, since upstream's lowering to OpenMP cannot take a
// body that branches.
//
//===----------------------------------------------------------------------===//

#include "Steps.h"

#include "mlir/Dialect/SCF/IR/SCF.h"

using namespace mlir;
using namespace mlir::segops;
using namespace mlir::segops::host;

namespace {
/// The words that the workers of one launch share.
enum Word : uint8_t { NextTask, Lock, LowestFailure, NumWords };
} // namespace

Value host::emitAtEntry(Emitter &e, function_ref<Value()> emit) {
  Operation *parent = e.getBlock()->getParentOp();
  auto func = isa<func::FuncOp>(parent)
                  ? cast<func::FuncOp>(parent)
                  : parent->getParentOfType<func::FuncOp>();
  OpBuilder::InsertionGuard guard(e);
  e.setInsertionPointToStart(&func.front());
  return emit();
}

Value host::emitMessageBuffer(Emitter &e) {
  return emitAtEntry(e, [&] {
    return LLVM::AllocaOp::create(e, e.getType<LLVM::LLVMPointerType>(),
                                  e.getI8Type(),
                                  e.constant(e.getI64Type(), kMessageBytes));
  });
}

static Index emitAtomic(Emitter &e, arith::AtomicRMWKind kind, Value words,
                        Word word, IndexOperand operand) {
  Value number = e.integer(e.getI64Type(), operand.get(e));
  return e.index(
      memref::AtomicRMWOp::create(e, kind, number, words, e.index(word).value));
}

/// Keeps the message of `task` unless a lower one has failed, and starts no
/// more tasks. All lower ones have started already.
static void emitFailure(Emitter &e, Value words, Index task, Index numTasks,
                        Value own, Value message) {
  using enum arith::AtomicRMWKind;
  emitAtomic(e, maxs, words, NextTask, numTasks);
  e.repeat(
      {},
      [&](ValueRange) { return emitAtomic(e, assign, words, Lock, 1) != 0; },
      [](ValueRange) { return Values(); });
  e.when(task < emitAtomic(e, mins, words, LowestFailure, task), [&] {
    LLVM::MemcpyOp::create(e, message, own,
                           e.constant(e.getI64Type(), kMessageBytes),
                           /*isVolatile=*/false);
  });
  emitAtomic(e, assign, words, Lock, 0);
}

/// It takes the words, the number of tasks, and then what the task does.
static func::FuncOp createWorker(LaunchOp op, Imports &imports, TypeRange types,
                                 bool canFail) {
  Emitter e(op);
  auto worker =
      func::FuncOp::create(e.getLoc(), (op.getCallee() + ".worker").str(),
                           e.getFunctionType(types, {}));
  worker.setPrivate();
  worker->setAttr(kKernelAttrName, e.getUnitAttr());
  imports.insert(worker);
  e.setInsertionPointToStart(worker.addEntryBlock());
  Value words = worker.getArgument(0);
  Index numTasks = e.index(worker.getArgument(1));
  auto takeTask = [&] {
    return Values{
        emitAtomic(e, arith::AtomicRMWKind::addi, words, NextTask, 1)};
  };
  auto run = [&](ValueRange task) {
    Values arguments = task;
    llvm::append_range(arguments, worker.getArguments().drop_front(2));
    if (!canFail) {
      func::CallOp::create(e, op.getCallee(), TypeRange(), arguments);
      return takeTask();
    }
    Value own = emitMessageBuffer(e);
    Value message = std::exchange(arguments.back(), own);
    auto call =
        func::CallOp::create(e, op.getCallee(), e.getI1Type(), arguments);
    e.when(!Bool{&e, call.getResult(0)}, [&] {
      emitFailure(e, words, e.index(task[0]), numTasks, own, message);
    });
    return takeTask();
  };
  e.repeat(
      takeTask(), [&](ValueRange task) { return e.index(task[0]) < numTasks; },
      run);
  func::ReturnOp::create(e);
  return worker;
}

Value host::lowerLaunch(LaunchOp op, Imports &imports, Value message) {
  Emitter e(op);
  Index numTasks = e.index(op.getNumTasks());
  Value words = emitAtEntry(e, [&] {
    return memref::AllocaOp::create(
        e, MemRefType::get({NumWords}, e.getI64Type()));
  });
  for (auto [word, initial] :
       {std::pair(NextTask, e.index(0)), std::pair(Lock, e.index(0)),
        std::pair(LowestFailure, numTasks)})
    e.store(e.integer(e.getI64Type(), initial), words, {e.index(word)});

  Values arguments = {words, numTasks};
  llvm::append_range(arguments, op.getCaptures());
  if (message)
    arguments.push_back(message);
  func::FuncOp worker = createWorker(
      op, imports, ValueRange(arguments).getTypes(), message != nullptr);
  auto work = [&] { func::CallOp::create(e, worker, arguments); };
  // One task wakes no thread.
  e.when(numTasks <= 1, work, [&] {
    Value zero = e.index(0), one = e.index(1);
    auto loop = scf::ParallelOp::create(e, zero, numTasks.value, one);
    OpBuilder::InsertionGuard guard(e);
    e.setInsertionPointToStart(loop.getBody());
    work();
  });
  Value succeeded;
  if (message)
    succeeded = e.loadIndex(words, {e.index(LowestFailure)}) == numTasks;
  op.erase();
  return succeeded;
}
