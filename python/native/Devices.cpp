//===- Devices.cpp - A GPU's allocator, and its deferred errors -----------===//

#include "Native.h"

#include <algorithm>
#include <bit>
#include <set>

using namespace segops::python;

bool Environment::suits(const Arguments &arguments) const {
  if (stream != 0 || !library)
    return true;
  auto first =
      std::ranges::find_if(arguments.tensors, [](const SegopsTensor &each) {
        return each.type != SegopsIndex;
      });
  return first != arguments.tensors.end() && (first->flags & SegopsOnDevice);
}

DeviceBlocks::DeviceBlocks(const DeviceLibrary *library,
                           SegopsEnvironment &environment)
    : library(library), device(environment.device) {
  if (!library)
    return;
  environment.deviceAllocator = this;
  environment.allocateOnDevice = [](void *context, size_t size) {
    auto &self = *static_cast<DeviceBlocks *>(context);
    auto [handle, data] = self.library->allocate(self.device, size);
    if (handle)
      self.blocks[std::bit_cast<uintptr_t>(data)] = {handle};
    else
      self.refusedSize = size;
    return data;
  };
  // A block that has an owner is given back with the interpreter's lock held.
  environment.deallocateOnDevice = [](void *context, void *data, size_t) {
    auto &self = *static_cast<DeviceBlocks *>(context);
    auto found = self.blocks.find(std::bit_cast<uintptr_t>(data));
    if (found->second.handle)
      self.library->release(found->second.handle);
    self.blocks.erase(found);
  };
}

void DeviceBlocks::explainFailure() const {
  if (refusedSize)
    library->explainFailure(device, *refusedSize);
}

nb::object DeviceBlocks::wrap(const SegopsTensor &tensor) {
  auto address = std::bit_cast<uintptr_t>(tensor.data);
  auto after = blocks.upper_bound(address);
  if (after == blocks.begin())
    return {};
  auto &[start, block] = *std::prev(after);
  if (block.handle)
    block.owner = library->adopt(std::exchange(block.handle, nullptr));
  nb::list shape;
  for (int64_t size : std::span(tensor.sizes, tensor.rank))
    shape.append(size);
  return intoPython([&] {
    return nb::module_::import_("segops._core.types")
        .attr("Block")(tensor.type, nb::tuple(shape), block.owner,
                       address - start);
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
