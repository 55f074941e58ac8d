//===- DeviceMemory.h - Memory that the host cannot address -----*- C++ -*-===//

#ifndef SEGOPS_LIB_EMULATOR_DEVICEMEMORY_H
#define SEGOPS_LIB_EMULATOR_DEVICEMEMORY_H

#include <cstddef>
#include <cstdint>
#include <map>
#include <memory>
#include <string>
#include <unordered_map>

namespace mlir::segops::emulator {

/// An address is a tag, the number of its allocation and an offset. The tag
/// makes the host fault on it; the number shows an access out of bounds, or
/// outlives the allocation.
class DeviceMemory {
public:
  /// Returns 0 if the host has no memory. The bytes are poisoned.
  uint64_t allocate(size_t size);
  /// Returns whether `address` starts an allocation.
  bool free(uint64_t address);
  void poison(uint64_t address);

  /// Lets the device reach pinned memory of the host, at the same address.
  void map(std::byte *data, size_t size) { pinned[data] = size; }
  void unmap(std::byte *data) { pinned.erase(data); }

  /// Where `size` bytes at `address` really are, or null.
  std::byte *find(uint64_t address, size_t size);
  /// Why `find` has failed.
  std::string explain(uint64_t address, size_t size);

  size_t getNumAllocations() const { return allocations.size(); }
  size_t getNumBytes() const { return numBytes; }

private:
  struct Allocation {
    std::unique_ptr<std::byte[]> data;
    size_t size;
  };

  std::unordered_map<uint64_t, Allocation> allocations;
  std::map<std::byte *, size_t> pinned;
  uint64_t nextNumber = 0;
  size_t numBytes = 0;
};

} // namespace mlir::segops::emulator

#endif // SEGOPS_LIB_EMULATOR_DEVICEMEMORY_H
