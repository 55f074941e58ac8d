//===- Block.h - Running the threads of a kernel ----------------*- C++ -*-===//

#ifndef SEGOPS_LIB_EMULATOR_BLOCK_H
#define SEGOPS_LIB_EMULATOR_BLOCK_H

#include "DeviceMemory.h"
#include "Fiber.h"

#include <array>
#include <deque>
#include <queue>
#include <random>
#include <span>
#include <vector>

namespace mlir::segops::emulator {

inline constexpr unsigned kWarpSize = 32;

struct Launch {
  void (*kernel)(void *const *arguments);
  void *const *arguments;
  unsigned numBlocks, numThreads;
  /// The allocations that are shared memory.
  std::span<const uint64_t> shared;
};

/// Runs one block at a time, with a fiber for each thread. A thread runs until
/// it must wait for others. Each block draws one of three orders: the lowest
/// thread that can run, the highest, or any, with a new draw at every atomic.
class Block {
public:
  // NOLINTNEXTLINE(bugprone-random-generator-seed): runs are to be repeatable.
  explicit Block(DeviceMemory &memory) : memory(memory) {}

  void seed(uint64_t seed) { random.seed(seed); }
  /// Runs all the blocks, in any order. Returns the first fault, or nothing.
  std::string run(const Launch &launch);

  // For the thread that is running. `site` numbers a place in the code.

  static Block &get() { return *running; }
  unsigned getThread() const { return current; }
  unsigned getNumber() const { return number; }
  const Launch &getLaunch() const { return *launch; }

  std::byte *access(uint64_t address, size_t size, size_t alignment);
  /// Lets other threads run, if the block's order has them.
  void pause();
  void waitForBlock(uint64_t site);
  /// Waits for the lanes of `mask`, and returns the `value` of each.
  std::span<const uint64_t> exchange(uint64_t site, uint64_t mask,
                                     uint64_t value);

private:
  enum class Order : uint8_t { Ascending, Descending, Random };

  /// Threads that wait for the rest of their warp or block.
  struct Meeting {
    uint64_t site = 0;
    std::vector<unsigned> waiting;
  };
  struct Warp : Meeting {
    /// Used in turns, since a lane can be one meeting ahead of another.
    std::array<std::array<uint64_t, kWarpSize>, 2> values{};
    unsigned turn = 0;
  };

  static void runThreads();
  void runBlock();
  void wake(unsigned thread);
  void meet(Meeting &meeting, uint64_t site, size_t size, const char *what);
  /// Abandons the launch with `fault`, which the caller has set.
  [[noreturn]] void abandon();

  static inline Block *running = nullptr;

  DeviceMemory &memory;
  std::mt19937_64 random;
  Fiber scheduler;
  std::deque<Fiber> fibers;

  const Launch *launch = nullptr;
  unsigned number = 0, current = 0, numFinished = 0;
  Order order = Order::Ascending;
  std::priority_queue<std::pair<uint64_t, unsigned>> ready;
  Meeting barrier;
  std::vector<Warp> warps;
  std::string fault;
};

} // namespace mlir::segops::emulator

#endif // SEGOPS_LIB_EMULATOR_BLOCK_H
