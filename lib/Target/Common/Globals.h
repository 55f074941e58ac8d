//===- Globals.h - Strings in the LLVM dialect ------------------*- C++ -*-===//

#ifndef SEGOPS_LIB_TARGET_COMMON_GLOBALS_H
#define SEGOPS_LIB_TARGET_COMMON_GLOBALS_H

#include "mlir/Dialect/LLVMIR/LLVMDialect.h"

namespace mlir::segops {

/// The address of `text`, with a NUL after it. Unless `known` has its global
/// already, that is added to `symbols` and to `known`.
inline Value emitGlobalString(ImplicitLocOpBuilder &b, SymbolTable &symbols,
                              llvm::StringMap<LLVM::GlobalOp> &known,
                              StringRef text) {
  LLVM::GlobalOp &global = known[text];
  if (!global) {
    std::string terminated = text.str() + '\0';
    OpBuilder detached(b.getContext());
    global = LLVM::GlobalOp::create(
        detached, b.getUnknownLoc(),
        LLVM::LLVMArrayType::get(b.getI8Type(), terminated.size()),
        /*isConstant=*/true, LLVM::Linkage::Private,
        "segops.text." + std::to_string(known.size()),
        b.getStringAttr(terminated));
    symbols.insert(global);
  }
  return LLVM::AddressOfOp::create(b, global);
}

} // namespace mlir::segops

#endif // SEGOPS_LIB_TARGET_COMMON_GLOBALS_H
