//===- Jit.cpp - Running compiled code in this process --------------------===//

#include "segops/Compiler/Jit.h"

#include "segops/Emulator/Emulator.h"
#include "segops/Runtime/DeviceABI.h"

#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "llvm/ExecutionEngine/Orc/ExecutionUtils.h"
#include "llvm/ExecutionEngine/Orc/LLJIT.h"
#include "llvm/Support/TargetSelect.h"

using namespace mlir;
using namespace mlir::segops;
namespace orc = llvm::orc;

runtime::Fault segops::prepareDevice(CodeOptions &options, int ordinal,
                                     std::shared_ptr<runtime::Device> &device) {
  if (options.target == Target::CPU)
    return {};
  bool isEmulated = options.target == Target::EmulatedCUDA;
  if (!device)
    if (runtime::Fault fault = runtime::Device::share(
            isEmulated ? &emulator::getDriver() : nullptr, ordinal, device))
      return fault;
  // The driver compiles PTX for any later chip, whatever toolkit is installed.
  options.chip = device->computeCapability >= 90 ? "sm_90" : "sm_80";
  return {};
}

static llvm::Error defineImports(orc::LLJIT &jit) {
  orc::SymbolMap symbols;
  auto add = [&](StringRef name, auto *function) {
    symbols[jit.mangleAndIntern(name)] = {orc::ExecutorAddr::fromPtr(function),
                                          llvm::JITSymbolFlags::Exported};
  };
  add("segopsAllocate", runtime::segopsAllocate);
  add("segopsAllocateOnDevice", runtime::segopsAllocateOnDevice);
  add("segopsCheckStack", runtime::segopsCheckStack);
  add("segopsFail", runtime::segopsFail);
  add("segopsLaunchKernel", runtime::segopsLaunchKernel);
  add("segopsNumMultiprocessors", runtime::segopsNumMultiprocessors);
  add("segopsNumThreads", runtime::segopsNumThreads);
  add("segopsParallelFor", runtime::segopsParallelFor);
  add("segopsPublish", runtime::segopsPublish);
  add("segopsPublishOnDevice", runtime::segopsPublishOnDevice);
  add("segopsReadDevice", runtime::segopsReadDevice);
  add("segopsRelease", runtime::segopsRelease);
  add("segopsToDevice", runtime::segopsToDevice);
  add("segopsTrace", runtime::segopsTrace);
  add("segopsWriteDevice", runtime::segopsWriteDevice);
  // A program that has loaded segops privately need not show these itself.
  for (const char *library : {"libm.so.6", "libgcc_s.so.1"})
    if (auto generator = llvm::expectedToOptional(
            orc::DynamicLibrarySearchGenerator::Load(library, '\0')))
      jit.getMainJITDylib().addGenerator(std::move(*generator));
  return jit.getMainJITDylib().define(orc::absoluteSymbols(std::move(symbols)));
}

llvm::Expected<std::shared_ptr<runtime::Module>>
segops::loadObject(StringRef object, std::shared_ptr<runtime::Device> device) {
  static const bool hasNoTarget = llvm::InitializeNativeTarget() ||
                                  llvm::InitializeNativeTargetAsmPrinter();
  if (hasNoTarget)
    return llvm::createStringError("this LLVM has no back end for the host");
  std::unique_ptr<orc::LLJIT> jit;
  if (llvm::Error error = orc::LLJITBuilder().create().moveInto(jit))
    return error;
  if (llvm::Error error = llvm::joinErrors(
          defineImports(*jit),
          jit->addObjectFile(llvm::MemoryBuffer::getMemBufferCopy(object))))
    return error;
  auto address = jit->lookup(runtime::kDescriptorSymbol);
  if (!address)
    return address.takeError();
  std::shared_ptr<runtime::Module> module;
  if (runtime::Fault fault =
          runtime::Module::load(*address->toPtr<runtime::ModuleDescriptor *>(),
                                std::move(jit), std::move(device), module))
    return llvm::createStringError(fault.text);
  return module;
}

FailureOr<JitFunction>
segops::compileFunction(ModuleOp module, StringRef name, CodeOptions options,
                        std::shared_ptr<runtime::Device> device) {
  if (failed(selectFunction(module, name)))
    return failure();
  Location loc = module.lookupSymbol(name)->getLoc();
  if (runtime::Fault fault = prepareDevice(options, /*ordinal=*/0, device))
    return emitError(loc, fault.text);
  FailureOr<std::string> object = compileToObject(module, options);
  if (failed(object))
    return failure();
  auto loaded = loadObject(*object, device);
  if (!loaded)
    return emitError(loc, "cannot load the code: " +
                              llvm::toString(loaded.takeError()));
  JitFunction function = {(*loaded)->entries.front(), *loaded};
  if (runtime::Fault fault = function.module->getProgram(
          device ? device->ordinal : 0, function.program))
    return emitError(loc, fault.text);
  return function;
}
