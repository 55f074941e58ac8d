//===- Libraries.cpp - The streams and memory of PyTorch and CuPy ---------===//

#include "Native.h"

#include <nanobind/stl/array.h>

#include <bit>

using namespace segops::python;

namespace {
/// Through PyTorch's stable C API, whose functions return 0 on success. A block
/// is a tensor of bytes, so a result has an ordinary storage.
class TorchLibrary final : public DeviceLibrary {
public:
  TorchLibrary(const std::array<uintptr_t, 4> &functions, int32_t byteType,
               int32_t deviceType, nb::callable steal, nb::callable retry)
      : api(std::bit_cast<API>(functions)), byteType(byteType),
        deviceType(deviceType), steal(std::move(steal)),
        retry(std::move(retry)) {}

  Block allocate(int32_t device, size_t size) const override {
    Block block;
    int64_t length = static_cast<int64_t>(size), stride = 1;
    if (api.makeEmpty(1, &length, &stride, byteType, deviceType, device,
                      &block.handle) != 0)
      return {};
    api.getData(block.handle, &block.data);
    return block;
  }

  void release(void *handle) const override { api.destroy(handle); }

  uintptr_t getStream(int32_t device) const override {
    void *stream = nullptr;
    if (api.getStream(device, &stream) != 0)
      throw std::runtime_error("PyTorch cannot give its current stream");
    return std::bit_cast<uintptr_t>(stream);
  }

  nb::object adopt(void *handle) const override {
    return intoPython([&] { return steal(nb::capsule(handle)); });
  }

  void explainFailure(int32_t device, size_t size) const override {
    intoPython([&] { return retry(device, size); });
  }

private:
  struct API {
    int32_t (*makeEmpty)(int64_t rank, const int64_t *sizes,
                         const int64_t *strides, int32_t type,
                         int32_t deviceType, int32_t device, void **tensor);
    int32_t (*getData)(void *tensor, void **data);
    int32_t (*destroy)(void *tensor);
    int32_t (*getStream)(int32_t device, void **stream);
  };

  API api;
  int32_t byteType, deviceType;
  nb::callable steal, retry;
};

/// CuPy has no C API. Its two functions are compiled, but need the
/// interpreter's lock.
class CuPyLibrary final : public DeviceLibrary {
public:
  CuPyLibrary(nb::callable alloc, nb::callable getCurrentStream)
      : alloc(std::move(alloc)), getCurrentStream(std::move(getCurrentStream)) {
  }

  /// CuPy takes the device of the current context, which the call has set.
  Block allocate(int32_t, size_t size) const override {
    WithGIL lock;
    // No exception may pass through compiled code.
    try {
      nb::object memory = intoPython([&] { return alloc(size); });
      auto *data =
          std::bit_cast<void *>(nb::cast<uintptr_t>(memory.attr("ptr")));
      return {memory.release().ptr(), data};
    } catch (const std::exception &) {
      failure = std::current_exception();
      return {};
    }
  }

  void release(void *handle) const override {
    WithGIL lock;
    intoPython([&] { return adopt(handle).is_valid(); });
  }

  uintptr_t getStream(int32_t device) const override {
    return nb::cast<uintptr_t>(
        intoPython([&] { return getCurrentStream(device); }).attr("ptr"));
  }

  nb::object adopt(void *handle) const override {
    return nb::steal(static_cast<PyObject *>(handle));
  }

  void explainFailure(int32_t, size_t) const override {
    if (failure)
      std::rethrow_exception(std::exchange(failure, nullptr));
  }

private:
  nb::callable alloc, getCurrentStream;
  static inline thread_local std::exception_ptr failure;
};
} // namespace

void segops::python::bindLibraries(nb::module_ &module) {
  nb::class_<DeviceLibrary> base(module, "DeviceLibrary");
  nb::class_<TorchLibrary, DeviceLibrary>(module, "TorchLibrary")
      .def(nb::init<const std::array<uintptr_t, 4> &, int32_t, int32_t,
                    nb::callable, nb::callable>());
  nb::class_<CuPyLibrary, DeviceLibrary>(module, "CuPyLibrary")
      .def(nb::init<nb::callable, nb::callable>());
}
