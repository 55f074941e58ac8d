//===- segops-opt.cpp - mlir-opt with the segops dialect and passes -------===//

#include "../Tools.h"

#include "segops/Pipelines/Pipelines.h"
#include "segops/Version.h"

#include "mlir/IR/DialectRegistry.h"
#include "mlir/InitAllExtensions.h"
#include "mlir/InitAllPasses.h"
#include "mlir/Tools/mlir-opt/MlirOptMain.h"
#include "llvm/Config/llvm-config.h"

using namespace mlir;

int segopsOptMain(int argc, char **argv) {
  registerAllPasses();
  segops::registerPassesAndPipelines();
  DialectRegistry registry;
  segops::registerDialects(registry);
  segops::registerTensorFlowStubs(registry);
  registerAllExtensions(registry);

  llvm::cl::SetVersionPrinter([](raw_ostream &os) {
    os << "segops-opt " << segops::kVersion << " (LLVM " LLVM_VERSION_STRING
       << ")\n";
  });
  return asMainReturnCode(MlirOptMain(
      argc, argv,
      "mlir-opt with the segops dialect. Its pipelines:\n\n"
      "  --segops-import-tf     segops, from what TensorFlow exports\n"
      "  --segops-to-loops      plain loops in upstream dialects\n"
      "  --segops-to-cpu-loops  the tuned CPU loops, for reading\n"
      "  --segops-to-llvm       the LLVM dialect, by the tuned CPU path\n"
      "  --segops-to-gpu-loops  the GPU kernels' loops, for reading\n"
      "  --segops-to-nvvm       NVVM kernels, and host code in the LLVM "
      "dialect\n",
      registry));
}
