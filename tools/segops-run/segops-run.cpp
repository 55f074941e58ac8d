//===- segops-run.cpp - Compile a function and run it ---------------------===//

#include "../Support/CodeFlags.h"
#include "../Tools.h"
#include "Benchmark.h"
#include "Files.h"
#include "Formats.h"

#include "Compiler/Jit.h"
#include "Emulator/Emulator.h"
#include "Runtime/CUDA/DeviceProgram.h"
#include "Target/Common/Locations.h"
#include "segops/Version.h"

#include "llvm/Config/llvm-config.h"
#include "llvm/Support/CommandLine.h"
#include "llvm/Support/InitLLVM.h"

using namespace mlir;
using namespace mlir::segops;
using namespace mlir::segops::runner;
namespace cl = llvm::cl;

static constexpr const char *kOverview =
    R"(compiles a function of an MLIR file for this machine and runs it

  segops-run pool.mlir --input=@data.npy --input='[0,0,1]' --input=2
  segops-run pool.mlir --input=@data.npy --input=@ids.npy --input=100 \
      --output=@pooled.npy --benchmark

  Any fault of the program or its data gives exit status 1 and
  FILE:LINE:COLUMN: error: ..., and changes no output file.
)";

namespace {
enum class Lowering : uint8_t { Tuned, Portable };

struct Options {
  cl::OptionCategory category{"segops-run options"};
  cl::opt<std::string> file{cl::Positional, cl::Required, cl::desc("FILE.mlir"),
                            cl::cat(category)};
  cl::opt<std::string> function{
      "function", cl::desc("The function to run (default: main)"),
      cl::value_desc("NAME"), cl::init("main"), cl::cat(category)};
  cl::list<std::string> inputs{
      "input",
      cl::desc("One per argument: @x.npy, @x.txt (a string a line), or JSON "
               "such as 5, [[1,2],[3,4]] or [\"a\",\"b\"]"),
      cl::value_desc("VALUE"), cl::cat(category)};
  cl::list<std::string> outputs{
      "output",
      cl::desc("One per result: @x.npy or @x.txt. With none, results are "
               "printed"),
      cl::value_desc("@FILE"), cl::cat(category)};
  cl::opt<Target> target{
      "target", cl::desc("Where to run"), cl::init(Target::CPU),
      cl::values(clEnumValN(Target::CPU, "cpu", "this CPU (default)"),
                 clEnumValN(Target::CUDA, "cuda",
                            "the first NVIDIA GPU, of sm_80 or later"),
                 clEnumValN(Target::EmulatedCUDA, "cuda-emulated",
                            "the GPU kernels on this CPU, slowly, as a test")),
      cl::cat(category)};
  cl::opt<Lowering> lowering{
      "lowering", cl::desc("How to compile"), cl::init(Lowering::Tuned),
      cl::values(clEnumValN(Lowering::Tuned, "tuned",
                            "vectorised and multi-threaded (default)"),
                 clEnumValN(Lowering::Portable, "portable",
                            "the plain loops of --segops-to-loops")),
      cl::cat(category)};
  cl::opt<int> threads{"threads",
                       cl::desc("Threads to use (default, or 0: one per CPU)"),
                       cl::value_desc("N"), cl::init(0), cl::cat(category)};
  cl::opt<bool> deterministic{
      "deterministic",
      cl::desc(
          "On a GPU, give the same bits on every run, as the CPU always does"),
      cl::cat(category)};
  cl::opt<bool> benchmark{"benchmark", cl::desc("Also time repeated calls"),
                          cl::cat(category)};
  cl::opt<bool> guardUpstreamOps{
      "guard-upstream-ops",
      cl::desc("Check the shapes and indices of tensor, linalg and other "
               "upstream ops (default: true)"),
      cl::init(true), cl::cat(category)};
  cl::opt<bool> trace{"trace",
                      cl::desc("(internal) Report strategies and peak memory"),
                      cl::cat(category)};
  cl::opt<int> emulatedChip{
      "emulated-chip",
      cl::desc("(internal) The chip to emulate, as in 80 for sm_80"),
      cl::init(emulator::Settings().computeCapability), cl::cat(category)};
  cl::opt<unsigned> emulatedOrder{
      "emulated-order",
      cl::desc("(internal) A seed for the order of emulated threads"),
      cl::cat(category)};
  cl::opt<std::string> strategy{
      "strategy",
      cl::desc("(internal) The CPU strategy for every reduction it can handle"),
      cl::cat(category)};
  cl::opt<std::string> cpu{
      "cpu",
      cl::desc(
          "(internal) Compile for an older CPU, such as x86-64 or x86-64-v3"),
      cl::cat(category)};
  cl::opt<bool> printLLVM{"print-llvm",
                          cl::desc("(internal) Print the optimised LLVM IR"),
                          cl::cat(category)};
  tools::CodeFlags codeFlags{category};
};

class Runner {
public:
  explicit Runner(const Options &options)
      : options(options), where(options.file), pool(options.threads) {}

  LogicalResult run();

private:
  LogicalResult checkOptions();
  FailureOr<JitFunction> compile();
  FailureOr<std::vector<Tensor>> readArguments(const runtime::Signature &);
  LogicalResult deliver(ArrayRef<Tensor> results);

  void report(StringRef severity, const runtime::Message &message) const {
    llvm::errs() << (message.where.empty() ? where : message.where) << ": "
                 << severity << ": " << message.text << "\n";
  }
  LogicalResult fail(Error error) const {
    report("error", {"", toString(std::move(error))});
    return failure();
  }

  const Options &options;
  /// The function's location once it is known, and until then the file.
  std::string where;
  runtime::ThreadPool pool;
};
} // namespace

LogicalResult Runner::checkOptions() {
  if (options.target != Target::CPU && options.lowering == Lowering::Portable)
    return fail(makeError("--lowering=portable is for --target=cpu only"));
  if (options.threads < 0 || options.threads > pool.kMaxThreads)
    return fail(makeError("expected --threads to be in [0, {0}], but found {1}",
                          pool.kMaxThreads, options.threads.getValue()));
  for (StringRef output : options.outputs)
    if (!output.starts_with("@") || output.size() == 1)
      return fail(
          makeError("expected --output=@FILE, but found --output={0}", output));
  return success();
}

FailureOr<JitFunction> Runner::compile() {
  if (options.target == Target::EmulatedCUDA)
    emulator::configure({.computeCapability = options.emulatedChip,
                         .seed = options.emulatedOrder});
  FailureOr<JitFunction> compiled = failure();
  std::ignore = withProgram(options.file, [&](ModuleOp module) {
    if (Operation *function = module.lookupSymbol(options.function))
      if (std::string loc = formatLocation(function->getLoc()); !loc.empty())
        where = loc;
    CodeOptions code = {.target = options.target,
                        .cpu = options.cpu,
                        .deterministic = options.deterministic,
                        .portable = options.lowering == Lowering::Portable,
                        .guardUpstreamOps = options.guardUpstreamOps,
                        .strategy = options.strategy,
                        .defersKernels = true,
                        .llvmIR = options.printLLVM ? &llvm::outs() : nullptr};
    options.codeFlags.apply(code);
    compiled = compileFunction(module, options.function, code);
    return success();
  });
  return compiled;
}

FailureOr<std::vector<Tensor>>
Runner::readArguments(const runtime::Signature &signature) {
  if (options.inputs.size() != signature.arguments.size())
    return fail(
        makeError("expected one --input per argument, {0}, but found {1}",
                  signature.arguments.size(), options.inputs.size()));
  if (!options.outputs.empty() &&
      options.outputs.size() != signature.results.size())
    return fail(
        makeError("expected one --output per result, {0}, but found {1}",
                  signature.results.size(), options.outputs.size()));

  std::vector<Tensor> arguments;
  for (auto [number, parameter] : llvm::enumerate(signature.arguments)) {
    std::string name = "argument #" + std::to_string(number);
    bool rounded = false;
    auto tensor = readInput(options.inputs[number], parameter, rounded);
    if (!tensor)
      return fail(addContext(name, tensor.takeError()));
    if (rounded)
      report("note", {"", name + ": values were rounded to " +
                              std::string(parameter.element().name)});
    arguments.push_back(std::move(*tensor));
  }
  return arguments;
}

LogicalResult Runner::deliver(ArrayRef<Tensor> results) {
  if (!options.outputs.empty()) {
    auto paths = llvm::map_to_vector(
        options.outputs, [](StringRef output) { return output.drop_front(); });
    Error error = writeOutputs(paths, results);
    return error ? fail(std::move(error)) : success();
  }
  // Larger results would bury the timing.
  constexpr int64_t kMostPrintedInBenchmark = 1000;
  for (const Tensor &result : results) {
    llvm::outs() << runtime::formatType(result.element, result.sizes) << " ";
    if (options.benchmark && result.getNumElements() > kMostPrintedInBenchmark)
      llvm::outs() << "[...]";
    else
      printElements(llvm::outs(), result);
    llvm::outs() << "\n";
  }
  return success();
}

LogicalResult Runner::run() {
  if (failed(checkOptions()))
    return failure();
  auto start = std::chrono::steady_clock::now();
  FailureOr<JitFunction> function = compile();
  if (failed(function))
    return failure();
  Milliseconds compileTime = std::chrono::steady_clock::now() - start;
  FailureOr<std::vector<Tensor>> arguments = readArguments(function->signature);
  if (failed(arguments))
    return failure();

  // Timed before the real call updates any argument. If it fails, so does that
  // call, with a better message.
  std::optional<Timing> timing;
  std::string timingError;
  if (options.benchmark)
    if (Error error = measure(*function, pool, *arguments).moveInto(timing))
      timingError = toString(std::move(error));

  runtime::Environment environment{pool};
  if (options.trace)
    environment.trace = [&](const auto &message) { report("remark", message); };
  std::vector<Tensor> results;
  if (auto error = function->call(environment, *arguments, results)) {
    report("error", *error);
    return failure();
  }
  if (!timingError.empty())
    return fail(makeError("--benchmark: {0}", timingError));
  if (function->program)
    if (Error error = fetch(*function->program->device, results))
      return fail(std::move(error));
  if (failed(deliver(results)))
    return failure();
  if (timing)
    llvm::outs() << llvm::formatv(
        "median {0:f4} ms, least {1:f4} ms, {2} runs, {3}, compiled in {4:f0} "
        "ms\n",
        timing->median.count(), timing->least.count(), timing->numRuns,
        function->program
            ? "on " + function->program->device->name
            : llvm::formatv("{0:f2} of {1} threads busy", timing->busyCores,
                            pool.getNumThreads())
                  .str(),
        (compileTime + std::max(timing->first - timing->median, {})).count());
  return success();
}

int segopsRunMain(int argc, char **argv) {
  llvm::InitLLVM llvm(argc, argv);
  // libLLVM has an option of this name, which a second one would collide with.
  if (cl::Option *taken = cl::getRegisteredOptions().lookup("threads"))
    taken->removeArgument();
  Options options;
  cl::SetVersionPrinter([](raw_ostream &os) {
    os << "segops-run " << kVersion << " (LLVM " LLVM_VERSION_STRING ")\n";
  });
  cl::ParseCommandLineOptions(argc, argv, kOverview);
  return runTool([&] { return Runner(options).run(); });
}
