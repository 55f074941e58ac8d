//===- StreamingLoads.h - Loads that leave the caches first -----*- C++ -*-===//

#ifndef SEGOPS_LIB_TARGET_CUDA_NVVM_STREAMINGLOADS_H
#define SEGOPS_LIB_TARGET_CUDA_NVVM_STREAMINGLOADS_H

#include "mlir/IR/Operation.h"

namespace mlir::segops {

/// LLVM's NVPTX back end ignores that a load is non-temporal. This spells those
/// of 8 or 16 bytes as PTX, which reads through the read-only path and marks
/// the line to be evicted first. The kernel must not write what they read.
void spellStreamingLoads(Operation *root);

} // namespace mlir::segops

#endif // SEGOPS_LIB_TARGET_CUDA_NVVM_STREAMINGLOADS_H
