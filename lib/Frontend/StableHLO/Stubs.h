//===- Stubs.h - The dialects that are imported as StableHLO is -*- C++ -*-===//

#ifndef SEGOPS_LIB_FRONTEND_STABLEHLO_STUBS_H
#define SEGOPS_LIB_FRONTEND_STABLEHLO_STUBS_H

#include "llvm/ADT/StringRef.h"

namespace mlir::segops::stablehlo {

inline constexpr llvm::StringLiteral kDialects[] = {
    "stablehlo", "chlo", "tm_tensor", "iree_linalg_ext"};

} // namespace mlir::segops::stablehlo

#endif // SEGOPS_LIB_FRONTEND_STABLEHLO_STUBS_H
