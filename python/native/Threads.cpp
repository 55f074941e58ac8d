//===- Threads.cpp - The threads that calls run on ------------------------===//

#include "Native.h"

#include "Compiler/Locking.h"
#include "Compiler/Settings.h"

#include <nanobind/stl/pair.h>
#include <nanobind/stl/vector.h>

#include <algorithm>
#include <atomic>
#include <bit>

using namespace segops::python;

/// The most that the runtime takes.
static constexpr uint32_t kMostThreads = 1024;

/// As in torch/csrc/stable/c/shim.h. They return 0 if they succeed, and are set
/// once, before any call on tensors.
static int32_t (*torchParallelFor)(int64_t begin, int64_t end, int64_t grain,
                                   void (*body)(int64_t, int64_t, void *),
                                   void *context) = nullptr;
static int32_t (*torchGetNumThreads)(uint32_t *count) = nullptr;

namespace {
/// PyTorch gives each thread an equal range, but tasks differ in length. So the
/// threads ignore their ranges, and take tasks from one counter.
struct Job {
  void drain() {
    for (int64_t number = next++; number < count; number = next++)
      task(closure, number);
  }

  void (*task)(void *, int64_t);
  void *closure;
  int64_t count;
  std::atomic<int64_t> next = 0;
};
} // namespace

static void runInTorch(void *, int64_t count, void (*task)(void *, int64_t),
                       void *closure) {
  Job job{task, closure, count};
  auto drain = [](int64_t, int64_t, void *context) {
    static_cast<Job *>(context)->drain();
  };
  if (torchParallelFor(0, count, 1, drain, &job) != 0)
    job.drain();
}

void segops::python::chooseThreads(SegopsEnvironment &environment,
                                   bool prefersTorch) {
  environment.numThreads = segopsGetChosenThreads();
  uint32_t count = 0;
  if (prefersTorch && environment.numThreads == 0 && torchGetNumThreads &&
      torchGetNumThreads(&count) == 0) {
    environment.numThreads = std::min(count, kMostThreads);
    environment.parallelFor = runInTorch;
  }
}

/// The lock is taken and given up in C++, where no signal can come between.
static nb::object
runLocked(const std::vector<std::pair<uintptr_t, int64_t>> &given,
          const nb::callable &body) {
  std::vector<SegopsExtent> extents;
  extents.reserve(given.size());
  for (auto [address, size] : given)
    extents.push_back({std::bit_cast<const void *>(address), size});
  nb::object result;
  std::exception_ptr error;
  auto run = [&] {
    WithGIL lock;
    try {
      result = intoPython([&] { return body(); });
    } catch (const std::exception &) {
      error = std::current_exception();
    }
  };
  {
    WithoutGIL release;
    segopsRunLocked(
        extents.data(), extents.size(),
        [](void *closure) { (*static_cast<decltype(run) *>(closure))(); },
        &run);
  }
  if (error)
    std::rethrow_exception(error);
  return result;
}

void segops::python::bindThreads(nb::module_ &module) {
  module.def("run_locked", runLocked);
  module.def("set_num_threads", segopsChooseThreads);
  module.def("set_torch_threads", [](uintptr_t run, uintptr_t count) {
    torchParallelFor = std::bit_cast<decltype(torchParallelFor)>(run);
    torchGetNumThreads = std::bit_cast<decltype(torchGetNumThreads)>(count);
  });
}
