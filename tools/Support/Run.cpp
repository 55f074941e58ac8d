//===- Run.cpp - Ending with a message, not a signal ----------------------===//

#include "Support.h"

#include "llvm/Support/Signals.h"

#include <csignal>
#include <cstdio>

using namespace mlir;
using namespace mlir::segops;

int tools::runTool(function_ref<LogicalResult()> body) {
  // A write past the limit on file sizes then fails as on a full disk.
  std::signal(SIGXFSZ, SIG_IGN);
  llvm::install_bad_alloc_error_handler([](void *, const char *, bool) {
    std::fputs("error: out of memory\n", stderr);
    llvm::sys::RunInterruptHandlers();
    std::_Exit(EXIT_FAILURE);
  });
  LogicalResult result = failure();
  runOnLargeStack([&] { result = body(); });

  llvm::outs().flush();
  if (std::error_code code = llvm::outs().error()) {
    llvm::errs() << "error: standard output: " << code.message() << "\n";
    llvm::outs().clear_error();
    return EXIT_FAILURE;
  }
  return succeeded(result) ? EXIT_SUCCESS : EXIT_FAILURE;
}
