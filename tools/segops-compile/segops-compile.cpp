//===- segops-compile.cpp - Compile a file to a library -------------------===//

#include "../Support/CodeFlags.h"
#include "../Support/Support.h"
#include "../Tools.h"
#include "Library.h"

#include "Compiler/Object.h"
#include "segops/Version.h"

#include "llvm/Config/llvm-config.h"
#include "llvm/Support/CommandLine.h"
#include "llvm/Support/InitLLVM.h"
#include "llvm/Support/Path.h"

using namespace mlir;
using namespace mlir::segops;
namespace cl = llvm::cl;

static constexpr const char *kOverview =
    R"(compiles the public functions of an MLIR file to a library that needs no LLVM

  segops-compile pool.mlir -o libpool.so --header=pool.h --cpu=x86-64-v3
)";

namespace {
struct Options {
  cl::OptionCategory category{"segops-compile options"};
  cl::opt<std::string> file{cl::Positional, cl::Required, cl::desc("FILE.mlir"),
                            cl::cat(category)};
  cl::opt<std::string> output{
      "o", cl::Required,
      cl::desc("The library, or an object file (.o) or an archive (.a); its "
               "names in C start with NAME_"),
      cl::value_desc("libNAME.so"), cl::cat(category)};
  cl::opt<std::string> header{"header", cl::desc("Also write a C header"),
                              cl::value_desc("NAME.h"), cl::cat(category)};
  cl::opt<Target> target{
      "target", cl::desc("Where it will run"), cl::init(Target::CPU),
      cl::values(clEnumValN(Target::CPU, "cpu", "a CPU (default)"),
                 clEnumValN(Target::CUDA, "cuda", "an NVIDIA GPU"),
                 clEnumValN(Target::EmulatedCUDA, "cuda-emulated",
                            "(internal) a stand-in driver")),
      cl::cat(category)};
  cl::opt<std::string> triple{
      "triple",
      cl::desc("Another machine to compile for, as in aarch64-linux-gnu"),
      cl::value_desc("NAME"), cl::cat(category)};
  cl::opt<std::string> cpu{
      "cpu",
      cl::desc("The least CPU that will run it, as in "
               "x86-64-v3 (default: this one, or the least of the triple)"),
      cl::value_desc("NAME"), cl::cat(category)};
  cl::opt<std::string> chip{
      "chip", cl::desc("The least GPU that will run it (default: sm_80)"),
      cl::value_desc("NAME"), cl::init("sm_80"), cl::cat(category)};
  cl::opt<bool> deterministic{
      "deterministic", cl::desc("On a GPU, give the same bits on every run"),
      cl::cat(category)};
  cl::opt<bool> guardUpstreamOps{
      "guard-upstream-ops",
      cl::desc("Check upstream ops at run time (default: true)"),
      cl::init(true), cl::cat(category)};
  tools::CodeFlags codeFlags{category};
};
} // namespace

static llvm::Error writeLibrary(const Options &options, const CodeOptions &code,
                                const aot::Platform &platform, StringRef object,
                                ArrayRef<aot::Entry> entries) {
  StringRef fileName = llvm::sys::path::filename(options.output);
  StringRef stem = fileName.split('.').first;
  stem.consume_front("lib");
  std::string prefix = aot::makeIdentifier(stem);
  llvm::Expected<std::string> library = aot::link(
      object, {platform, prefix, fileName, code.sharedLibs, code.debugInfo});
  if (!library)
    return library.takeError();
  SmallVector<StringRef> paths = {options.output};
  if (!options.header.empty())
    paths.push_back(options.header);
  return tools::writeFiles(paths, [&](size_t number, raw_ostream &os) {
    os << (number == 0 ? *library : aot::makeHeader(prefix, entries));
    return llvm::Error::success();
  });
}

static LogicalResult compileFile(const Options &options) {
  llvm::Expected<aot::Platform> platform = aot::findPlatform(options.triple);
  if (!platform) {
    llvm::errs() << "error: " << toString(platform.takeError()) << "\n";
    return failure();
  }
  std::vector<aot::Entry> entries;
  bool isNative = options.cpu == "native" && options.triple.empty();
  CodeOptions code = {.target = options.target,
                      .triple = options.triple,
                      .cpu = isNative ? "" : options.cpu.getValue(),
                      .chip = options.chip,
                      .deterministic = options.deterministic,
                      .guardUpstreamOps = options.guardUpstreamOps};
  options.codeFlags.apply(code);
  // The linker will say which are missing.
  auto isDefined = [&](StringRef) { return !code.sharedLibs.empty(); };
  auto collect = [&](StringRef name, const runtime::Signature &signature) {
    entries.push_back({name.str(), signature});
  };
  return tools::withProgram(
      options.file, [&](ModuleOp module) -> LogicalResult {
        Location loc = module.getLoc();
        FailureOr<std::string> object =
            compileToObject(module, code, isDefined, collect);
        if (failed(object))
          return failure();
        if (entries.empty())
          return emitError(loc, "there is no public function to compile");
        if (llvm::Error error =
                writeLibrary(options, code, *platform, *object, entries))
          return emitError(loc, toString(std::move(error)));
        return success();
      });
}

int segopsCompileMain(int argc, char **argv) {
  llvm::InitLLVM llvm(argc, argv);
  Options options;
  cl::SetVersionPrinter([](raw_ostream &os) {
    os << "segops-compile " << kVersion << " (LLVM " LLVM_VERSION_STRING ")\n";
  });
  cl::ParseCommandLineOptions(argc, argv, kOverview);

  return tools::runTool([&] { return compileFile(options); });
}
