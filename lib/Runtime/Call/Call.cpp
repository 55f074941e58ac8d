//===- Call.cpp - The state of one call to an entry point -----------------===//

#include "Call.h"

#include "Message.h"
#include "Runtime/CUDA/DeviceCall.h"

#include <algorithm>
#include <utility>

using namespace mlir::segops;
using namespace mlir::segops::runtime;

/// Kernels ask for nothing on behalf of each strategy that they do not take.
alignas(kAlignment) static std::byte nothing;

static std::byte *add(Call &call, std::vector<Buffer> &live, Buffer buffer) {
  if (!buffer)
    return nullptr;
  call.count(buffer.size);
  return live.emplace_back(std::move(buffer)).data();
}

/// Returns whether `allocation` was among `live`.
static bool remove(Call &call, std::vector<Buffer> &live,
                   const void *allocation) {
  // Scratch memory dies young, so the search starts from the newest.
  auto found = std::find_if(live.rbegin(), live.rend(), [&](const Buffer &b) {
    return b.data() == allocation;
  });
  if (found == live.rend())
    return false;
  call.count(-found->size);
  live.erase(std::next(found).base());
  return true;
}

std::byte *Call::allocate(int64_t size, bool onDevice) {
  std::scoped_lock lock(mutex);
  return add(*this, live,
             onDevice ? device->stream.allocate(size)
                      : environment.makeBuffer(size));
}

void Call::release(const void *allocation) {
  std::scoped_lock lock(mutex);
  remove(*this, live, allocation);
}

void Call::adopt(std::vector<Buffer> &buffers) {
  if (buffers.empty())
    return;
  std::scoped_lock lock(mutex);
  std::ranges::move(buffers, std::back_inserter(live));
}

void Call::count(int64_t bytes) {
  if (!environment.trace)
    return;
  int64_t now = liveBytes += bytes, peak = peakBytes;
  while (now > peak && !peakBytes.compare_exchange_weak(peak, now))
    ;
}

Buffer Call::findOwner(const std::byte *data, int64_t size, bool onDevice) {
  std::scoped_lock lock(mutex);
  for (const Buffer &buffer : live)
    if (buffer.onDevice == onDevice && buffer.data() <= data &&
        data + size <= buffer.data() + buffer.size)
      return buffer;
  return {};
}

Buffer Call::share(const Slot &slot, const Buffer &bytes) {
  std::byte *begin = bytes.data(), *end = begin + bytes.size;
  Buffer owner = findOwner(begin, bytes.size, bytes.onDevice);
  if (!owner)
    return {};
  if (!slot.isReadOnly && slots.size() > 1 && begin != end) {
    auto next = shared.lower_bound(end);
    if (next != shared.begin() && std::prev(next)->second > begin)
      return {};
    shared.emplace_hint(next, begin, end);
  }
  return {{owner.pointer, begin}, bytes.size, bytes.onDevice};
}

std::byte *Call::lend(int64_t slot, std::optional<int64_t> size) {
  std::scoped_lock lock(mutex);
  Buffer &destination = slots[slot].destination;
  if (destination.size == 0 || destination.size != size ||
      reinterpret_cast<uintptr_t>(destination.data()) % kAlignment != 0)
    return nullptr;
  return add(*this, live, std::exchange(destination, {}));
}

void Call::trace(const Message &message) {
  std::scoped_lock lock(mutex);
  environment.trace(message);
}

void Call::traceMemory() {
  trace({"", "peak memory " + std::to_string(peakBytes) + " bytes, " +
                 std::to_string(live.size()) + " blocks not released"});
}

Variadic::Variadic(std::va_list list, int64_t count) {
  if (count > std::ssize(few))
    many.resize(count);
  values = many.empty() ? std::span(few).first(count) : std::span(many);
  for (int64_t &value : values)
    value = va_arg(list, int64_t);
}

std::string runtime::fill(std::string_view text,
                          std::span<const int64_t> values) {
  std::string filled;
  for (const MessagePiece &piece : parseMessage(text, values.size())) {
    if (!piece.value)
      filled += piece.text;
    else if (piece.isUnsigned)
      filled += std::to_string(static_cast<uint64_t>(values[*piece.value]));
    else
      filled += std::to_string(values[*piece.value]);
  }
  return filled;
}

std::byte *Frame::allocate(int64_t elementSize, std::span<const int64_t> sizes,
                           bool onDevice) {
  std::optional<int64_t> bytes = getByteSize(elementSize, sizes);
  if (!bytes)
    return nullptr;
  if (*bytes == 0)
    return &nothing;
  return ownsScratch && !onDevice
             ? add(call, scratch, runtime::allocate(*bytes))
             : call.allocate(*bytes, onDevice);
}

void Frame::release(const void *allocation) {
  if (allocation != &nothing && !remove(call, scratch, allocation))
    call.release(allocation);
}

void Frame::failToAllocate(const char *where, int64_t elementSize,
                           std::span<const int64_t> sizes) {
  std::string shape;
  bool negative = false;
  for (int64_t size : sizes) {
    shape += (shape.empty() ? "" : ", ") + std::to_string(size);
    negative |= size < 0;
  }
  std::optional<int64_t> bytes = getByteSize(elementSize, sizes);
  std::string cause = "its size in bytes overflows 63 bits";
  if (negative)
    cause = "a size is negative";
  else if (bytes)
    cause = "out of memory (" + std::to_string(*bytes) + " bytes)";
  fail({where, "cannot allocate a buffer of shape [" + shape + "]: " + cause,
        bytes ? SegopsOutOfMemory : SegopsBadValue});
}
