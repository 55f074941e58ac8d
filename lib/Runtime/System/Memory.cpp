//===- Memory.cpp - Shared buffers and their allocator --------------------===//

#include "Memory.h"

#include "Limits.h"
#include "Runtime/Call/ABI.h"

#include <algorithm>
#include <array>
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

/// Freed large blocks. Faulting in fresh pages can cost more than the kernel
/// that fills them.
///
/// A thread leaves its blocks on a shelf of its own, and looks there first. So
/// tasks share no lock, and get memory that is still in their core's cache.
class BlockCache {
public:
  /// `malloc` reuses smaller blocks well; larger ones go back to the system.
  static constexpr int64_t kMinBlock = int64_t{64} << 10;

  /// Never destroyed, so that buffers may outlive static destructors.
  static BlockCache &get() {
    static auto *cache = new BlockCache();
    return *cache;
  }

  /// A recent block that holds `size` bytes and wastes at most a quarter.
  Block take(int64_t size) {
    auto fits = [&](const Kept &each) {
      return each.capacity >= size && each.capacity - size <= size / 4;
    };
    for (size_t step = 0; step < kNumShelves; ++step) {
      Shelf &shelf = getShelf(step);
      std::scoped_lock lock(shelf.mutex);
      auto fit = std::find_if(shelf.blocks.rbegin(), shelf.blocks.rend(), fits);
      if (fit != shelf.blocks.rend())
        return remove(shelf, std::next(fit).base());
    }
    return {};
  }

  void give(Block block) {
    if (block.capacity > kMaxBytes)
      return block.release();
    Block surplus;
    {
      Shelf &shelf = getShelf(0);
      std::scoped_lock lock(shelf.mutex);
      if (shelf.blocks.size() == kMaxBlocksPerShelf)
        surplus = remove(shelf, shelf.blocks.begin());
      shelf.blocks.push_back({block, clock++});
      bytes += block.capacity;
    }
    surplus.release();
    shrinkTo(kMaxBytes);
  }

  /// Releases the oldest blocks.
  void shrinkTo(int64_t most) {
    while (bytes > most)
      takeOldest().release();
  }

private:
  /// Enough for the scratch and results of a call on some ten million items.
  static constexpr int64_t kMaxBytes = int64_t{512} << 20;
  static constexpr size_t kMaxBlocksPerShelf = 256;
  /// Further threads share them. ThreadSanitizer allows a thread 64 locks.
  static constexpr size_t kNumShelves = 32;

  struct Kept : Block {
    uint64_t time;
  };
  struct alignas(kAlignment) Shelf {
    std::mutex mutex;
    /// Oldest first.
    std::vector<Kept> blocks;
  };

  BlockCache() {
    auto lock = [] {
      for (Shelf &shelf : get().shelves)
        shelf.mutex.lock();
    };
    auto unlock = [] {
      for (Shelf &shelf : get().shelves)
        shelf.mutex.unlock();
    };
    for (Shelf &shelf : shelves)
      shelf.blocks.reserve(kMaxBlocksPerShelf);
    pthread_atfork(lock, unlock, unlock);
  }

  /// The one that is `step` after this thread's.
  Shelf &getShelf(size_t step) {
    static thread_local const size_t own = numThreads++;
    return shelves[(own + step) % kNumShelves];
  }

  Block remove(Shelf &shelf, std::vector<Kept>::iterator place) {
    Block block = {place->data, place->capacity};
    shelf.blocks.erase(place);
    bytes -= block.capacity;
    return block;
  }

  /// A null block, if another thread has been quicker.
  Block takeOldest() {
    auto getOldestTime = [](Shelf &shelf) {
      std::scoped_lock lock(shelf.mutex);
      return shelf.blocks.empty() ? UINT64_MAX : shelf.blocks.front().time;
    };
    Shelf &shelf = *std::ranges::min_element(shelves, {}, getOldestTime);
    std::scoped_lock lock(shelf.mutex);
    return shelf.blocks.empty() ? Block() : remove(shelf, shelf.blocks.begin());
  }

  std::array<Shelf, kNumShelves> shelves;
  std::atomic<int64_t> bytes = 0;
  std::atomic<uint64_t> clock = 0;
  std::atomic<size_t> numThreads = 0;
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
    cache.shrinkTo(0);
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
  BlockCache::get().shrinkTo(0);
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
