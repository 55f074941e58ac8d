//===- RuntimeCalls.cpp - Emitting calls to the runtime -------------------===//

#include "RuntimeCalls.h"

#include "Dialect/Internal/Internal.h"
#include "Runtime/Call/ABI.h"
#include "Target/Common/Globals.h"
#include "Target/Common/Locations.h"

using namespace mlir;
using namespace mlir::segops;

Value RuntimeCalls::getContext(OpBuilder &b) {
  return b.getBlock()->getParent()->getArgument(0);
}

LLVM::CallOp RuntimeCalls::call(ImplicitLocOpBuilder &b, StringRef name,
                                Type result, ValueRange fixed,
                                std::optional<ValueRange> variadic) {
  SmallVector<Value> operands = {getContext(b)};
  llvm::append_range(operands, fixed);
  auto callee = symbols.lookup<LLVM::LLVMFuncOp>(name);
  if (!callee) {
    auto type = LLVM::LLVMFunctionType::get(
        result ? result : b.getType<LLVM::LLVMVoidType>(),
        llvm::to_vector(ValueRange(operands).getTypes()), variadic.has_value());
    OpBuilder detached(b.getContext());
    callee = LLVM::LLVMFuncOp::create(detached, b.getUnknownLoc(), name, type);
    callee.setNoUnwind(true);
    if (name.starts_with("segopsAllocate"))
      callee.setResultAttr(0, LLVM::LLVMDialect::getNoAliasAttrName(),
                           b.getUnitAttr());
    insert(callee);
  }
  llvm::append_range(operands, variadic.value_or(ValueRange()));
  return LLVM::CallOp::create(b, callee, operands);
}

Value RuntimeCalls::getString(ImplicitLocOpBuilder &b, StringRef text) {
  return emitGlobalString(b, symbols, strings, text);
}

static Value getAddressOfWhere(ImplicitLocOpBuilder &b) {
  Value context = RuntimeCalls::getContext(b);
  return LLVM::GEPOp::create(b, context.getType(), b.getI8Type(), context,
                             emitI64(b, offsetof(runtime::Context, where)));
}

Value RuntimeCalls::getWhere(ImplicitLocOpBuilder &b) {
  if (!b.getBlock()->getParentOp()->hasAttr(kKernelAttrName))
    return getString(b, formatLocation(b.getLoc()));
  Value address = getAddressOfWhere(b);
  return LLVM::LoadOp::create(b, address.getType(), address);
}

void RuntimeCalls::setWhere(ImplicitLocOpBuilder &b) {
  Value where = getWhere(b);
  LLVM::StoreOp::create(b, where, getAddressOfWhere(b));
}

Value RuntimeCalls::resolveKernel(ImplicitLocOpBuilder &b, Value word,
                                  StringRef text, Value width) {
  auto resolver = symbols.lookup<LLVM::GlobalOp>(runtime::kResolverSymbol);
  if (!resolver) {
    OpBuilder detached(b.getContext());
    resolver = LLVM::GlobalOp::create(
        detached, b.getUnknownLoc(), b.getI8Type(), /*isConstant=*/false,
        LLVM::Linkage::External, runtime::kResolverSymbol, Attribute());
    insert(resolver);
  }
  return call(b, runtime::kResolveSymbol, word.getType(),
              {LLVM::AddressOfOp::create(b, resolver), word, getString(b, text),
               width})
      .getResult();
}

void RuntimeCalls::fail(ImplicitLocOpBuilder &b, StringRef message,
                        ValueRange values, StringAttr where) {
  call(b, "segopsFail", {},
       {where ? getString(b, where) : getWhere(b), getString(b, message),
        emitI64(b, std::ssize(values))},
       values);
}

void RuntimeCalls::trace(ImplicitLocOpBuilder &b, StringRef message,
                         ValueRange values) {
  call(b, "segopsTrace", {},
       {getWhere(b), getString(b, message), emitI64(b, std::ssize(values))},
       values);
}

Value RuntimeCalls::allocate(ImplicitLocOpBuilder &b, Value elementSize,
                             ValueRange sizes, bool onDevice) {
  return call(b, onDevice ? "segopsAllocateOnDevice" : "segopsAllocate",
              b.getType<LLVM::LLVMPointerType>(),
              {getWhere(b), elementSize, emitI64(b, std::ssize(sizes))}, sizes)
      .getResult();
}

Value RuntimeCalls::allocateResult(ImplicitLocOpBuilder &b, int64_t slot,
                                   Value elementSize, ValueRange sizes) {
  return call(b, "segopsAllocateResult", b.getType<LLVM::LLVMPointerType>(),
              {getWhere(b), emitI64(b, slot), elementSize,
               emitI64(b, std::ssize(sizes))},
              sizes)
      .getResult();
}

void RuntimeCalls::release(ImplicitLocOpBuilder &b, Value allocation) {
  call(b, "segopsRelease", {}, allocation);
}

void RuntimeCalls::publish(ImplicitLocOpBuilder &b, Value slot, Value data,
                           Value elementSize, ValueRange sizes,
                           ValueRange strides) {
  SmallVector<Value> layout = sizes;
  llvm::append_range(layout, strides);
  call(b, "segopsPublish", {},
       {getWhere(b), slot, data, elementSize, emitI64(b, std::ssize(sizes))},
       layout);
}

Operation *RuntimeCalls::checkStack(ImplicitLocOpBuilder &b) {
  return call(b, "segopsCheckStack", {}, getWhere(b));
}

Value RuntimeCalls::numThreads(ImplicitLocOpBuilder &b) {
  return call(b, "segopsNumThreads", b.getI64Type(), {}).getResult();
}

void RuntimeCalls::parallelFor(ImplicitLocOpBuilder &b, Value numTasks,
                               Value task, Value closure) {
  call(b, "segopsParallelFor", {}, {numTasks, task, closure});
}

Value RuntimeCalls::numMultiprocessors(ImplicitLocOpBuilder &b) {
  return call(b, "segopsNumMultiprocessors", b.getI64Type(), {}).getResult();
}

Value RuntimeCalls::maxSharedBytes(ImplicitLocOpBuilder &b) {
  return call(b, "segopsMaxSharedBytes", b.getI64Type(), {}).getResult();
}

Value RuntimeCalls::residentBlocks(ImplicitLocOpBuilder &b, StringRef kernel,
                                   Value threads, Value sharedBytes) {
  return call(b, "segopsResidentBlocks", b.getI64Type(),
              {getWhere(b), getString(b, kernel), threads, sharedBytes})
      .getResult();
}

void RuntimeCalls::publishOnDevice(ImplicitLocOpBuilder &b, Value slot,
                                   Value data, Value elementSize,
                                   ValueRange sizes) {
  call(b, "segopsPublishOnDevice", {},
       {getWhere(b), slot, data, elementSize, emitI64(b, std::ssize(sizes))},
       sizes);
}

Value RuntimeCalls::toDevice(ImplicitLocOpBuilder &b, Value host, Value size,
                             bool isConstant) {
  return call(b, "segopsToDevice", b.getType<LLVM::LLVMPointerType>(),
              {getWhere(b), host, size, emitI64(b, isConstant)})
      .getResult();
}

void RuntimeCalls::readDevice(ImplicitLocOpBuilder &b, Value host, Value device,
                              Value size) {
  call(b, "segopsReadDevice", {}, {getWhere(b), host, device, size});
}

void RuntimeCalls::writeDevice(ImplicitLocOpBuilder &b, Value device,
                               Value host, Value size) {
  call(b, "segopsWriteDevice", {}, {getWhere(b), device, host, size});
}

void RuntimeCalls::launchKernel(ImplicitLocOpBuilder &b, StringRef kernel,
                                Value blocks, Value threads, Value sharedBytes,
                                bool hasCounters, ValueRange arguments) {
  call(b, "segopsLaunchKernel", {},
       {getWhere(b), getString(b, kernel), blocks, threads, sharedBytes,
        emitI64(b, hasCounters), emitI64(b, std::ssize(arguments))},
       arguments);
}
