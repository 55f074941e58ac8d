//===- Jit.h - Running compiled code in this process ------------*- C++ -*-===//

#ifndef SEGOPS_LIB_COMPILER_JIT_H
#define SEGOPS_LIB_COMPILER_JIT_H

#include "Object.h"
#include "Runtime/Call/Module.h"

#include "llvm/Support/Error.h"

namespace mlir::segops {

/// For a CUDA target, opens GPU number `ordinal` unless `device` is set, and
/// picks the chip to compile for.
runtime::Fault prepareDevice(CodeOptions &options, int ordinal,
                             std::shared_ptr<runtime::Device> &device);

/// `compileToObject`, with the options' libraries loaded into this process.
FailureOr<std::string> compileForJit(ModuleOp module,
                                     const CodeOptions &options);

/// Links such an object into this process. A module for a GPU
/// starts out on `device`. Its deferred kernels will be compiled with
/// `options`, and kept in `cacheDirectory` unless that is empty.
llvm::Expected<std::shared_ptr<runtime::Module>>
loadObject(StringRef object, const CodeOptions &options,
           StringRef cacheDirectory, std::shared_ptr<runtime::Device> device);

/// A function and the machine code behind it.
struct JitFunction : runtime::Function {
  std::shared_ptr<runtime::Module> module;
};

/// Compiles and loads the function `name`, for `device` or else the first GPU.
/// Failures are reported as diagnostics.
FailureOr<JitFunction>
compileFunction(ModuleOp module, StringRef name, CodeOptions options,
                std::shared_ptr<runtime::Device> device = nullptr);

} // namespace mlir::segops

#endif // SEGOPS_LIB_COMPILER_JIT_H
