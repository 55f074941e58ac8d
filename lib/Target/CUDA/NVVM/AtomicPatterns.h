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

inline Value emitGlobalAddress(ImplicitLocOpBuilder &b, Value pointer) {
  return LLVM::AddrSpaceCastOp::create(
      b, LLVM::LLVMPointerType::get(b.getContext(), /*addressSpace=*/1),
      pointer);
}

/// An instruction that LLVM has no way to spell. It has effects unless it has a
/// `result`.
inline Value emitPTX(ImplicitLocOpBuilder &b, Type result, StringRef text,
                     StringRef constraints, ValueRange operands) {
  return LLVM::InlineAsmOp::create(
             b, result, operands, text, constraints,
             /*has_side_effects=*/!result, /*is_align_stack=*/false,
             LLVM::TailCallKind::None, /*asm_dialect=*/nullptr,
             /*operand_attrs=*/nullptr)
      .getRes();
}

/// Patterns for `segops_internal.atomic` and `segops_internal.atomic_load`.
void populateAtomicPatterns(const LLVMTypeConverter &converter,
                            bool hasVectorAtomics, RewritePatternSet &patterns);

} // namespace mlir::segops

#endif // SEGOPS_LIB_TARGET_CUDA_NVVM_ATOMICPATTERNS_H
