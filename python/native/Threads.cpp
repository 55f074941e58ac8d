//===- Threads.cpp - The threads that calls run on ------------------------===//

#include "Native.h"

#include "../common/TorchThreads.h"
#include "Compiler/Locking.h"
#include "Compiler/Settings.h"

#include <nanobind/stl/pair.h>
#include <nanobind/stl/vector.h>

#include <bit>

using namespace segops::python;

/// It is set once, before any call on tensors.
static segops::TorchThreads torchThreads;

void segops::python::chooseThreads(SegopsEnvironment &environment,
                                   bool prefersTorch) {
  environment.numThreads = segopsGetChosenThreads();
  if (prefersTorch)
    torchThreads.lendTo(environment);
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
  module.def("claim_torch_ops", segopsClaimTorchOps);
  module.def("set_num_threads", segopsChooseThreads);
  module.def("set_torch_threads", [](uintptr_t run, uintptr_t count) {
    torchThreads = {std::bit_cast<decltype(torchThreads.parallelFor)>(run),
                    std::bit_cast<decltype(torchThreads.getCount)>(count)};
  });
}
