//===- Bytecode.h - The dialect's version in bytecode -----------*- C++ -*-===//

#ifndef SEGOPS_LIB_DIALECT_IR_BYTECODE_H
#define SEGOPS_LIB_DIALECT_IR_BYTECODE_H

#include "mlir/Bytecode/BytecodeImplementation.h"

namespace mlir::segops {

/// Only the public ops are covered. When one of them changes its stored form,
/// raise `kVersion`, go on reading the older forms in Bytecode.cpp, and freeze
/// new files in test/Compatibility. A file with no version is of the first.
struct SegopsBytecode final : BytecodeDialectInterface {
  explicit SegopsBytecode(Dialect *dialect)
      : BytecodeDialectInterface(dialect) {}

  static constexpr uint64_t kVersion = 2;

  struct Version final : DialectVersion {
    uint64_t number = 0;
  };

  void writeVersion(DialectBytecodeWriter &writer) const override {
    writer.writeVarInt(kVersion);
  }

  std::unique_ptr<DialectVersion>
  readVersion(DialectBytecodeReader &reader) const override {
    auto version = std::make_unique<Version>();
    if (failed(reader.readVarInt(version->number)))
      return nullptr;
    if (version->number <= kVersion)
      return version;
    reader.emitError()
        << "the file has version " << version->number
        << " of the segops dialect, but this release reads only up to "
        << kVersion;
    return nullptr;
  }
};

} // namespace mlir::segops

#endif // SEGOPS_LIB_DIALECT_IR_BYTECODE_H
