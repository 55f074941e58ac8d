//===- Memory.h - Shared buffers and their allocator ------------*- C++ -*-===//

#ifndef SEGOPS_LIB_RUNTIME_SYSTEM_MEMORY_H
#define SEGOPS_LIB_RUNTIME_SYSTEM_MEMORY_H

#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <span>

namespace mlir::segops::runtime {

/// Bytes within an allocation, which lives as long as any buffer into it does.
struct Buffer {
  std::shared_ptr<std::byte> pointer;
  int64_t size = 0;
  /// If so, the host must not read or write through `pointer`.
  bool onDevice = false;

  /// Bytes that something else keeps alive.
  static Buffer borrow(const void *data, int64_t size, bool onDevice = false) {
    return {{std::shared_ptr<void>(),
             static_cast<std::byte *>(const_cast<void *>(data))},
            size,
            onDevice};
  }

  explicit operator bool() const { return pointer != nullptr; }
  std::byte *data() const { return pointer.get(); }
  template <typename T>
  std::span<T> as() const {
    return {reinterpret_cast<T *>(data()), size / sizeof(T)};
  }
  bool overlaps(const Buffer &other) const {
    return onDevice == other.onDevice && size > 0 && other.size > 0 &&
           data() < other.data() + other.size && other.data() < data() + size;
  }
};

/// Uninitialised memory aligned to `kAlignment`, or a null buffer if there is
/// not enough. Large blocks get huge pages, and are kept for reuse when freed.
Buffer allocate(int64_t size);

/// Gives the system back the blocks that are kept, and what `malloc` keeps.
void releaseFreedMemory();

/// The bytes of a dense array. Fails if a size is negative, or if the sizes
/// other than 0 multiply past 63 bits, since strides would then overflow.
std::optional<int64_t> getByteSize(int64_t elementSize,
                                   std::span<const int64_t> sizes);

} // namespace mlir::segops::runtime

#endif // SEGOPS_LIB_RUNTIME_SYSTEM_MEMORY_H
