//===- Cache.h - Object files kept on disk ----------------------*- C++ -*-===//
//
// The cache only saves time: no fault of it is an error.
//
//===----------------------------------------------------------------------===//

#ifndef SEGOPS_LIB_COMPILER_CACHE_H
#define SEGOPS_LIB_COMPILER_CACHE_H

#include "Object.h"

namespace mlir::segops {

/// The place of one compilation, for any number of readers and writers.
class CacheEntry {
public:
  /// With an empty `directory`, nothing is kept.
  CacheEntry(StringRef directory, StringRef name, StringRef source,
             const CodeOptions &options);

  /// Nothing if the entry is missing or damaged.
  std::optional<std::string> read() const;
  void write(StringRef object) const;

private:
  std::string directory, key;
};

} // namespace mlir::segops

#endif // SEGOPS_LIB_COMPILER_CACHE_H
