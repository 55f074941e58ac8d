//===- Locking.h - Locking around an update of a copy -----------*- C++ -*-===//
//
// Internal, though libsegops exports it for the Python package.
//
//===----------------------------------------------------------------------===//

#ifndef SEGOPS_LIB_COMPILER_LOCKING_H
#define SEGOPS_LIB_COMPILER_LOCKING_H

#include <cstddef>
#include <cstdint>

struct SegopsExtent {
  const void *data;
  int64_t size;
};

/// Holds the lock of `use_locking` on `extents` while it calls `run`, which
/// must return. Calls that `run` makes take no lock of their own.
extern "C" void segopsRunLocked(const SegopsExtent *extents, size_t count,
                                void (*run)(void *closure), void *closure);

#endif // SEGOPS_LIB_COMPILER_LOCKING_H
