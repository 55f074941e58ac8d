//===- ToLLVM.h - Upstream's conversions that both targets use --*- C++ -*-===//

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

} // namespace mlir::segops

#endif // SEGOPS_LIB_TARGET_COMMON_TOLLVM_H
