//===- Object.h - From MLIR to machine code ---------------------*- C++ -*-===//
//
// The JIT, its cache and segops-compile all go through one object
// file, whose only export is a `runtime::ModuleDescriptor`.
//
//===----------------------------------------------------------------------===//

#ifndef SEGOPS_LIB_COMPILER_OBJECT_H
#define SEGOPS_LIB_COMPILER_OBJECT_H

#include "Runtime/Call/Signature.h"

#include "mlir/IR/BuiltinOps.h"
#include "mlir/Pass/PassManager.h"
#include "llvm/Support/Error.h"

namespace mlir::segops {

enum class Target : uint8_t { CPU, CUDA, EmulatedCUDA };

struct CodeOptions {
  Target target = Target::CPU;
  /// These are as for `createMachine`.
  std::string triple = {}, cpu = {};
  /// These are as in `ToLLVMOptions` and `ToNVVMOptions`.
  std::string chip = "sm_80";
  bool deterministic = false;
  bool portable = false;
  bool guardUpstreamOps = true;
  /// These are as in `CPUOptions`.
  std::string strategy = {};
  bool defersKernels = false;
  /// The libraries that define what the program only declares.
  std::vector<std::string> sharedLibs = {};
  /// Whether to name the code after the program, and keep its lines.
  bool debugInfo = false;

  /// These change no code. If set, they receive the host's optimised LLVM IR,
  /// its assembly, and the pass manager before it runs.
  raw_ostream *llvmIR = nullptr, *assembly = nullptr;
  std::function<LogicalResult(PassManager &)> instrument = nullptr;

  /// Whether someone watches the compiler, so that it must do all its work now.
  bool isWatched() const {
    return debugInfo || llvmIR || assembly || instrument;
  }

  /// All that decides the code, apart from the program.
  std::string describe() const;
};

/// Leaves `name`, as the only public function, and what it calls.
LogicalResult selectFunction(ModuleOp module, StringRef name);

/// Compiles the public functions, lowering the module in place. Failures are
/// reported as diagnostics. `isDefined` says whether `sharedLibs` have a
/// symbol. `onEntry` hears of each function, in their order.
FailureOr<std::string> compileToObject(
    ModuleOp module, const CodeOptions &options,
    function_ref<bool(StringRef)> isDefined,
    function_ref<void(StringRef, const runtime::Signature &)> onEntry =
        nullptr);

/// Compiles the text of a deferred kernel, as `runtime::kDeferredKernelSymbol`.
llvm::Expected<std::string> compileKernelToObject(StringRef source,
                                                  int64_t width,
                                                  const CodeOptions &options);

} // namespace mlir::segops

#endif // SEGOPS_LIB_COMPILER_OBJECT_H
