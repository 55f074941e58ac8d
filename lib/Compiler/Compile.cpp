//===- Compile.cpp - The public ways to compile ---------------------------===//

#include "segops/Compiler/Compile.h"

#include "Cache.h"
#include "Context.h"
#include "ForkGuard.h"
#include "Jit.h"
#include "Locking.h"
#include "Parse.h"
#include "Runtime/Call/UpdateLock.h"
#include "Source.h"
#include "segops/Pipelines/Pipelines.h"
#include "segops/Version.h"

using namespace mlir;
using namespace mlir::segops;
using runtime::Message;

static LogicalResult instrument(PassManager &pm,
                                const SegopsCompileOptions &given) {
  if (given.printTiming)
    pm.enableTiming();
  if (!given.printIRAfterAll)
    return success();
  auto answer = [](bool print) {
    return [print](Pass *, Operation *) { return print; };
  };
  pm.enableIRPrinting(answer(false), answer(true), /*printModuleScope=*/false,
                      /*printAfterOnlyOnChange=*/false);
  return success();
}

namespace {
/// The steps that both entry points share. Each returns its error.
struct Compilation {
  std::optional<Message> prepare(const SegopsCompileOptions *caller) {
    given = runtime::importStruct(caller);
    if (given.target < SegopsCPU || given.target > SegopsEmulatedCUDA)
      return Message{"", "there is no target " + std::to_string(given.target)};
    options = {.target = static_cast<Target>(given.target),
               .deterministic = given.deterministic != 0,
               .guardUpstreamOps = given.skipUpstreamGuards == 0,
               .defersKernels = true,
               .debugInfo = given.debugInfo != 0,
               .assembly = given.printAssembly ? &llvm::errs() : nullptr};
    for (size_t number : llvm::seq(given.numSharedLibs)) {
      if (!given.sharedLibs || !given.sharedLibs[number])
        return Message{"", "the name of a shared library is null",
                       SegopsBadType};
      options.sharedLibs.emplace_back(given.sharedLibs[number]);
    }
    if (given.printTiming || given.printIRAfterAll)
      options.instrument = [given = given](PassManager &pm) {
        return instrument(pm, given);
      };
    if (runtime::Fault fault = prepareDevice(options, given.device, device))
      return Message{"", fault.text, SegopsBadDevice};
    return std::nullopt;
  }

  std::optional<Message> load(StringRef object, const SegopsModule *&result) {
    auto module = loadObject(object, options, given.cacheDirectory, device);
    if (!module)
      return Message{
          "", "cannot load the code: " + llvm::toString(module.takeError()),
          SegopsBadProgram};
    result = runtime::exportModule(*module);
    return std::nullopt;
  }

  ForkGuard forkGuard;
  SegopsCompileOptions given{};
  CodeOptions options;
  std::shared_ptr<runtime::Device> device;
};
} // namespace

std::shared_ptr<const SegopsModule>
segops::compile(ModuleOp module, const SegopsCompileOptions *options) {
  Compilation compilation;
  const SegopsModule *result = nullptr;
  std::optional<Message> error = compilation.prepare(options);
  if (!error)
    if (auto object = compileForJit(module, compilation.options);
        succeeded(object))
      error = compilation.load(*object, result);
  if (error)
    emitError(module.getLoc(), error->text);
  return result
             ? std::shared_ptr<const SegopsModule>(result, segopsReleaseModule)
             : nullptr;
}

/// Sets `object`, or returns the first error.
static std::optional<Message> compileSource(StringRef source, StringRef name,
                                            const CodeOptions &options,
                                            std::string &object) {
  auto text = decodeProgram(llvm::MemoryBuffer::getMemBufferCopy(source, name));
  if (!text)
    return Message{name.str(), llvm::toString(text.takeError()),
                   SegopsBadProgram};
  llvm::SourceMgr sources;
  sources.AddNewSourceBuffer(std::move(*text), SMLoc());
  return withOwnContext([&](MLIRContext &context) {
    OwningOpRef<ModuleOp> module = parseProgram(sources, context);
    if (!module)
      return failure();
    FailureOr<std::string> compiled = compileForJit(*module, options);
    if (succeeded(compiled))
      object = std::move(*compiled);
    return LogicalResult(compiled);
  });
}

SegopsError *segopsCompile(const char *text, size_t length,
                           const SegopsCompileOptions *options,
                           const SegopsModule **module) {
  if (!module || (!text && length > 0))
    return runtime::exportError(
        {"", "the source or the place for the module is null", SegopsBadType});
  Compilation compilation;
  if (std::optional<Message> error = compilation.prepare(options))
    return runtime::exportError(*error);
  StringRef source(text, length);
  StringRef name =
      compilation.given.sourceName ? compilation.given.sourceName : "source";
  CacheEntry entry(compilation.given.cacheDirectory, name, source,
                   compilation.options);
  std::optional<std::string> object = entry.read();
  if (!object) {
    std::optional<Message> error;
    runOnLargeStack([&] {
      error =
          compileSource(source, name, compilation.options, object.emplace());
    });
    if (error)
      return runtime::exportError(*error);
    entry.write(*object);
  }
  std::optional<Message> error = compilation.load(*object, *module);
  return error ? runtime::exportError(*error) : nullptr;
}

const char *segopsGetVersion() { return kVersion; }

void segopsReleaseMemory() {
  runtime::releaseFreedMemory();
  runtime::Device::trimPools();
}

void segopsRunLocked(const SegopsExtent *extents, size_t count,
                     void (*run)(void *), void *closure) {
  std::vector<runtime::Buffer> buffers;
  for (const SegopsExtent &each : std::span(extents, count))
    buffers.push_back(runtime::Buffer::borrow(each.data, each.size));
  runtime::UpdateLock lock(std::move(buffers));
  run(closure);
}
