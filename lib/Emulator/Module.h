//===- Module.h - NVVM bitcode, compiled for the host -----------*- C++ -*-===//

#ifndef SEGOPS_LIB_EMULATOR_MODULE_H
#define SEGOPS_LIB_EMULATOR_MODULE_H

#include "DeviceMemory.h"

#include "llvm/ADT/StringMap.h"
#include "llvm/ExecutionEngine/Orc/LLJIT.h"

namespace mlir::segops::emulator {

struct Kernel {
  std::string name;
  void (*function)(void *const *arguments) = nullptr;
  std::vector<size_t> argumentSizes;
  /// From `maxntid`.
  unsigned maxThreads = 1024;
  /// The size of each array of shared memory that it uses; 0 for the launch's.
  std::vector<size_t> sharedSizes;
  /// Until a caller raises it.
  size_t maxDynamicShared = 48 << 10;
};

class Module {
public:
  /// `image` is from `makeImage`. A kernel's
  /// function takes the addresses of its shared arrays after its own arguments.
  static llvm::Expected<std::unique_ptr<Module>> load(const void *image);

  /// Compiles the kernel when first asked. Null if there is none of that name.
  llvm::Expected<Kernel *> getKernel(llvm::StringRef name);

private:
  llvm::orc::ThreadSafeModule source;
  std::unique_ptr<llvm::orc::LLJIT> jit;
  llvm::StringMap<Kernel> kernels;
};

} // namespace mlir::segops::emulator

#endif // SEGOPS_LIB_EMULATOR_MODULE_H
