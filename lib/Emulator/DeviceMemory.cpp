//===- DeviceMemory.cpp - Memory that the host cannot address -------------===//

#include "DeviceMemory.h"

#include <bit>
#include <new>

using namespace mlir::segops::emulator;

static constexpr int kOffsetBits = 38;
static constexpr uint64_t kNumNumbers = uint64_t{1} << 24;
static constexpr uint64_t kTag = uint64_t{1} << 62;

/// Repeated, this is a NaN in every float type, and a huge positive index.
static constexpr std::byte kPoison[] = {std::byte{0xFF}, std::byte{0x7F}};

static uint64_t getStart(uint64_t address) {
  return address >> kOffsetBits << kOffsetBits;
}

uint64_t DeviceMemory::allocate(size_t size) {
  if (size >> kOffsetBits != 0)
    return 0;
  std::unique_ptr<std::byte[]> data(new (std::nothrow) std::byte[size]);
  if (!data)
    return 0;
  uint64_t address = 0;
  do
    address = kTag | (nextNumber++ % kNumNumbers) << kOffsetBits;
  while (allocations.contains(address));
  allocations[address] = {std::move(data), size};
  numBytes += size;
  poison(address);
  return address;
}

bool DeviceMemory::free(uint64_t address) {
  auto found = allocations.find(address);
  if (found == allocations.end())
    return false;
  numBytes -= found->second.size;
  allocations.erase(found);
  return true;
}

void DeviceMemory::poison(uint64_t address) {
  Allocation &allocation = allocations.at(address);
  for (size_t i = 0; i < allocation.size; ++i)
    allocation.data[i] = kPoison[i % 2];
}

std::byte *DeviceMemory::find(uint64_t address, size_t size) {
  if (!(address & kTag)) {
    auto *data = std::bit_cast<std::byte *>(address);
    auto after = pinned.upper_bound(data);
    if (after == pinned.begin())
      return nullptr;
    auto [start, length] = *std::prev(after);
    return address + size <= std::bit_cast<uint64_t>(start) + length ? data
                                                                     : nullptr;
  }
  auto found = allocations.find(getStart(address));
  uint64_t offset = address - getStart(address);
  if (found == allocations.end() || size > found->second.size ||
      offset > found->second.size - size)
    return nullptr;
  return found->second.data.get() + offset;
}

std::string DeviceMemory::explain(uint64_t address, size_t size) {
  std::string access = "an access of " + std::to_string(size) + " bytes ";
  auto found = allocations.find(getStart(address));
  if (found != allocations.end())
    return access + "at offset " + std::to_string(address - found->first) +
           " of a buffer of " + std::to_string(found->second.size);
  return access + (address >> 62 == 1
                       ? "to freed memory, or far out of bounds"
                       : "to an address that is not the device's");
}
