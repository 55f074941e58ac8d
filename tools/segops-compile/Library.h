//===- Library.h - The parts of a compiled library --------------*- C++ -*-===//

#ifndef SEGOPS_TOOLS_SEGOPS_COMPILE_LIBRARY_H
#define SEGOPS_TOOLS_SEGOPS_COMPILE_LIBRARY_H

#include "Runtime/Call/Signature.h"

#include "llvm/Support/Error.h"

namespace mlir::segops::aot {

/// What linking for one kind of machine takes.
struct Platform {
  /// lib/Runtime as an object file.
  std::string_view runtime;
  /// The C compiler, unless `$CC` names one.
  llvm::StringRef compiler;
};

/// That of a triple; or this machine's, if `name` is empty.
llvm::Expected<Platform> findPlatform(llvm::StringRef name);

/// segops-c/Runtime.h.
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

struct LinkOptions {
  Platform platform;
  llvm::StringRef prefix, fileName;
  /// These two matter only to a shared library.
  llvm::ArrayRef<std::string> libraries;
  bool keepsSymbols;
};

/// The bytes of `object` and the runtime together: an object file or an archive
/// if the file's name says so, and otherwise a shared library.
llvm::Expected<std::string> link(llvm::StringRef object,
                                 const LinkOptions &options);

} // namespace mlir::segops::aot

#endif // SEGOPS_TOOLS_SEGOPS_COMPILE_LIBRARY_H
