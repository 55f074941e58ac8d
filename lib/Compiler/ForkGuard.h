//===- ForkGuard.h - No fork in the middle of a compilation -----*- C++ -*-===//

#ifndef SEGOPS_LIB_COMPILER_FORKGUARD_H
#define SEGOPS_LIB_COMPILER_FORKGUARD_H

namespace mlir::segops {

/// While one lives, a `fork` in another thread waits. LLVM and MLIR take global
/// locks, above all as they first set themselves up, and a child would inherit
/// one that nobody will release. A thread may hold only one at a time.
class ForkGuard {
public:
  ForkGuard();
  ForkGuard(const ForkGuard &) = delete;
  ForkGuard &operator=(const ForkGuard &) = delete;
  ~ForkGuard();
};

} // namespace mlir::segops

#endif // SEGOPS_LIB_COMPILER_FORKGUARD_H
