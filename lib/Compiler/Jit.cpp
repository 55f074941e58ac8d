//===- Jit.cpp - Compiling a function for this process --------------------===//

#include "segops/Compiler/Jit.h"

#include "Kernels.h"

#include "segops/Pipelines/Pipelines.h"
#include "segops/Runtime/DeviceABI.h"

#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/ExecutionEngine/ExecutionEngine.h"
#include "mlir/ExecutionEngine/OptUtils.h"
#include "mlir/Pass/PassManager.h"
#include "mlir/Target/LLVMIR/Dialect/Builtin/BuiltinToLLVMIRTranslation.h"
#include "mlir/Target/LLVMIR/Dialect/LLVMIR/LLVMToLLVMIRTranslation.h"
#include "mlir/Transforms/Passes.h"
#include "llvm/ExecutionEngine/Orc/JITTargetMachineBuilder.h"
#include "llvm/Support/TargetSelect.h"

using namespace mlir;
using namespace mlir::segops;

/// Keeps a function called `memcpy` or `expf` from standing in for the C
/// library's.
static std::string getSymbolName(StringRef function) {
  return ("segops." + function).str();
}

/// Leaves `name`, as the only public function, and what it calls.
static LogicalResult selectFunction(ModuleOp module, StringRef name) {
  auto funcs = llvm::to_vector(module.getOps<func::FuncOp>());
  SymbolTable symbols(module);
  auto chosen = symbols.lookup<func::FuncOp>(name);
  if (!chosen || chosen.isDeclaration()) {
    InFlightDiagnostic error = emitError(module.getLoc())
                               << "no function @" << name << " is defined";
    StringRef separator = "; found @";
    for (func::FuncOp func : funcs)
      if (!func.isDeclaration())
        error << std::exchange(separator, ", @") << func.getName();
    return error;
  }
  for (func::FuncOp func : funcs)
    func.setVisibility(func == chosen ? SymbolTable::Visibility::Public
                                      : SymbolTable::Visibility::Private);
  PassManager pm(module.getContext());
  pm.addPass(createSymbolDCEPass());
  return pm.run(module);
}

/// Fails if a function that is left has no body.
static LogicalResult renameFunctions(ModuleOp module) {
  SymbolTable symbols(module);
  for (func::FuncOp func : module.getOps<func::FuncOp>()) {
    if (func.isDeclaration())
      return func.emitError() << "@" << func.getName()
                              << " is called, but has no body to compile";
    std::string symbol = getSymbolName(func.getName());
    if (symbols.lookup(symbol) || failed(symbols.rename(func, symbol)))
      return func.emitError("names that start with \"segops.\" are reserved");
  }
  return success();
}

static llvm::orc::SymbolMap
getRuntimeSymbols(llvm::orc::MangleAndInterner mangle) {
  llvm::orc::SymbolMap symbols;
  auto add = [&](StringRef name, auto *function) {
    symbols[mangle(name)] = {llvm::orc::ExecutorAddr::fromPtr(function),
                             llvm::JITSymbolFlags::Exported};
  };
  add("segopsAllocate", runtime::segopsAllocate);
  add("segopsCheckStack", runtime::segopsCheckStack);
  add("segopsFail", runtime::segopsFail);
  add("segopsNumThreads", runtime::segopsNumThreads);
  add("segopsParallelFor", runtime::segopsParallelFor);
  add("segopsPublish", runtime::segopsPublish);
  add("segopsRelease", runtime::segopsRelease);
  add("segopsTrace", runtime::segopsTrace);
  add("segopsAllocateOnDevice", runtime::segopsAllocateOnDevice);
  add("segopsLaunchKernel", runtime::segopsLaunchKernel);
  add("segopsNumMultiprocessors", runtime::segopsNumMultiprocessors);
  add("segopsPublishOnDevice", runtime::segopsPublishOnDevice);
  add("segopsReadDevice", runtime::segopsReadDevice);
  add("segopsToDevice", runtime::segopsToDevice);
  add("segopsWriteDevice", runtime::segopsWriteDevice);
  return symbols;
}

static llvm::Expected<JitFunction>
generateCode(ModuleOp module, const std::string &symbol, raw_ostream *llvmIR) {
  static const bool hasNoTarget = llvm::InitializeNativeTarget() ||
                                  llvm::InitializeNativeTargetAsmPrinter();
  if (hasNoTarget)
    return llvm::createStringError("this LLVM has no back end for the host");
  auto host = llvm::orc::JITTargetMachineBuilder::detectHost();
  if (!host)
    return host.takeError();
  auto machine = host->createTargetMachine();
  if (!machine)
    return machine.takeError();

  // Without the target machine, LLVM would vectorise nothing.
  auto optimize = makeOptimizingTransformer(3, 0, machine->get());
  auto transform = [&](llvm::Module *llvmModule) {
    llvm::Error error = optimize(llvmModule);
    if (llvmIR)
      *llvmIR << *llvmModule;
    return error;
  };
  ExecutionEngineOptions options;
  options.transformer = transform;
  options.enableGDBNotificationListener = false;
  options.enablePerfNotificationListener = false;
  auto engine = ExecutionEngine::create(module, options);
  if (!engine)
    return engine.takeError();
  (*engine)->registerSymbols(getRuntimeSymbols);

  auto entry = (*engine)->lookup(symbol);
  if (!entry)
    return entry.takeError();
  auto words = (*engine)->lookup(symbol + runtime::kSignatureSuffix);
  if (!words)
    return words.takeError();
  const auto *length = static_cast<const int64_t *>(*words);
  auto signature =
      runtime::Signature::decode({length + 1, static_cast<size_t>(*length)});
  if (!signature)
    return llvm::createStringError("the signature is of an unknown version");
  return JitFunction{{*signature, reinterpret_cast<runtime::EntryFn>(*entry)},
                     std::move(*engine)};
}

static LogicalResult lowerForCPU(ModuleOp module, const JitOptions &options) {
  ToLLVMOptions pipelineOptions;
  pipelineOptions.portable = options.portable;
  pipelineOptions.guardUpstreamOps = options.guardUpstreamOps;
  PassManager pm(module.getContext());
  buildToLLVMPipeline(pm, pipelineOptions);
  return pm.run(module);
}

FailureOr<JitFunction> segops::compileFunction(ModuleOp module, StringRef name,
                                               const JitOptions &options) {
  if (failed(selectFunction(module, name)) || failed(renameFunctions(module)))
    return failure();
  MLIRContext *context = module.getContext();
  registerBuiltinDialectTranslation(*context);
  registerLLVMDialectTranslation(*context);

  std::shared_ptr<runtime::DeviceProgram> program;
  if (failed(options.target == Target::CPU
                 ? lowerForCPU(module, options)
                 : lowerForDevice(module, options, program)))
    return failure();

  auto function = generateCode(module, getSymbolName(name), options.llvmIR);
  if (!function)
    return emitError(module.getLoc())
           << "cannot generate code: " << llvm::toString(function.takeError());
  function->program = std::move(program);
  return std::move(*function);
}
