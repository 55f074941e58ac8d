//===- DeferredKernels.cpp - Stubs that have a kernel compiled ------------===//

#include "RuntimeCalls.h"

#include "Dialect/Internal/Internal.h"
#include "Runtime/Call/ABI.h"

using namespace mlir;
using namespace mlir::segops;

///   word = words[width], or the only one
///   code = word; if it is null: code = segopsResolveKernel(&word, text, width)
///   if it is null still: return failure; else return code(arguments)
static void defineStub(LLVM::LLVMFuncOp stub, StringRef text,
                       RuntimeCalls &runtime) {
  ImplicitLocOpBuilder b(stub.getLoc(), stub.getContext());
  Type pointer = b.getType<LLVM::LLVMPointerType>();
  bool isPerWidth = stub->removeAttr(kPerWidthAttrName) != nullptr;
  auto words = LLVM::GlobalOp::create(
      b,
      LLVM::LLVMArrayType::get(
          pointer, isPerWidth ? runtime::kMostDeferredWidth + 1 : 1),
      /*isConstant=*/false, LLVM::Linkage::Private,
      (stub.getName() + ".code").str(), b.getAttr<LLVM::ZeroAttr>());
  runtime.insert(words);

  Block *entry = stub.addEntryBlock(b);
  Block *resolve = stub.addBlock(), *fail = stub.addBlock();
  Block *call = stub.addBlock();
  Value code = call->addArgument(pointer, b.getLoc());
  auto callUnlessNull = [&](Value found, Block *otherwise) {
    Value isFound = LLVM::ICmpOp::create(b, LLVM::ICmpPredicate::ne, found,
                                         LLVM::ZeroOp::create(b, pointer));
    LLVM::CondBrOp::create(b, isFound, call, found, otherwise, ValueRange());
  };

  b.setInsertionPointToStart(entry);
  Value width = entry->getArguments().back();
  if (!isPerWidth)
    width = LLVM::ConstantOp::create(b, b.getI64IntegerAttr(0));
  Value address = LLVM::GEPOp::create(
      b, pointer, pointer, LLVM::AddressOfOp::create(b, words), width);
  auto known = LLVM::LoadOp::create(b, pointer, address, alignof(void *));
  known.setOrdering(LLVM::AtomicOrdering::acquire);
  callUnlessNull(known, resolve);

  b.setInsertionPointToStart(resolve);
  callUnlessNull(runtime.resolveKernel(b, address, text, width), fail);

  // A status of false means failure.
  LLVM::LLVMFunctionType type = stub.getFunctionType();
  b.setInsertionPointToStart(fail);
  LLVM::ReturnOp::create(b, LLVM::ZeroOp::create(b, type.getReturnType()));

  b.setInsertionPointToStart(call);
  SmallVector<Value> operands = {code};
  llvm::append_range(operands, entry->getArguments());
  LLVM::ReturnOp::create(b,
                         LLVM::CallOp::create(b, type, operands).getResult());
}

void segops::defineDeferredKernels(ModuleOp module, RuntimeCalls &runtime) {
  for (auto func : llvm::to_vector(module.getOps<LLVM::LLVMFuncOp>()))
    if (auto text = dyn_cast_if_present<StringAttr>(
            func->removeAttr(kDeferredAttrName)))
      defineStub(func, text, runtime);
}
