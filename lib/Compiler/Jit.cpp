//===- Jit.cpp - Running compiled code in this process --------------------===//

#include "Jit.h"

#include "Cache.h"
#include "DebugInfo.h"
#include "Emulator/Emulator.h"
#include "ForkGuard.h"
#include "Runtime/CUDA/DeviceABI.h"
#include "Runtime/Call/Call.h"
#include "Source.h"

#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "llvm/ExecutionEngine/Orc/ExecutionUtils.h"
#include "llvm/ExecutionEngine/Orc/LLJIT.h"
#include "llvm/Support/DynamicLibrary.h"
#include "llvm/Support/FileSystem.h"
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
  options.chip = device->computeCapability >= 90   ? "sm_90"
                 : device->computeCapability >= 80 ? "sm_80"
                                                   : "sm_75";
  return {};
}

using Libraries = SmallVector<llvm::sys::DynamicLibrary>;

/// They stay open, since code may outlive whoever compiled it.
static llvm::Expected<Libraries> openLibraries(const CodeOptions &options) {
  Libraries libraries;
  for (const std::string &name : options.sharedLibs) {
    // The loader would not look for a bare name in the working directory.
    SmallString<128> path(name);
    if (llvm::sys::fs::exists(path))
      std::ignore = llvm::sys::fs::make_absolute(path);
    std::string cause;
    libraries.push_back(
        llvm::sys::DynamicLibrary::getPermanentLibrary(path.c_str(), &cause));
    if (name.empty() || !libraries.back().isValid())
      return llvm::createStringError("cannot load the library '" + Twine(name) +
                                     "': " + cause);
  }
  return libraries;
}

FailureOr<std::string> segops::compileForJit(ModuleOp module,
                                             const CodeOptions &options) {
  llvm::Expected<Libraries> libraries = openLibraries(options);
  if (!libraries)
    return emitError(module.getLoc(), llvm::toString(libraries.takeError()));
  return compileToObject(module, options, [&](StringRef name) {
    return llvm::any_of(*libraries, [&](llvm::sys::DynamicLibrary library) {
      return library.getAddressOfSymbol(name.str().c_str());
    });
  });
}

namespace {
/// An object file that is linked into this process.
struct Linked {
  std::unique_ptr<orc::LLJIT> jit;
  /// That of the symbol which it exports.
  void *address = nullptr;
};

/// The machine code of a module, with that of the deferred kernels which its
/// calls have reached.
class Code {
public:
  Code(CodeOptions options, StringRef cacheDirectory)
      : options(std::move(options)), cacheDirectory(cacheDirectory) {}
  Code(const Code &) = delete;
  Code &operator=(const Code &) = delete;
  ~Code();

  /// This is `runtime::kResolveSymbol`. Threads that reach a kernel together
  /// each compile it.
  static void *resolveKernel(runtime::Context *context, Code *code,
                             std::atomic<void *> *word, const char *text,
                             int64_t width);

  const CodeOptions options;
  Linked main;

private:
  struct Kernel {
    Linked linked;
    Kernel *next;
  };
  llvm::Expected<Linked> loadKernel(StringRef text, int64_t width);

  std::string cacheDirectory;
  std::atomic<Kernel *> kernels = nullptr;
};
} // namespace

static llvm::Error defineImports(orc::LLJIT &jit, Code &code) {
  orc::SymbolMap symbols;
  auto add = [&](StringRef name, auto *function) {
    symbols[jit.mangleAndIntern(name)] = {orc::ExecutorAddr::fromPtr(function),
                                          llvm::JITSymbolFlags::Exported};
  };
  add("segopsAllocate", runtime::segopsAllocate);
  add("segopsAllocateResult", runtime::segopsAllocateResult);
  add("segopsAllocateOnDevice", runtime::segopsAllocateOnDevice);
  add("segopsCheckStack", runtime::segopsCheckStack);
  add("segopsFail", runtime::segopsFail);
  add("segopsLaunchKernel", runtime::segopsLaunchKernel);
  add("segopsMaxSharedBytes", runtime::segopsMaxSharedBytes);
  add("segopsNumMultiprocessors", runtime::segopsNumMultiprocessors);
  add("segopsNumThreads", runtime::segopsNumThreads);
  add("segopsParallelFor", runtime::segopsParallelFor);
  add("segopsPublish", runtime::segopsPublish);
  add("segopsPublishOnDevice", runtime::segopsPublishOnDevice);
  add("segopsReadDevice", runtime::segopsReadDevice);
  add("segopsRelease", runtime::segopsRelease);
  add("segopsResidentBlocks", runtime::segopsResidentBlocks);
  add("segopsToDevice", runtime::segopsToDevice);
  add("segopsTrace", runtime::segopsTrace);
  add("segopsWriteDevice", runtime::segopsWriteDevice);
  add(runtime::kResolveSymbol, Code::resolveKernel);
  add(runtime::kResolverSymbol, &code);
  llvm::Expected<Libraries> libraries = openLibraries(code.options);
  if (!libraries)
    return libraries.takeError();
  for (llvm::sys::DynamicLibrary library : *libraries)
    jit.getMainJITDylib().addGenerator(
        std::make_unique<orc::DynamicLibrarySearchGenerator>(library, '\0'));
  // A program that has loaded segops privately need not show these itself.
  for (const char *library : {"libm.so.6", "libgcc_s.so.1"})
    if (auto generator = llvm::expectedToOptional(
            orc::DynamicLibrarySearchGenerator::Load(library, '\0')))
      jit.getMainJITDylib().addGenerator(std::move(*generator));
  return jit.getMainJITDylib().define(orc::absoluteSymbols(std::move(symbols)));
}

static llvm::Expected<Linked> link(StringRef object, StringRef symbol,
                                   Code &code) {
  static const bool hasNoTarget = llvm::InitializeNativeTarget() ||
                                  llvm::InitializeNativeTargetAsmPrinter();
  if (hasNoTarget)
    return llvm::createStringError("this LLVM has no back end for the host");
  orc::LLJITBuilder builder;
  if (code.options.debugInfo)
    announceCode(builder);
  std::unique_ptr<orc::LLJIT> jit;
  if (llvm::Error error = builder.create().moveInto(jit))
    return error;
  if (llvm::Error error = llvm::joinErrors(
          defineImports(*jit, code),
          jit->addObjectFile(llvm::MemoryBuffer::getMemBufferCopy(object))))
    return error;
  auto address = jit->lookup(symbol);
  if (!address)
    return address.takeError();
  return Linked{std::move(jit), address->toPtr<void *>()};
}

Code::~Code() {
  for (Kernel *kernel = kernels; kernel;)
    delete std::exchange(kernel, kernel->next);
}

llvm::Expected<Linked> Code::loadKernel(StringRef text, int64_t width) {
  CacheEntry entry(cacheDirectory,
                   runtime::kDeferredKernelSymbol + std::to_string(width), text,
                   options);
  std::optional<std::string> object = entry.read();
  if (!object) {
    if (llvm::Error error = compileKernelToObject(text, width, options)
                                .moveInto(object.emplace()))
      return error;
    entry.write(*object);
  }
  return link(*object, runtime::kDeferredKernelSymbol, *this);
}

void *Code::resolveKernel(runtime::Context *context, Code *code,
                          std::atomic<void *> *word, const char *text,
                          int64_t width) {
  Linked linked;
  std::string error;
  runOnLargeStack([&] {
    ForkGuard forkGuard;
    error = llvm::toString(code->loadKernel(text, width).moveInto(linked));
  });
  if (!linked.address) {
    runtime::Frame::get(context).fail({context->where,
                                       "cannot compile a kernel: " + error,
                                       SegopsBadProgram});
    return nullptr;
  }
  auto *kernel = new Kernel{std::move(linked), code->kernels};
  while (!code->kernels.compare_exchange_weak(kernel->next, kernel)) {
  }
  word->store(kernel->linked.address, std::memory_order_release);
  return kernel->linked.address;
}

llvm::Expected<std::shared_ptr<runtime::Module>>
segops::loadObject(StringRef object, const CodeOptions &options,
                   StringRef cacheDirectory,
                   std::shared_ptr<runtime::Device> device) {
  auto code = std::make_shared<Code>(options, cacheDirectory);
  if (llvm::Error error =
          link(object, runtime::kDescriptorSymbol, *code).moveInto(code->main))
    return error;
  const auto &descriptor =
      *static_cast<const runtime::ModuleDescriptor *>(code->main.address);
  std::shared_ptr<runtime::Module> module;
  if (runtime::Fault fault = runtime::Module::load(descriptor, std::move(code),
                                                   std::move(device), module))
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
  FailureOr<std::string> object = compileForJit(module, options);
  if (failed(object))
    return failure();
  auto loaded = loadObject(*object, options, /*cacheDirectory=*/"", device);
  if (!loaded)
    return emitError(loc, "cannot load the code: " +
                              llvm::toString(loaded.takeError()));
  JitFunction function = {(*loaded)->entries.front(), *loaded};
  if (runtime::Fault fault = function.module->getProgram(
          device ? device->ordinal : 0, function.program))
    return emitError(loc, fault.text);
  return function;
}
