//===- Outline.h - Making a kernel of an op ---------------------*- C++ -*-===//

#ifndef SEGOPS_LIB_TARGET_CPU_OUTLINE_H
#define SEGOPS_LIB_TARGET_CPU_OUTLINE_H

#include "mlir/Dialect/Func/IR/FuncOps.h"

namespace mlir::segops::cpu {

/// A function that the op called could run other kernels, which would leave
/// their own place for errors behind. So such an op stays out of kernels.
bool hasCalls(Operation *op);

/// Makes a declaration of `kernel`, which holds its definition as text.
void deferKernel(func::FuncOp kernel);

/// Adds kernels to a module, and shares those that are alike.
class KernelOutliner {
public:
  explicit KernelOutliner(ModuleOp module) : symbols(module) {}

  /// Replaces `op`, which has no results, with a call to a kernel that holds
  /// it. `complete` may change the kernel and its results. If it adds
  /// arguments, the caller adds them to the call.
  func::CallOp outline(Operation *op, StringRef name,
                       function_ref<void(func::FuncOp)> complete = nullptr);

private:
  SymbolTable symbols;
  /// By their text, which has no locations.
  llvm::StringMap<func::FuncOp> kernels;
};

} // namespace mlir::segops::cpu

#endif // SEGOPS_LIB_TARGET_CPU_OUTLINE_H
