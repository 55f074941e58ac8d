//===- segops-opt.cpp - mlir-opt with the segops dialect and passes -------===//

#include "../Support/Support.h"
#include "../Tools.h"

#include "Compiler/Parse.h"
#include "segops/Pipelines/Pipelines.h"
#include "segops/Version.h"

#include "mlir/InitAllExtensions.h"
#include "mlir/InitAllPasses.h"
#include "mlir/Tools/mlir-opt/MlirOptMain.h"
#include "llvm/Config/llvm-config.h"
#include "llvm/Support/CommandLine.h"
#include "llvm/Support/InitLLVM.h"

using namespace mlir;
using namespace mlir::segops;

static constexpr const char *kOverview =
    R"(mlir-opt with the segops dialect. Its pipelines:

  --segops-import-stablehlo  segops, from generic StableHLO and torch-mlir
  --segops-import-tf         segops, from what TensorFlow exports
  --segops-prepare           for a host's pipeline: fused primitives, on tensors
  --segops-expand-cpu        then, on memrefs: tuned kernels, in upstream's ops
  --segops-to-loops          plain loops in upstream dialects
  --segops-to-cpu-loops      the tuned CPU loops, for reading
  --segops-to-llvm           the LLVM dialect, by the tuned CPU path
  --segops-to-gpu-loops      the GPU kernels' loops, for reading
  --segops-to-nvvm           NVVM kernels, and host code in the LLVM dialect
)";

/// As upstream's does, but with the other tools' care for input and output.
static LogicalResult runPasses(StringRef input, StringRef output,
                               DialectRegistry &registry,
                               const MlirOptMainConfig &config) {
  Text program = tools::readProgram(input);
  if (!program)
    return failure();
  if (output == "-")
    return MlirOptMain(llvm::outs(), std::move(program), registry, config);
  llvm::Error error = tools::writeFiles(output, [&](size_t, raw_ostream &os) {
    return succeeded(MlirOptMain(os, std::move(program), registry, config))
               ? llvm::Error::success()
               : tools::makeError("left as it was");
  });
  if (!error)
    return success();
  llvm::errs() << "error: " << toString(std::move(error)) << "\n";
  return failure();
}

int segopsOptMain(int argc, char **argv) {
  registerAllPasses();
  registerPassesAndPipelines();
  DialectRegistry registry;
  registerReadableDialects(registry);
  registerAllExtensions(registry);

  llvm::cl::SetVersionPrinter([](raw_ostream &os) {
    os << "segops-opt " << kVersion << " (LLVM " LLVM_VERSION_STRING ")\n";
  });
  auto [input, output] =
      registerAndParseCLIOptions(argc, argv, kOverview, registry);
  auto config = MlirOptMainConfig::createFromCLOptions();
  if (config.shouldShowDialects() || config.shouldListPasses())
    return asMainReturnCode(MlirOptMain(argc, argv, input, output, registry));
  llvm::InitLLVM llvm(argc, argv);
  return tools::runTool(
      [&] { return runPasses(input, output, registry, config); });
}
