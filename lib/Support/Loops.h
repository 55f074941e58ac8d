//===- Loops.h - Keeping LLVM from growing a loop ---------------*- C++ -*-===//

#ifndef SEGOPS_LIB_SUPPORT_LOOPS_H
#define SEGOPS_LIB_SUPPORT_LOOPS_H

#include "mlir/Dialect/LLVMIR/LLVMDialect.h"

namespace mlir::segops {

/// Forbids unrolling and vectorising an `scf` loop, or the loop of a branch.
inline void keepRolled(Operation *loop) {
  MLIRContext *context = loop->getContext();
  auto disable = BoolAttr::get(context, true);
  auto vectorize =
      LLVM::LoopVectorizeAttr::get(context, disable, {}, {}, {}, {}, {}, {});
  auto unroll =
      LLVM::LoopUnrollAttr::get(context, disable, {}, {}, {}, {}, {}, {});
  loop->setAttr("loop_annotation", LLVM::LoopAnnotationAttr::get(
                                       context, {}, vectorize, {}, unroll, {},
                                       {}, {}, {}, {}, {}, {}, {}, {}, {}, {}));
}

} // namespace mlir::segops

#endif // SEGOPS_LIB_SUPPORT_LOOPS_H
