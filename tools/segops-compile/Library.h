//===- Library.h - The parts of a compiled library --------------*- C++ -*-===//

#ifndef SEGOPS_TOOLS_SEGOPS_COMPILE_LIBRARY_H
#define SEGOPS_TOOLS_SEGOPS_COMPILE_LIBRARY_H

#include "Runtime/Call/Signature.h"

#include "llvm/Support/Error.h"

namespace mlir::segops::aot {

/// lib/Runtime as an object file, and segops-c/Runtime.h.
std::string_view getRuntimeObject();
std::string_view getRuntimeHeader();

struct Entry {
  std::string name;
  runtime::Signature signature;
};

/// `text`, with `_` for whatever could not be in a name in C.
std::string makeIdentifier(llvm::StringRef text);

/// The library's one export.
inline std::string getExportName(llvm::StringRef prefix) {
  return (prefix + "_getModule").str();
}

/// A header that stands alone, with a C function for each entry.
std::string makeHeader(llvm::StringRef prefix, llvm::ArrayRef<Entry> entries);

/// The bytes of a shared library of `object`, the runtime and `libraries`, by
/// the system's `cc`.
llvm::Expected<std::string> link(llvm::StringRef object, llvm::StringRef prefix,
                                 llvm::StringRef fileName,
                                 llvm::ArrayRef<std::string> libraries,
                                 bool keepsSymbols);

} // namespace mlir::segops::aot

#endif // SEGOPS_TOOLS_SEGOPS_COMPILE_LIBRARY_H
