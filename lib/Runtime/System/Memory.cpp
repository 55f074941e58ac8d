//===- Memory.cpp - Shared buffers and their allocator --------------------===//

#include "Memory.h"

#include "Limits.h"
#include "Runtime/Call/ABI.h"

#include <algorithm>
#include <atomic>
#include <cstdlib>
#include <limits>
#include <mutex>
#include <vector>

#include <malloc.h>
#include <pthread.h>
#include <sys/mman.h>

using namespace mlir::segops;
using namespace mlir::segops::runtime;

namespace {
constexpr int64_t kHugePage = int64_t{2} << 20;
/// A multiple of the size of a page, on any machine.
constexpr int64_t kMappingUnit = int64_t{64} << 10;

/// A block of huge pages is a mapping of its own. In `malloc`'s heap, one that
/// is kept would stop the memory that others have freed from being given back.
struct Block {
  static Block allocate(int64_t capacity) {
    if (capacity < kHugePage)
      return {
          static_cast<std::byte *>(std::aligned_alloc(kAlignment, capacity)),
          capacity};
    size_t room = static_cast<size_t>(capacity) + kHugePage;
    void *mapping = mmap(nullptr, room, PROT_READ | PROT_WRITE,
                         MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (mapping == MAP_FAILED)
      return {};
    size_t skipped = -reinterpret_cast<uintptr_t>(mapping) % kHugePage;
    std::byte *data = static_cast<std::byte *>(mapping) + skipped;
    if (skipped > 0)
      munmap(mapping, skipped);
    munmap(data + capacity, kHugePage - skipped);
#ifdef MADV_HUGEPAGE
    // Only a hint: the block is just as usable if this fails.
    madvise(data, capacity, MADV_HUGEPAGE);
#endif
    return {data, capacity};
  }

  void release() const {
    if (capacity < kHugePage)
      std::free(data);
    else
      munmap(data, capacity);
  }

  std::byte *data = nullptr;
  int64_t capacity = 0;
};

/// Freed large blocks, oldest first. Faulting in fresh pages can cost more than
/// the kernel that fills them.
class BlockCache {
public:
  /// `malloc` reuses smaller blocks well; larger ones go back to the system.
  static constexpr int64_t kMinBlock = int64_t{64} << 10;

  /// Never destroyed, so that buffers may outlive static destructors.
  static BlockCache &get() {
    static auto *cache = new BlockCache();
    return *cache;
  }

  /// The newest block that holds `size` bytes and wastes at most a quarter.
  Block take(int64_t size) {
    std::scoped_lock lock(mutex);
    auto fit = std::find_if(blocks.rbegin(), blocks.rend(), [&](Block block) {
      return block.capacity >= size && block.capacity - size <= size / 4;
    });
    if (fit == blocks.rend())
      return {};
    Block block = *fit;
    blocks.erase(std::next(fit).base());
    bytes -= block.capacity;
    return block;
  }

  void give(Block block) {
    if (block.capacity > kMaxBytes)
      return block.release();
    std::scoped_lock lock(mutex);
    while (blocks.size() == kMaxBlocks || bytes + block.capacity > kMaxBytes)
      dropOldest();
    blocks.push_back(block);
    bytes += block.capacity;
  }

  void clear() {
    std::scoped_lock lock(mutex);
    while (!blocks.empty())
      dropOldest();
  }

private:
  /// Enough for the scratch and results of a call on some ten million items.
  static constexpr int64_t kMaxBytes = int64_t{512} << 20;
  static constexpr size_t kMaxBlocks = 256;

  BlockCache() {
    blocks.reserve(kMaxBlocks);
    auto unlock = [] { get().mutex.unlock(); };
    pthread_atfork([] { get().mutex.lock(); }, unlock, unlock);
  }

  void dropOldest() {
    blocks.front().release();
    bytes -= blocks.front().capacity;
    blocks.erase(blocks.begin());
  }

  std::mutex mutex;
  std::vector<Block> blocks;
  int64_t bytes = 0;
};
} // namespace

/// The capacity of the large blocks in use, which may not be touched yet.
static std::atomic<int64_t> bytesInUse = 0;

/// Smaller blocks are not worth the reading of the kernel's files.
static bool hasRoomFor(int64_t capacity) {
  constexpr int64_t kLeastDoubted = int64_t{64} << 20;
  return capacity < kLeastDoubted ||
         capacity <=
             std::min(getAvailableMemory(), getMemoryLimit() - bytesInUse);
}

static Block allocateFresh(int64_t capacity) {
  return hasRoomFor(capacity) ? Block::allocate(capacity) : Block();
}

/// `aligned_alloc` passes by the allocator's per-thread cache, and would take
/// most of the time of a small call.
static Buffer allocateSmall(int64_t size) {
  size_t room = size + kAlignment;
  void *block = std::malloc(room), *data = block;
  if (!block)
    return {};
  std::align(kAlignment, size, data, room);
  return {{static_cast<std::byte *>(data),
           [block](std::byte *) { std::free(block); }},
          size};
}

Buffer runtime::allocate(int64_t size) {
  if (size < 0 || size > std::numeric_limits<int64_t>::max() - kHugePage)
    return {};
  if (size < BlockCache::kMinBlock)
    return allocateSmall(size);
  int64_t alignment =
      size > kHugePage - kMappingUnit ? kMappingUnit : kAlignment;
  int64_t capacity = (size + alignment - 1) / alignment * alignment;
  BlockCache &cache = BlockCache::get();
  Block block = cache.take(capacity);
  if (!block.data)
    block = allocateFresh(capacity);
  if (!block.data) {
    cache.clear();
    block = allocateFresh(capacity);
  }
  if (!block.data)
    return {};
  bytesInUse += block.capacity;
  auto release = [block](std::byte *) {
    bytesInUse -= block.capacity;
    BlockCache::get().give(block);
  };
  return {{block.data, release}, size};
}

void runtime::releaseFreedMemory() {
  BlockCache::get().clear();
#ifdef __GLIBC__
  malloc_trim(0);
#endif
}

std::optional<int64_t> runtime::getByteSize(int64_t elementSize,
                                            std::span<const int64_t> sizes) {
  int64_t bytes = elementSize;
  for (int64_t size : sizes)
    if (size < 0 || (size > 0 && __builtin_mul_overflow(bytes, size, &bytes)))
      return std::nullopt;
  return std::ranges::count(sizes, 0) > 0 ? 0 : bytes;
}
