//===- Files.h - The runner's inputs and outputs ----------------*- C++ -*-===//

#ifndef SEGOPS_TOOLS_SEGOPS_RUN_FILES_H
#define SEGOPS_TOOLS_SEGOPS_RUN_FILES_H

#include "Tensors.h"

namespace mlir::segops::runner {

/// The tensor that an `--input` gives for `parameter`. Numbers of another type
/// are converted; `rounded` is set if that changed a float.
Expected<Tensor> readInput(StringRef input, const Parameter &parameter,
                           bool &rounded);

/// Writes each tensor to its path. No file changes unless all were written.
Error writeOutputs(ArrayRef<StringRef> paths, ArrayRef<Tensor> tensors);

} // namespace mlir::segops::runner

#endif // SEGOPS_TOOLS_SEGOPS_RUN_FILES_H
