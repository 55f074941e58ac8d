//===- Features.h - The extensions that this CPU has ------------*- C++ -*-===//

#ifndef SEGOPS_LIB_RUNTIME_SYSTEM_FEATURES_H
#define SEGOPS_LIB_RUNTIME_SYSTEM_FEATURES_H

#include <string_view>

namespace mlir::segops::runtime {

/// The first of `features` that this CPU lacks, or null. Each is LLVM's name,
/// as in "+avx2,". Only those count that LLVM uses unasked: a virtual machine
/// often hides others, such as `rdseed`, from code that would run.
const char *findMissingFeature(std::string_view features);

} // namespace mlir::segops::runtime

#endif // SEGOPS_LIB_RUNTIME_SYSTEM_FEATURES_H
