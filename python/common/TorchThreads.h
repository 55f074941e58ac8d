//===- TorchThreads.h - Running tasks on PyTorch's threads ------*- C++ -*-===//

#ifndef SEGOPS_PYTHON_COMMON_TORCHTHREADS_H
#define SEGOPS_PYTHON_COMMON_TORCHTHREADS_H

#include "Runtime/System/ThreadPool.h"
#include "segops-c/Runtime.h"

#include <algorithm>
#include <atomic>

namespace segops {

/// Those threads spin after each op, so a second pool would wait for their
/// cores.
struct TorchThreads {
  /// Unless the environment has a number of threads already.
  void lendTo(SegopsEnvironment &environment) {
    uint32_t count = 0;
    if (environment.numThreads != 0 || !getCount || getCount(&count) != 0)
      return;
    environment.numThreads = std::min<int64_t>(
        count, mlir::segops::runtime::ThreadPool::kMaxThreads);
    environment.parallelFor = run;
    environment.pool = this;
  }

  /// As in torch/csrc/stable/c/shim.h. They return 0 if they succeed.
  int32_t (*parallelFor)(int64_t begin, int64_t end, int64_t grain,
                         void (*body)(int64_t, int64_t, void *),
                         void *context) = nullptr;
  int32_t (*getCount)(uint32_t *count) = nullptr;

private:
  /// PyTorch gives each thread an equal range, but tasks differ in length. So
  /// the threads ignore their ranges, and take tasks from one counter.
  static void run(void *pool, int64_t count, void (*task)(void *, int64_t),
                  void *closure) {
    std::atomic<int64_t> next = 0;
    auto drain = [&] {
      for (int64_t number = next++; number < count; number = next++)
        task(closure, number);
    };
    auto body = [](int64_t, int64_t, void *context) {
      (*static_cast<decltype(drain) *>(context))();
    };
    if (static_cast<TorchThreads *>(pool)->parallelFor(0, count, 1, body,
                                                       &drain) != 0)
      drain();
  }
};

} // namespace segops

#endif // SEGOPS_PYTHON_COMMON_TORCHTHREADS_H
