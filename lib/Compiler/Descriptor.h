//===- Descriptor.h - The table that an object file exports -----*- C++ -*-===//

#ifndef SEGOPS_LIB_COMPILER_DESCRIPTOR_H
#define SEGOPS_LIB_COMPILER_DESCRIPTOR_H

#include "mlir/Support/LLVM.h"

#include <string>
#include <vector>

namespace llvm {
class Module;
} // namespace llvm

namespace mlir::segops {

/// What `runtime::ModuleDescriptor` will hold.
struct Description {
  struct Entry {
    std::string name, where, symbol;
  };
  std::vector<Entry> entries;
  std::string cpuFeatures;
  std::string image;
  std::vector<std::string> checks;
};

/// Adds the descriptor, and makes all else internal.
void addDescriptor(llvm::Module &module, const Description &description);

} // namespace mlir::segops

#endif // SEGOPS_LIB_COMPILER_DESCRIPTOR_H
