//===- Devices.cpp - A GPU's allocator, and its deferred errors -----------===//

#include "Native.h"

#include <nanobind/stl/pair.h>

#include <bit>
#include <set>

using namespace segops::python;

DeviceBlocks::DeviceBlocks(nb::handle allocate, SegopsEnvironment &environment)
    : allocate(allocate) {
  if (allocate.is_none())
    return;
  environment.deviceAllocator = this;
  environment.allocateOnDevice = [](void *self, size_t size) {
    return static_cast<DeviceBlocks *>(self)->take(size);
  };
  environment.deallocateOnDevice = [](void *self, void *data, size_t) {
    WithGIL lock;
    intoPython([&] {
      return static_cast<DeviceBlocks *>(self)->blocks.erase(
          std::bit_cast<uintptr_t>(data));
    });
  };
}

/// No exception may pass through compiled code.
void *DeviceBlocks::take(size_t size) {
  WithGIL lock;
  try {
    auto [block, address] = nb::cast<std::pair<nb::object, uintptr_t>>(
        intoPython([&] { return allocate(size); }));
    blocks[address] = block;
    return std::bit_cast<void *>(address);
  } catch (const std::exception &) {
    error = std::current_exception();
    return nullptr;
  }
}

void DeviceBlocks::rethrow() const {
  if (error)
    std::rethrow_exception(error);
}

nb::object DeviceBlocks::wrap(const SegopsTensor &tensor) const {
  auto address = std::bit_cast<uintptr_t>(tensor.data);
  auto after = blocks.upper_bound(address);
  if (after == blocks.begin())
    return {};
  const auto &[start, block] = *std::prev(after);
  nb::list shape;
  for (int64_t size : std::span(tensor.sizes, tensor.rank))
    shape.append(size);
  return intoPython([&] {
    return nb::module_::import_("segops._core.types")
        .attr("Block")(tensor.type, nb::tuple(shape), block, address - start);
  });
}

namespace {
/// The interpreter's lock guards this.
struct Deferring {
  int depth = 0;
  std::set<std::shared_ptr<const SegopsModule>> kept;
  /// For each target and GPU that has had such calls, a module to ask.
  std::map<std::pair<int32_t, int32_t>, const SegopsModule *> used;
};
} // namespace

static Deferring &getDeferring() {
  static auto *deferring = new Deferring();
  return *deferring;
}

bool segops::python::prepareToDefer(const Function &function, int32_t device) {
  Deferring &deferring = getDeferring();
  if (deferring.depth == 0)
    return false;
  deferring.kept.insert(function.module);
  deferring.used.try_emplace({function.target, device}, function.module.get());
  return true;
}

static void checkErrors() {
  for (auto [place, module] : decltype(Deferring::used)(getDeferring().used)) {
    SegopsError *error = nullptr;
    {
      WithoutGIL release;
      error = segopsCheckDeferred(module, place.second);
    }
    if (error)
      raise(error, /*withLocation=*/false);
  }
}

namespace {
/// In C++, no signal can come between the start of a `with` and its count.
struct DeferErrors {};
} // namespace

void segops::python::bindDevices(nb::module_ &module) {
  nb::class_<DeferErrors>(module, "DeferErrors")
      .def(nb::init<>())
      .def("__enter__", [](DeferErrors &) { ++getDeferring().depth; })
      .def("__exit__",
           [](DeferErrors &, const nb::args &) { --getDeferring().depth; });
  module.def("check_errors", checkErrors);
}
