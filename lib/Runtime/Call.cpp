//===- Call.cpp - The state of one call to an entry point -----------------===//

#include "Call.h"

#include <algorithm>

using namespace mlir::segops::runtime;

std::byte *Call::allocate(int64_t size) {
  // Kernels ask for nothing on behalf of each strategy that they do not take.
  alignas(kAlignment) static std::byte nothing;
  if (size == 0)
    return &nothing;
  std::scoped_lock lock(mutex);
  Buffer buffer = environment.allocate(size);
  if (!buffer)
    return nullptr;
  liveBytes += size;
  peakBytes = std::max(peakBytes, liveBytes);
  return live.emplace_back(std::move(buffer)).data();
}

void Call::release(const void *allocation) {
  std::scoped_lock lock(mutex);
  // Scratch memory dies young, so the search starts from the newest.
  auto found = std::find_if(live.rbegin(), live.rend(), [&](const Buffer &b) {
    return b.data() == allocation;
  });
  if (found == live.rend())
    return;
  liveBytes -= found->size;
  live.erase(std::next(found).base());
}

Buffer Call::share(std::byte *data, int64_t size) {
  std::scoped_lock lock(mutex);
  for (const Buffer &buffer : live)
    if (buffer.data() <= data && data + size <= buffer.data() + buffer.size)
      return {{buffer.pointer, data}, size};
  return {};
}

void Call::trace(const Message &message) {
  std::scoped_lock lock(mutex);
  environment.trace(message);
}

void Call::traceMemory() {
  trace({"", "peak memory " + std::to_string(peakBytes) + " bytes, " +
                 std::to_string(live.size()) + " blocks not released"});
}
