//===- Imports.cpp - Calls to the host and to C ---------------------------===//

#include "Imports.h"

#include "Target/Common/Globals.h"

#include "mlir/Dialect/Func/IR/FuncOps.h"

using namespace mlir;
using namespace mlir::segops;
using namespace mlir::segops::host;

static bool hasType(Operation *symbol, LLVM::LLVMFunctionType type) {
  if (auto func = dyn_cast<LLVM::LLVMFuncOp>(symbol))
    return func.getFunctionType() == type;
  auto func = dyn_cast<func::FuncOp>(symbol);
  ArrayRef<Type> results = type.getReturnTypes();
  if (isa<LLVM::LLVMVoidType>(results.front()))
    results = {};
  return func && !type.isVarArg() &&
         func.getArgumentTypes() == type.getParams() &&
         func.getResultTypes() == results;
}

LogicalResult Imports::require(StringRef name, LLVM::LLVMFunctionType type) {
  Operation *symbol = symbols.lookup(name);
  if (types.try_emplace(name, type).first->second == type &&
      (!symbol || hasType(symbol, type)))
    return success();
  return emitError((symbol ? symbol : symbols.getOp())->getLoc())
         << "expected @" << name << " to be a function of type " << type;
}

Value Imports::call(Emitter &e, StringRef name, ValueRange arguments) {
  if (!symbols.lookup(name)) {
    OpBuilder detached(e.getContext());
    insert(LLVM::LLVMFuncOp::create(detached, e.getUnknownLoc(), name,
                                    types.at(name)));
  }
  Operation *callee = symbols.lookup(name), *call = nullptr;
  if (auto func = dyn_cast<func::FuncOp>(callee))
    call = func::CallOp::create(e, func, arguments);
  else
    call = LLVM::CallOp::create(e, cast<LLVM::LLVMFuncOp>(callee), arguments);
  return call->getNumResults() > 0 ? call->getResult(0) : Value();
}

Value Imports::getString(Emitter &e, StringRef text) {
  return emitGlobalString(e, symbols, strings, text);
}
