//===- Intrinsics.h - NVVM's intrinsics, on the host ------------*- C++ -*-===//

#ifndef SEGOPS_LIB_EMULATOR_INTRINSICS_H
#define SEGOPS_LIB_EMULATOR_INTRINSICS_H

#include "llvm/ADT/StringRef.h"

namespace mlir::segops::emulator {

/// Takes a number for the place of the call, and then the intrinsic's operands,
/// zero-extended.
using Intrinsic = uint64_t (*)(uint64_t site, uint64_t, uint64_t, uint64_t,
                               uint64_t);

/// Null for an intrinsic that is not emulated.
Intrinsic findIntrinsic(llvm::StringRef name);

/// Where a kernel's load, store or atomic really goes.
void *translateAddress(uint64_t address, uint64_t size, uint64_t alignment,
                       uint64_t isAtomic);

} // namespace mlir::segops::emulator

#endif // SEGOPS_LIB_EMULATOR_INTRINSICS_H
