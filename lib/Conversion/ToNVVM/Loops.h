//===- Loops.h - Keeping the loops of kernels rolled ------------*- C++ -*-===//

#ifndef SEGOPS_LIB_CONVERSION_TONVVM_LOOPS_H
#define SEGOPS_LIB_CONVERSION_TONVVM_LOOPS_H

#include "mlir/Dialect/LLVMIR/LLVMDialect.h"

namespace mlir::segops {

/// Kernels batch their loads themselves. Unrolling would cost them registers,
/// and each thread a division for the trip count of a strided loop.
inline LLVM::LoopAnnotationAttr getNoUnrolling(MLIRContext *context) {
  auto unroll = LLVM::LoopUnrollAttr::get(
      context, /*disable=*/BoolAttr::get(context, true), {}, {}, {}, {}, {},
      {});
  return LLVM::LoopAnnotationAttr::get(context, {}, {}, {}, unroll, {}, {}, {},
                                       {}, {}, {}, {}, {}, {}, {}, {});
}

} // namespace mlir::segops

#endif // SEGOPS_LIB_CONVERSION_TONVVM_LOOPS_H
