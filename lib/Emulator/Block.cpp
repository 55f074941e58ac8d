//===- Block.cpp - Running the threads of a kernel ------------------------===//

#include "Block.h"

#include <algorithm>
#include <numeric>

using namespace mlir::segops::emulator;

/// A fiber serves its thread of every block.
void Block::runThreads() {
  for (;;) {
    Block &block = get();
    block.launch->kernel(block.launch->arguments);
    ++block.numFinished;
    block.fibers[block.current].switchTo(block.scheduler);
  }
}

void Block::wake(unsigned thread) {
  uint64_t priority = order == Order::Ascending    ? ~uint64_t{thread}
                      : order == Order::Descending ? thread
                                                   : random();
  ready.emplace(priority, thread);
}

void Block::runBlock() {
  order = static_cast<Order>(random() % 3);
  numFinished = 0;
  for (uint64_t address : launch->shared)
    memory.poison(address);
  for (unsigned thread = 0; thread < launch->numThreads; ++thread)
    wake(thread);
  while (!ready.empty() && fault.empty()) {
    current = ready.top().second;
    ready.pop();
    scheduler.switchTo(fibers[current]);
  }
  if (fault.empty() && numFinished < launch->numThreads)
    fault = "deadlock: " + std::to_string(barrier.waiting.size()) +
            " threads wait at a barrier, " +
            std::to_string(launch->numThreads - numFinished -
                           barrier.waiting.size()) +
            " wait for their warps, and " + std::to_string(numFinished) +
            " have returned";
}

std::string Block::run(const Launch &newLaunch) {
  running = this;
  launch = &newLaunch;
  while (fibers.size() < launch->numThreads)
    fibers.emplace_back(runThreads);
  warps.resize((launch->numThreads + kWarpSize - 1) / kWarpSize);
  std::vector<unsigned> numbers(launch->numBlocks);
  std::iota(numbers.begin(), numbers.end(), 0);
  std::ranges::shuffle(numbers, random);
  for (unsigned next : numbers) {
    number = next;
    runBlock();
    if (fault.empty())
      continue;
    std::ranges::for_each(fibers, &Fiber::restart);
    ready = {};
    barrier = {};
    warps.clear();
    return "block " + std::to_string(number) + ": " + std::exchange(fault, "");
  }
  return "";
}

void Block::abandon() {
  fault = "thread " + std::to_string(current) + ": " + fault;
  for (;;)
    fibers[current].switchTo(scheduler);
}

std::byte *Block::access(uint64_t address, size_t size, size_t alignment) {
  std::byte *data = memory.find(address, size);
  if (data && address % alignment == 0)
    return data;
  fault = memory.explain(address, size);
  if (data)
    fault += ", which is not aligned to " + std::to_string(alignment);
  abandon();
}

void Block::pause() {
  if (order != Order::Random)
    return;
  wake(current);
  fibers[current].switchTo(scheduler);
}

void Block::meet(Meeting &meeting, uint64_t site, size_t size,
                 const char *what) {
  if (!meeting.waiting.empty() && meeting.site != site) {
    fault = std::string("deadlock: threads wait at different ") + what;
    abandon();
  }
  meeting.site = site;
  meeting.waiting.push_back(current);
  if (meeting.waiting.size() == size) {
    for (unsigned thread : meeting.waiting)
      wake(thread);
    meeting.waiting.clear();
  }
  fibers[current].switchTo(scheduler);
}

void Block::waitForBlock(uint64_t site) {
  meet(barrier, site, launch->numThreads, "barriers");
}

std::span<const uint64_t> Block::exchange(uint64_t site, uint64_t mask,
                                          uint64_t value) {
  if (mask != UINT32_MAX) {
    fault = "only whole warps are emulated";
    abandon();
  }
  Warp &warp = warps[current / kWarpSize];
  std::array<uint64_t, kWarpSize> &values = warp.values[warp.turn];
  values[current % kWarpSize] = value;
  if (warp.waiting.size() + 1 == kWarpSize)
    warp.turn ^= 1;
  meet(warp, site, kWarpSize, "instructions of one warp");
  return values;
}
