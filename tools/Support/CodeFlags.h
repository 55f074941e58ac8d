//===- CodeFlags.h - The flags of both tools that compile -------*- C++ -*-===//

#ifndef SEGOPS_TOOLS_SUPPORT_CODEFLAGS_H
#define SEGOPS_TOOLS_SUPPORT_CODEFLAGS_H

#include "Compiler/Object.h"

#include "llvm/Support/CommandLine.h"

namespace mlir::segops::tools {

class CodeFlags {
public:
  /// Also registers MLIR's flags for timing and printing passes, and hides all
  /// that are neither those nor in `category`.
  explicit CodeFlags(llvm::cl::OptionCategory &category);

  void apply(CodeOptions &options) const;

private:
  llvm::cl::list<std::string> sharedLibs;
  llvm::cl::opt<bool> debugInfo, printAssembly;
  SmallVector<llvm::cl::Option *> passFlags;
};

} // namespace mlir::segops::tools

#endif // SEGOPS_TOOLS_SUPPORT_CODEFLAGS_H
