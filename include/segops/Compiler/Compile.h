//===- Compile.h - Compiling a module for this process ----------*- C++ -*-===//

#ifndef SEGOPS_COMPILER_COMPILE_H
#define SEGOPS_COMPILER_COMPILE_H

#include "segops-c/Compiler.h"

#include "mlir/IR/BuiltinOps.h"

#include <memory>

namespace mlir::segops {

/// Compiles every public function of `module`, to be called as
/// segops-c/Runtime.h describes, and lowers the module in place. Its context
/// must have the dialects of `registerDialects`. Failures are reported as
/// diagnostics, and give null. The options' `sourceName` and `cacheDirectory`
/// are not used.
std::shared_ptr<const SegopsModule>
compile(ModuleOp module, const SegopsCompileOptions *options = nullptr);

} // namespace mlir::segops

#endif // SEGOPS_COMPILER_COMPILE_H
