//===- ToLLVM.h - The conversion that both targets share --------*- C++ -*-===//

#ifndef SEGOPS_LIB_TARGET_COMMON_TOLLVM_H
#define SEGOPS_LIB_TARGET_COMMON_TOLLVM_H

#include "mlir/Conversion/LLVMCommon/TypeConverter.h"
#include "mlir/IR/SymbolTable.h"

namespace mlir::segops {

/// Converts the dialects that are left in host code and in kernels alike, but
/// for `math`. Without `symbols`, each call would search the whole module.
void populateUpstreamToLLVMPatterns(const LLVMTypeConverter &converter,
                                    SymbolTableCollection &symbols,
                                    RewritePatternSet &patterns);

/// Makes each `llvm.load` of an `i1` read a byte, which is true unless it is 0.
/// A caller's booleans may hold any byte, and LLVM assumes 0 or 1.
void readBooleansAsBytes(Operation *root);

} // namespace mlir::segops

#endif // SEGOPS_LIB_TARGET_COMMON_TOLLVM_H
