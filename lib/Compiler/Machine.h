//===- Machine.h - The CPU that code is generated for -----------*- C++ -*-===//
//
// All that the compiler asks of a particular CPU. It changes how fast the code
// is, but never the order of a sum.
//
//===----------------------------------------------------------------------===//

#ifndef SEGOPS_LIB_COMPILER_MACHINE_H
#define SEGOPS_LIB_COMPILER_MACHINE_H

#include "llvm/Support/Error.h"
#include "llvm/Target/TargetMachine.h"

namespace mlir::segops {

/// Both are LLVM's names. Without a `triple` it is this machine's, and without
/// a `cpu` this one, or else the least that the `triple` has.
llvm::Expected<std::unique_ptr<llvm::TargetMachine>>
createMachine(const std::string &triple, const std::string &cpu);

/// What its vector registers hold together.
int64_t countRegisterBytes(const llvm::TargetMachine &machine);

/// As `runtime::findMissingFeature` takes them.
std::string listFeatures(const llvm::TargetMachine &machine);

} // namespace mlir::segops

#endif // SEGOPS_LIB_COMPILER_MACHINE_H
