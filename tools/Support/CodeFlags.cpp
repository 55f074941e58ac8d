//===- CodeFlags.cpp - The flags of both tools that compile ---------------===//

#include "CodeFlags.h"

#include "mlir/IR/AsmState.h"
#include "mlir/Support/Timing.h"

using namespace mlir;
using namespace mlir::segops;
namespace cl = llvm::cl;

tools::CodeFlags::CodeFlags(cl::OptionCategory &category)
    : sharedLibs("shared-libs", cl::CommaSeparated,
                 cl::desc("Libraries that define what the program declares"),
                 cl::value_desc("A.so,B.so"), cl::cat(category)),
      debugInfo("debug-info",
                cl::desc("Show perf and gdb the program's names and lines"),
                cl::cat(category)),
      printAssembly("print-assembly",
                    cl::desc("Print the CPU's code to standard error"),
                    cl::cat(category)) {
  registerAsmPrinterCLOptions();
  registerDefaultTimingManagerCLOptions();
  registerPassManagerCLOptions();
  for (auto [name, option] : cl::getRegisteredOptions()) {
    if (name.starts_with("mlir-"))
      passFlags.push_back(option);
    if (name == "mlir-timing" || name == "mlir-print-ir-after-all")
      option->addCategory(category);
  }
  cl::HideUnrelatedOptions(category);
}

void tools::CodeFlags::apply(CodeOptions &options) const {
  options.sharedLibs.assign(sharedLibs.begin(), sharedLibs.end());
  options.debugInfo = debugInfo;
  options.assembly = printAssembly ? &llvm::errs() : nullptr;
  if (llvm::any_of(passFlags, std::mem_fn(&cl::Option::getNumOccurrences)))
    options.instrument = [](PassManager &pm) {
      applyDefaultTimingPassManagerCLOptions(pm);
      return applyPassManagerCLOptions(pm);
    };
}
