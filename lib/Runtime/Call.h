//===- Call.h - The state of one call to an entry point ---------*- C++ -*-===//

#ifndef SEGOPS_LIB_RUNTIME_CALL_H
#define SEGOPS_LIB_RUNTIME_CALL_H

#include "segops/Runtime/Function.h"

#include <mutex>

namespace mlir::segops::runtime {

/// One result buffer. If it is tied, `buffer` is its argument's from the start.
struct Slot {
  Buffer buffer;
  std::vector<int64_t> sizes;
};

/// Owns every live allocation, so that a call that fails leaks nothing.
class Call {
public:
  Call(const Environment &environment, std::vector<Slot> slots)
      : environment(environment), slots(std::move(slots)) {}

  /// Returns null if there is not enough memory.
  std::byte *allocate(int64_t size);
  void release(const void *allocation);
  /// The given bytes, if they lie in a live allocation, or else a null buffer.
  Buffer share(std::byte *data, int64_t size);

  void trace(const Message &message);
  /// Traces the most memory that was live, and what still is.
  void traceMemory();

  const Environment &environment;
  std::vector<Slot> slots;

private:
  std::mutex mutex;
  std::vector<Buffer> live;
  int64_t liveBytes = 0;
  int64_t peakBytes = 0;
};

/// What a `Context` really is.
struct Frame : Context {
  explicit Frame(Call &call) : call(call) {}

  void fail(Message message) {
    failed = 1;
    error = std::move(message);
  }

  Call &call;
  Message error;
};

} // namespace mlir::segops::runtime

#endif // SEGOPS_LIB_RUNTIME_CALL_H
