//===- Outline.h - Making a kernel of an op ---------------------*- C++ -*-===//

#ifndef SEGOPS_LIB_TARGET_CPU_OUTLINE_H
#define SEGOPS_LIB_TARGET_CPU_OUTLINE_H

#include "mlir/Dialect/Func/IR/FuncOps.h"

namespace mlir::segops::cpu {

/// Prints all of an op but its locations, whatever the command line asks for.
OpPrintingFlags getExactPrintingFlags();

/// Adds kernels to a module, and shares those that are alike.
class KernelOutliner {
public:
  explicit KernelOutliner(ModuleOp module) : symbols(module) {}

  /// Replaces `op`, which has no results, with a call to a kernel that holds
  /// it. `complete` may change the kernel and its results, but not its
  /// arguments.
  func::CallOp outline(Operation *op, StringRef name,
                       function_ref<void(func::FuncOp)> complete = nullptr);

private:
  SymbolTable symbols;
  /// By their text, which has no locations.
  llvm::StringMap<func::FuncOp> kernels;
};

} // namespace mlir::segops::cpu

#endif // SEGOPS_LIB_TARGET_CPU_OUTLINE_H
