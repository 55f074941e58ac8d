//===- Imports.h - Calls to the host and to C -------------------*- C++ -*-===//

#ifndef SEGOPS_LIB_EMBEDDING_IMPORTS_H
#define SEGOPS_LIB_EMBEDDING_IMPORTS_H

#include "Builder/Emitter.h"

#include "mlir/Dialect/LLVMIR/LLVMDialect.h"
#include "mlir/IR/BuiltinOps.h"

namespace mlir::segops::host {

/// Adds to a module the declarations and the strings that calls need.
class Imports {
public:
  explicit Imports(ModuleOp module) : symbols(module) {}

  /// Fails if the module has something else of that name. It may have the
  /// function itself, as an `llvm.func` or a `func.func`.
  LogicalResult require(StringRef name, LLVM::LLVMFunctionType type);

  /// Calls a function that was required. Returns its result, if it has one.
  Value call(Emitter &e, StringRef name, ValueRange arguments);

  /// The address of `text`, with a NUL after it.
  Value getString(Emitter &e, StringRef text);

  /// Adds `op` to the module, renaming it if its name is taken.
  void insert(Operation *op) { symbols.insert(op); }

private:
  SymbolTable symbols;
  llvm::StringMap<LLVM::LLVMFunctionType> types;
  llvm::StringMap<LLVM::GlobalOp> strings;
};

} // namespace mlir::segops::host

#endif // SEGOPS_LIB_EMBEDDING_IMPORTS_H
