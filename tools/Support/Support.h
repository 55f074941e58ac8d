//===- Support.h - The tools' errors, programs and files --------*- C++ -*-===//

#ifndef SEGOPS_TOOLS_SUPPORT_SUPPORT_H
#define SEGOPS_TOOLS_SUPPORT_SUPPORT_H

#include "Compiler/Source.h"

#include "mlir/IR/BuiltinOps.h"
#include "llvm/Support/Error.h"
#include "llvm/Support/FormatVariadic.h"
#include "llvm/Support/MemoryBuffer.h"

namespace mlir::segops::tools {

using llvm::Error;
using llvm::Expected;

template <typename... Args>
Error makeError(const char *format, Args &&...args) {
  return llvm::createStringError(
      llvm::formatv(format, std::forward<Args>(args)...).str());
}

/// `error`, with `context` and a colon before its message.
inline Error addContext(const Twine &context, Error error) {
  return llvm::createStringError(context + ": " + toString(std::move(error)));
}

/// A file, or standard input for `-`, as UTF-8 without a byte order mark.
Expected<Text> readText(StringRef path);

/// Likewise for a program. Prints the error and returns null if there is one.
Text readProgram(StringRef path);

/// Parses a file and calls `use` on it. Errors and diagnostics are printed.
LogicalResult withProgram(StringRef path,
                          function_ref<LogicalResult(ModuleOp)> use);

/// Runs a tool's work, and returns its exit status. Running out of memory, or
/// of room for output, is an error like any other.
int runTool(function_ref<LogicalResult()> body);

/// Has `write` fill each of `paths`. No file changes unless all were written.
Error writeFiles(ArrayRef<StringRef> paths,
                 function_ref<Error(size_t number, raw_ostream &)> write);

} // namespace mlir::segops::tools

#endif // SEGOPS_TOOLS_SUPPORT_SUPPORT_H
