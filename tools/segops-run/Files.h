//===- Files.h - The runner's inputs and outputs ----------------*- C++ -*-===//

#ifndef SEGOPS_TOOLS_SEGOPS_RUN_FILES_H
#define SEGOPS_TOOLS_SEGOPS_RUN_FILES_H

#include "Tensors.h"

#include "llvm/Support/MemoryBuffer.h"

namespace mlir::segops::runner {

/// A file, or standard input for `-`, as UTF-8 without a byte order mark.
Expected<std::unique_ptr<llvm::MemoryBuffer>> readText(StringRef path);

/// The tensor that an `--input` gives for `parameter`. Numbers of another type
/// are converted; `rounded` is set if that changed a float.
Expected<Tensor> readInput(StringRef input, const Parameter &parameter,
                           bool &rounded);

/// Writes each tensor to its path. No file changes unless all were written.
Error writeOutputs(ArrayRef<StringRef> paths, ArrayRef<Tensor> tensors);

} // namespace mlir::segops::runner

#endif // SEGOPS_TOOLS_SEGOPS_RUN_FILES_H
