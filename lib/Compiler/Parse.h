//===- Parse.h - From a file to a module that can be compiled ---*- C++ -*-===//

#ifndef SEGOPS_LIB_COMPILER_PARSE_H
#define SEGOPS_LIB_COMPILER_PARSE_H

#include "mlir/IR/BuiltinOps.h"
#include "mlir/IR/OwningOpRef.h"
#include "llvm/Support/SourceMgr.h"

namespace mlir::segops {

/// Our dialects and upstream's, and the stubs of all that can be imported.
void registerReadableDialects(DialectRegistry &registry);

/// Parses the main file, and imports what another compiler has written. Returns
/// null after an error, which says what the file is if it is not for segops.
OwningOpRef<ModuleOp> parseProgram(const llvm::SourceMgr &sources,
                                   MLIRContext &context);

/// Fails if its regions nest too deeply for the passes.
LogicalResult checkNesting(ModuleOp module);

} // namespace mlir::segops

#endif // SEGOPS_LIB_COMPILER_PARSE_H
