//===- DebugInfo.h - Code that perf and gdb can name ------------*- C++ -*-===//

#ifndef SEGOPS_LIB_COMPILER_DEBUGINFO_H
#define SEGOPS_LIB_COMPILER_DEBUGINFO_H

#include "Descriptor.h"

#include "llvm/ExecutionEngine/Orc/LLJIT.h"

namespace mlir::segops {

/// Gives each function that has lines a name like `wide-rows@pool.mlir:4`,
/// or for an entry point `main@pool.mlir:3`.
void nameAfterProgram(llvm::Module &module, const Description &description);

/// Makes the JIT tell gdb and perf of the code that it links.
void announceCode(llvm::orc::LLJITBuilder &builder);

} // namespace mlir::segops

#endif // SEGOPS_LIB_COMPILER_DEBUGINFO_H
