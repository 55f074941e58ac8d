//===- GuardedMemory.h - Buffers that fault out of bounds -------*- C++ -*-===//

#ifndef SEGOPS_TEST_SAFETY_GUARDEDMEMORY_H
#define SEGOPS_TEST_SAFETY_GUARDEDMEMORY_H

#include "Runtime/System/Memory.h"

#include <algorithm>
#include <atomic>

#include <sys/mman.h>
#include <unistd.h>

namespace mlir::segops::test {

/// Generated code is not instrumented, so each buffer lies against a page that
/// cannot be touched, and starts out as garbage.
class GuardedMemory {
public:
  /// Refuses what only a hostile size asks for.
  runtime::Buffer allocate(int64_t size) {
    constexpr int64_t kMostBytes = int64_t{1} << 28;
    if (size > kMostBytes)
      return {};
    int64_t page = sysconf(_SC_PAGESIZE),
            inner = (size + page - 1) / page * page;
    auto *block =
        static_cast<std::byte *>(mmap(nullptr, inner + 2 * page, PROT_NONE,
                                      MAP_PRIVATE | MAP_ANONYMOUS, -1, 0));
    if (block == MAP_FAILED ||
        mprotect(block + page, inner, PROT_READ | PROT_WRITE) != 0)
      return {};
    std::byte *data = block + page + (guardsEnd ? inner - size : 0);
    std::fill_n(data, size, std::byte{0xA5});
    ++numLive;
    auto release = [this, block, length = inner + 2 * page](std::byte *) {
      munmap(block, length);
      --numLive;
    };
    return {{data, release}, size};
  }

  /// Otherwise the guard is right before the start.
  bool guardsEnd = true;
  std::atomic<int64_t> numLive = 0;
};

} // namespace mlir::segops::test

#endif // SEGOPS_TEST_SAFETY_GUARDEDMEMORY_H
