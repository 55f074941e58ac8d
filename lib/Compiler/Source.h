//===- Source.h - Making a program safe to parse ----------------*- C++ -*-===//

#ifndef SEGOPS_LIB_COMPILER_SOURCE_H
#define SEGOPS_LIB_COMPILER_SOURCE_H

#include "mlir/Support/LLVM.h"
#include "llvm/Support/Error.h"
#include "llvm/Support/MemoryBuffer.h"

namespace mlir::segops {

/// MLIR's parser and passes recurse once for each level.
inline constexpr int64_t kMaxNesting = 256;

using Text = std::unique_ptr<llvm::MemoryBuffer>;

/// `text` as UTF-8 without a byte order mark. UTF-16 must have one.
llvm::Expected<Text> decodeText(Text text);

/// Likewise for a program, whose brackets must not nest too deeply. Bytecode
/// passes as it is, and a file of another format is an error that names that.
llvm::Expected<Text> decodeProgram(Text program);

/// Runs `body` with a stack that no program within the limits exhausts, however
/// small the caller's is.
void runOnLargeStack(function_ref<void()> body);

} // namespace mlir::segops

#endif // SEGOPS_LIB_COMPILER_SOURCE_H
