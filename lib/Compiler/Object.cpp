//===- Object.cpp - From MLIR to machine code -----------------------------===//

#include "Object.h"

#include "DebugInfo.h"
#include "Descriptor.h"
#include "Machine.h"
#include "Parse.h"

#include "Emulator/Emulator.h"
#include "Pipelines/Internal.h"
#include "Runtime/Call/ABI.h"
#include "Target/Common/Locations.h"
#include "Transforms/Passes.h"
#include "Upstream/Optimize.h"

#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/Dialect/GPU/IR/GPUDialect.h"
#include "mlir/Dialect/LLVMIR/LLVMDialect.h"
#include "mlir/Dialect/LLVMIR/Transforms/Passes.h"
#include "mlir/Parser/Parser.h"
#include "mlir/Pass/PassManager.h"
#include "mlir/Target/LLVMIR/Dialect/Builtin/BuiltinToLLVMIRTranslation.h"
#include "mlir/Target/LLVMIR/Dialect/LLVMIR/LLVMToLLVMIRTranslation.h"
#include "mlir/Target/LLVMIR/Export.h"
#include "mlir/Transforms/Passes.h"
#include "llvm/ExecutionEngine/Orc/CompileUtils.h"
#include "llvm/ExecutionEngine/Orc/JITTargetMachineBuilder.h"
#include "llvm/IR/LegacyPassManager.h"
#include "llvm/TargetParser/Host.h"
#include "llvm/Transforms/Utils/Cloning.h"

using namespace mlir;
using namespace mlir::segops;

std::string CodeOptions::describe() const {
  std::string text;
  llvm::raw_string_ostream os(text);
  os << static_cast<int>(target) << deterministic << portable
     << guardUpstreamOps << defersKernels << chip << " " << strategy << " "
     << triple << " " << cpu << " ";
  for (const std::string &library : sharedLibs)
    os << library << '\0';
  if (auto host = llvm::expectedToOptional(
          llvm::orc::JITTargetMachineBuilder::detectHost());
      host && cpu.empty()) {
    std::vector<std::string> features = host->getFeatures().getFeatures();
    llvm::sort(features);
    os << host->getCPU() << llvm::join(features, ",");
  }
  return text;
}

LogicalResult segops::selectFunction(ModuleOp module, StringRef name) {
  if (failed(checkNesting(module)) || failed(flattenModules(module)))
    return failure();
  auto funcs = llvm::to_vector(module.getOps<func::FuncOp>());
  auto chosen = module.lookupSymbol<func::FuncOp>(name);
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
  return success();
}

static LogicalResult checkExternal(func::FuncOp func, Target target,
                                   function_ref<bool(StringRef)> isDefined) {
  std::string symbol = func.getName().str();
  if (func->hasAttr(LLVM::LLVMDialect::getEmitCWrapperAttrName()))
    symbol.insert(0, "_mlir_ciface_");
  if (!isDefined(symbol))
    return func.emitError()
           << "@" << func.getName()
           << " is called, but has no body to compile, and no shared library "
              "was given that defines '"
           << symbol << "'";
  if (func.getName().starts_with("segops"))
    return func.emitError("external names that start with \"segops\" are "
                          "reserved");
  if (llvm::any_of(func.getArgumentTypes(), holdsStrings) ||
      llvm::any_of(func.getResultTypes(),
                   llvm::IsaPred<TensorType, BaseMemRefType, StringType>))
    return func.emitError("an external function cannot take strings, or return "
                          "memory: pass it a memref to fill");
  if (target != Target::CPU &&
      llvm::any_of(func.getArgumentTypes(),
                   llvm::IsaPred<TensorType, BaseMemRefType>))
    return func.emitError("an external function can take only scalars when "
                          "tensors are on a GPU");
  return success();
}

/// Numbers the functions, so that none stands in for `memcpy` or `expf`, and no
/// name reaches the assembler. Fails if one that is called is defined nowhere.
static LogicalResult nameEntries(ModuleOp module, Target target,
                                 Description &description,
                                 function_ref<bool(StringRef)> isDefined) {
  PassManager pm(module.getContext());
  pm.addPass(createSymbolDCEPass());
  if (failed(pm.run(module)))
    return failure();
  SymbolTable symbols(module);
  int number = 0;
  for (func::FuncOp func : module.getOps<func::FuncOp>()) {
    std::string name = func.getName().str();
    if (func.isDeclaration()) {
      if (failed(checkExternal(func, target, isDefined)))
        return failure();
      continue;
    }
    std::string symbol = "segops." + std::to_string(number++);
    if (StringRef(name).starts_with("segops.") || symbols.lookup(symbol) ||
        failed(symbols.rename(func, symbol)))
      return func.emitError("names that start with \"segops.\" are reserved");
    if (func.isPublic())
      description.entries.push_back(
          {name, formatLocation(func.getLoc()), symbol});
  }
  return success();
}

/// Leaves only the host's code in `module`.
static LogicalResult lower(ModuleOp module, const CodeOptions &options,
                           const llvm::TargetMachine &machine,
                           Description &description) {
  PassManager pm(module.getContext());
  auto run = [&] {
    if (options.debugInfo)
      pm.addPass(LLVM::createDIScopeForLLVMFuncOpPass());
    return success((!options.instrument || succeeded(options.instrument(pm))) &&
                   succeeded(pm.run(module)));
  };
  if (options.target == Target::CPU) {
    ToLLVMOptions toLLVM;
    toLLVM.portable = options.portable;
    toLLVM.guardUpstreamOps = options.guardUpstreamOps;
    buildCPUPipeline(pm, toLLVM,
                     {options.strategy,
                      options.defersKernels && !options.isWatched(),
                      countRegisterBytes(machine)});
    return run();
  }
  bool isEmulated = options.target == Target::EmulatedCUDA;
  ToNVVMOptions toNVVM;
  toNVVM.chip = options.chip;
  toNVVM.format = isEmulated ? "bitcode" : "ptx";
  toNVVM.deterministic = options.deterministic;
  toNVVM.guardUpstreamOps = options.guardUpstreamOps;
  buildToNVVMPipeline(pm, toNVVM);
  if (failed(run()))
    return failure();
  auto binaries = module.getOps<gpu::BinaryOp>();
  if (!llvm::hasSingleElement(binaries))
    return emitError(module.getLoc(),
                     "a program cannot have GPU modules of its own");
  gpu::BinaryOp binary = *binaries.begin();
  description.image =
      cast<gpu::ObjectAttr>(binary.getObjects()[0]).getObject().str();
  if (isEmulated)
    description.image = emulator::makeImage(description.image);
  for (Attribute part : binary->getAttrOfType<ArrayAttr>(kChecksAttrName))
    description.checks.push_back(cast<StringAttr>(part).str());
  binary.erase();
  return success();
}

/// Null after an error. Everything in it has internal linkage.
static std::unique_ptr<llvm::Module> translate(ModuleOp module,
                                               llvm::TargetMachine &machine,
                                               llvm::LLVMContext &context) {
  registerBuiltinDialectTranslation(*module.getContext());
  registerLLVMDialectTranslation(*module.getContext());
  context.setDiscardValueNames(true);
  std::unique_ptr<llvm::Module> translated =
      translateModuleToLLVMIR(module, context);
  if (!translated)
    return nullptr;
  translated->setTargetTriple(machine.getTargetTriple());
  translated->setDataLayout(machine.createDataLayout());
  for (llvm::GlobalValue &value : translated->global_values())
    if (!value.isDeclaration())
      value.setLinkage(llvm::GlobalValue::InternalLinkage);
  return translated;
}

static void printAssembly(const llvm::Module &module,
                          llvm::TargetMachine &machine, raw_ostream &os) {
  // The back end changes the module that it compiles.
  std::unique_ptr<llvm::Module> copy = llvm::CloneModule(module);
  llvm::buffer_ostream buffer(os);
  llvm::legacy::PassManager passes;
  machine.addPassesToEmitFile(passes, buffer, nullptr,
                              llvm::CodeGenFileType::AssemblyFile);
  passes.run(*copy);
}

static llvm::Expected<std::string> generateCode(llvm::Module &module,
                                                llvm::TargetMachine &machine,
                                                const CodeOptions &options) {
  optimize(module, machine);
  if (options.llvmIR)
    *options.llvmIR << module;
  if (options.assembly)
    printAssembly(module, machine, *options.assembly);
  auto object = llvm::orc::SimpleCompiler(machine)(module);
  if (!object)
    return object.takeError();
  return (*object)->getBuffer().str();
}

FailureOr<std::string> segops::compileToObject(
    ModuleOp module, const CodeOptions &options,
    function_ref<bool(StringRef)> isDefined,
    function_ref<void(StringRef, const runtime::Signature &)> onEntry) {
  auto fail = [&](llvm::Error error) {
    return emitError(module.getLoc())
           << "cannot generate code: " << llvm::toString(std::move(error));
  };
  auto machine = createMachine(options.triple, options.cpu);
  if (!machine)
    return fail(machine.takeError());
  registerBuiltinDialectTranslation(*module.getContext());
  registerLLVMDialectTranslation(*module.getContext());
  Description description;
  if (failed(checkNesting(module)) || failed(flattenModules(module)) ||
      failed(nameEntries(module, options.target, description, isDefined)) ||
      failed(lower(module, options, **machine, description)))
    return failure();

  for (const Description::Entry &entry : description.entries) {
    auto global = module.lookupSymbol<LLVM::GlobalOp>(
        entry.symbol + runtime::kSignatureSuffix);
    auto words = llvm::to_vector(
        cast<DenseIntElementsAttr>(global.getValueAttr()).getValues<int64_t>());
    std::optional<runtime::Signature> signature =
        runtime::Signature::decode(std::span(words).subspan(1));
    if (!signature)
      return global.emitError("the signature is not one that segops made");
    if (onEntry)
      onEntry(entry.name, *signature);
  }

  llvm::LLVMContext context;
  std::unique_ptr<llvm::Module> translated =
      translate(module, **machine, context);
  if (!translated)
    return failure();
  description.cpuFeatures = listFeatures(**machine);
  addDescriptor(*translated, description);
  if (options.debugInfo)
    nameAfterProgram(*translated, description);
  auto object = generateCode(*translated, **machine, options);
  if (!object)
    return fail(object.takeError());
  return std::move(*object);
}

llvm::Expected<std::string>
segops::compileKernelToObject(StringRef source, int64_t width,
                              const CodeOptions &options) {
  auto machine = createMachine(options.triple, options.cpu);
  if (!machine)
    return machine.takeError();
  DialectRegistry registry;
  registerDialects(registry);
  // A context with threads would hang the child of a fork.
  MLIRContext context(registry, MLIRContext::Threading::DISABLED);
  std::string errors;
  ScopedDiagnosticHandler handler(
      &context, [&](Diagnostic &diagnostic) { errors += diagnostic.str(); });
  auto module = parseSourceString<ModuleOp>(source, &context);
  PassManager pm(&context);
  // A place in this text means nothing to the user. An error takes the call's.
  pm.addPass(createStripDebugInfoPass());
  buildDeferredKernelPipeline(pm, width, countRegisterBytes(**machine));

  llvm::LLVMContext llvmContext;
  std::unique_ptr<llvm::Module> translated;
  if (module && succeeded(pm.run(*module)))
    translated = translate(*module, **machine, llvmContext);
  if (!translated)
    return llvm::createStringError(errors);
  translated->getFunction(runtime::kDeferredKernelSymbol)
      ->setLinkage(llvm::GlobalValue::ExternalLinkage);
  return generateCode(*translated, **machine, options);
}
