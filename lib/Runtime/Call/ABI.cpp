//===- ABI.cpp - The functions that generated code calls ------------------===//

#include "ABI.h"

#include "Call.h"
#include "Strides.h"

#include <atomic>
#include <cstdarg>

#include <pthread.h>

using namespace mlir::segops;
using namespace mlir::segops::runtime;

void runtime::segopsFail(Context *context, const char *where,
                         const char *message, int64_t count, ...) {
  std::va_list list;
  va_start(list, count);
  Frame::get(context).fail({where, fill(message, Variadic(list, count))});
  va_end(list);
}

void runtime::segopsTrace(Context *context, const char *where,
                          const char *message, int64_t count, ...) {
  Call &call = Frame::get(context).call;
  if (!call.environment.trace)
    return;
  std::va_list list;
  va_start(list, count);
  call.trace({where, fill(message, Variadic(list, count))});
  va_end(list);
}

void *runtime::segopsAllocate(Context *context, const char *where,
                              int64_t elementSize, int64_t rank, ...) {
  std::va_list list;
  va_start(list, rank);
  Variadic sizes(list, rank);
  va_end(list);

  Frame &frame = Frame::get(context);
  std::byte *data = frame.allocate(elementSize, sizes, /*onDevice=*/false);
  if (!data)
    frame.failToAllocate(where, elementSize, sizes);
  return data;
}

void *runtime::segopsAllocateResult(Context *context, const char *where,
                                    int64_t slot, int64_t elementSize,
                                    int64_t rank, ...) {
  std::va_list list;
  va_start(list, rank);
  Variadic sizes(list, rank);
  va_end(list);

  Frame &frame = Frame::get(context);
  std::byte *data = frame.call.lend(slot, getByteSize(elementSize, sizes));
  if (!data)
    data = frame.allocate(elementSize, sizes, /*onDevice=*/false);
  if (!data)
    frame.failToAllocate(where, elementSize, sizes);
  return data;
}

void runtime::segopsRelease(Context *context, void *allocation) {
  Frame::get(context).release(allocation);
}

void runtime::segopsPublish(Context *context, const char *where, int64_t slot,
                            void *data, int64_t elementSize, int64_t rank,
                            ...) {
  std::va_list list;
  va_start(list, rank);
  Variadic layout(list, 2 * rank);
  va_end(list);
  auto sizes = layout.values.first(rank);
  auto strides = layout.values.last(rank);

  Frame &frame = Frame::get(context);
  Slot &result = frame.call.slots[slot];
  result.sizes.assign(sizes.begin(), sizes.end());
  std::optional<int64_t> bytes = getByteSize(elementSize, sizes);
  if (!bytes)
    return frame.failToAllocate(where, elementSize, sizes);

  auto *source = static_cast<std::byte *>(data);
  bool dense = isDense(sizes, strides);
  if (!result.buffer && dense)
    result.buffer = frame.call.share(result, Buffer::borrow(source, *bytes));
  if (result.buffer && result.buffer.data() == source &&
      (dense || !result.strides.empty()))
    return;
  // An argument, a constant, a strided view, an earlier result, or an update
  // made out of place.
  if (!result.strides.empty())
    return copyStrided(result.buffer.data(), result.strides, source, strides,
                       elementSize, sizes);
  if (!result.buffer && result.destination.size == *bytes)
    result.buffer = result.destination;
  if (!result.buffer)
    result.buffer = frame.call.environment.makeBuffer(*bytes);
  if (!result.buffer)
    return frame.failToAllocate(where, elementSize, sizes);
  copyStrided(result.buffer.data(), getDenseStrides(sizes), source, strides,
              elementSize, sizes);
}

/// The lowest address of this thread's stack, or 0 if it is unknown.
static uintptr_t findStackEnd() {
  void *end = nullptr;
#ifdef __linux__
  pthread_attr_t attributes;
  if (pthread_getattr_np(pthread_self(), &attributes) == 0) {
    size_t size = 0;
    pthread_attr_getstack(&attributes, &end, &size);
    pthread_attr_destroy(&attributes);
  }
#endif
  return reinterpret_cast<uintptr_t>(end);
}

void runtime::segopsCheckStack(Context *context, const char *where) {
  // For the callee's frame and the runtime's own.
  constexpr uintptr_t kReserve = 128 << 10;
  static thread_local const uintptr_t end = findStackEnd();
  if (reinterpret_cast<uintptr_t>(__builtin_frame_address(0)) - end < kReserve)
    Frame::get(context).fail({where, "calls nest too deeply for the stack"});
}

int64_t runtime::segopsNumThreads(Context *context) {
  return Frame::get(context).call.environment.pool.getNumThreads();
}

void runtime::segopsParallelFor(Context *context, int64_t numTasks, TaskFn body,
                                void *closure) {
  if (numTasks == 1)
    return body(context, 0, closure);

  Frame &parent = Frame::get(context);
  std::mutex mutex;
  std::atomic<int64_t> firstFailed = numTasks;
  parent.call.environment.pool.run(numTasks, [&](int64_t task) {
    if (task > firstFailed)
      return;
    Frame frame(parent.call, /*isTask=*/true);
    frame.where = parent.where;
    body(&frame, task, closure);
    if (!frame.failed)
      return;
    std::scoped_lock lock(mutex);
    if (task < firstFailed) {
      firstFailed = task;
      parent.fail(std::move(frame.error));
    }
  });
}
