//===- Jit.h - Compiling a function for this process ------------*- C++ -*-===//
//
// Internal.
//
//===----------------------------------------------------------------------===//

#ifndef SEGOPS_COMPILER_JIT_H
#define SEGOPS_COMPILER_JIT_H

#include "segops/Runtime/Device.h"
#include "segops/Runtime/Function.h"

#include "mlir/IR/BuiltinOps.h"

namespace mlir {
class ExecutionEngine;
} // namespace mlir

namespace mlir::segops {

enum class Target : uint8_t { CPU, CUDA, EmulatedCUDA };

struct JitOptions {
  Target target = Target::CPU;
  /// For a CUDA target, the device to use instead of its first.
  std::shared_ptr<runtime::Device> device = nullptr;
  /// As in `ToNVVMOptions`.
  bool deterministic = false;
  /// As in `ToLLVMOptions`.
  bool portable = false;
  bool guardUpstreamOps = true;
  /// If set, receives the optimised LLVM IR.
  raw_ostream *llvmIR = nullptr;
};

/// A function and the machine code behind it.
struct JitFunction : runtime::Function {
  std::shared_ptr<ExecutionEngine> engine;
};

/// Compiles the function `name` of `module` for this machine, lowering the
/// module in place. Failures are reported as diagnostics.
FailureOr<JitFunction> compileFunction(ModuleOp module, StringRef name,
                                       const JitOptions &options);

} // namespace mlir::segops

#endif // SEGOPS_COMPILER_JIT_H
