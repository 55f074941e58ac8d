//===- AtomicPatterns.h - Atomics in NVVM -----------------------*- C++ -*-===//

#ifndef SEGOPS_LIB_TARGET_CUDA_NVVM_ATOMICPATTERNS_H
#define SEGOPS_LIB_TARGET_CUDA_NVVM_ATOMICPATTERNS_H

#include "mlir/Dialect/LLVMIR/LLVMDialect.h"

namespace mlir {
class LLVMTypeConverter;
class RewritePatternSet;
} // namespace mlir

namespace mlir::segops {

/// A relaxed atomic update, ordered among the threads of `scope`. Upstream's is
/// acquire-release across the whole system, which costs fences.
inline Value emitRelaxed(ImplicitLocOpBuilder &b, LLVM::AtomicBinOp kind,
                         Value address, Value value,
                         StringRef scope = "device") {
  return LLVM::AtomicRMWOp::create(b, kind, address, value,
                                   LLVM::AtomicOrdering::monotonic, scope);
}

/// Patterns for `segops_internal.atomic` and `segops_internal.atomic_load`.
void populateAtomicPatterns(const LLVMTypeConverter &converter,
                            bool hasVectorAtomics, RewritePatternSet &patterns);

} // namespace mlir::segops

#endif // SEGOPS_LIB_TARGET_CUDA_NVVM_ATOMICPATTERNS_H
