//===- Call.h - The state of one call to an entry point ---------*- C++ -*-===//

#ifndef SEGOPS_LIB_RUNTIME_CALL_CALL_H
#define SEGOPS_LIB_RUNTIME_CALL_CALL_H

#include "Function.h"

#include <array>
#include <atomic>
#include <cstdarg>
#include <map>
#include <mutex>

namespace mlir::segops::runtime {

class DeviceCall;

/// One result buffer. If it is tied, `buffer` is its argument's from the start.
struct Slot {
  Buffer buffer;
  std::vector<int64_t> sizes;
  /// Those of a tied argument whose rows are spaced; otherwise empty.
  std::vector<int64_t> strides;
  /// The caller's memory for the result, until it is lent to the entry point.
  Buffer destination;
  /// Whether it is a part of strings. Nothing updates those, so any number of
  /// results may share them.
  bool isReadOnly = false;
};

/// Owns every live allocation, so that a call that fails leaks nothing.
class Call {
public:
  Call(const Environment &environment, std::vector<Slot> slots,
       DeviceCall *device)
      : environment(environment), slots(std::move(slots)), device(device) {
    live.reserve(16);
  }

  /// Returns null if there is not enough memory.
  std::byte *allocate(int64_t size, bool onDevice);
  void release(const void *allocation);
  /// Takes over what a task has not released.
  void adopt(std::vector<Buffer> &buffers);
  /// Notes, for a trace, that so many more bytes are live.
  void count(int64_t bytes);
  /// The live allocation that the given bytes lie in, or else a null buffer.
  Buffer findOwner(const std::byte *data, int64_t size, bool onDevice);
  /// `bytes` as the buffer of `slot`, if the call owns them and no other result
  /// has any of them; or else a null buffer.
  Buffer share(const Slot &slot, const Buffer &bytes);
  /// The destination of a slot as an allocation of `size` bytes, if it has one
  /// that can be; or else null.
  std::byte *lend(int64_t slot, std::optional<int64_t> size);

  void trace(const Message &message);
  /// Traces the most memory that was live, and what still is.
  void traceMemory();

  const Environment &environment;
  std::vector<Slot> slots;
  /// Null for a function of the CPU.
  DeviceCall *device;

private:
  std::mutex mutex;
  std::vector<Buffer> live;
  /// The end of each result that `share` has given, by its start.
  std::map<const std::byte *, const std::byte *> shared;
  std::atomic<int64_t> liveBytes = 0, peakBytes = 0;
};

/// What a `Context` really is. A task has one of its own, which keeps its
/// scratch memory, so that tasks need not take turns to allocate. They do with
/// an allocator of the caller's.
struct Frame : Context {
  explicit Frame(Call &call, bool isTask = false)
      : call(call), ownsScratch(isTask && !call.environment.allocate) {}
  Frame(const Frame &) = delete;
  Frame &operator=(const Frame &) = delete;
  ~Frame() { call.adopt(scratch); }
  static Frame &get(Context *context) { return *static_cast<Frame *>(context); }

  void fail(Message message) {
    failed = 1;
    error = std::move(message);
  }

  /// Returns null, and leaves it to the caller to fail, if it cannot.
  std::byte *allocate(int64_t elementSize, std::span<const int64_t> sizes,
                      bool onDevice);
  void release(const void *allocation);

  void failToAllocate(const char *where, int64_t elementSize,
                      std::span<const int64_t> sizes);

  Call &call;
  Message error;

private:
  bool ownsScratch;
  std::vector<Buffer> scratch;
};

/// Variadic arguments. A few of them, as a small call's allocations have, stay
/// off the heap.
class Variadic {
public:
  Variadic(std::va_list list, int64_t count);
  Variadic(const Variadic &) = delete;
  Variadic &operator=(const Variadic &) = delete;

  operator std::span<const int64_t>() const { return values; }

  std::span<int64_t> values;

private:
  std::array<int64_t, 8> few{};
  std::vector<int64_t> many;
};

/// Puts `values` into the placeholders of `text`; see Message.h.
std::string fill(std::string_view text, std::span<const int64_t> values);

} // namespace mlir::segops::runtime

#endif // SEGOPS_LIB_RUNTIME_CALL_CALL_H
