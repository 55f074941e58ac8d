//===- Native.h - The Python extension, over the C API ----------*- C++ -*-===//
//
// python/segops/_native.pyi describes what it offers. It takes and gives only
// the plainest forms of data; the rest is Python's work.
//
//===----------------------------------------------------------------------===//

#ifndef SEGOPS_PYTHON_NATIVE_NATIVE_H
#define SEGOPS_PYTHON_NATIVE_NATIVE_H

#include "Interpreter.h"

#include "segops-c/Compiler.h"

#include <nanobind/nanobind.h>
#include <nanobind/ndarray.h>

#include <map>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <vector>

namespace segops::python {

namespace nb = nanobind;

/// Each `SegopsType` but strings, as DLPack has it.
nb::dlpack::dtype getDLPackType(int32_t type);

/// Views of the operands of one call, which keep their memory in place.
class Arguments {
public:
  explicit Arguments(const nb::args &operands);
  Arguments(const Arguments &) = delete;
  Arguments &operator=(const Arguments &) = delete;
  /// False if some operand is not in a form that can be viewed.
  bool isComplete = true;
  const nb::args &operands;
  std::vector<SegopsTensor> tensors;
  /// Empty if all are dense. Otherwise null for each that is, and the strides
  /// of each whose rows are dense but lie apart.
  std::vector<const int64_t *> strides;
  /// The GPU of the operands that are on one.
  int32_t device = -1;

private:
  struct View {
    ~View();
    Py_buffer data{}, offsets{};
    nb::ndarray<nb::ro> array;
    std::vector<int64_t> sizes, strides;
    int64_t scalar = 0;
  };

  bool setStrides(View &view, const SegopsTensor &tensor, const int64_t *given,
                  int64_t unit);
  bool addScalar(nb::handle operand, View &view, SegopsTensor &tensor);
  bool addArray(nb::handle operand, View &view, SegopsTensor &tensor);
  bool addRaw(nb::handle operand, View &view, SegopsTensor &tensor);
  bool addCapsule(nb::handle operand, View &view, SegopsTensor &tensor);

  std::vector<View> views;
};

/// The streams and the allocator of an array library, for a GPU. A call reaches
/// them without running any Python code.
class DeviceLibrary {
public:
  struct Block {
    /// Null if there is no memory.
    void *handle = nullptr;
    void *data = nullptr;
  };

  virtual ~DeviceLibrary() = default;

  // These two are called without the interpreter's lock.
  virtual Block allocate(int32_t device, size_t size) const = 0;
  virtual void release(void *handle) const = 0;

  /// The stream that the caller works on; 0 is the default one.
  virtual uintptr_t getStream(int32_t device) const = 0;
  /// Takes over a block, and gives the library's own object for it.
  virtual nb::object adopt(void *handle) const = 0;
  /// Throws the library's own error for the allocation that has just failed.
  virtual void explainFailure(int32_t device, size_t size) const = 0;
};

/// Where a call runs.
struct Environment {
  bool isOnGPU() const { return stream != 0 || library; }
  /// To find the stream of its library, a call needs its first array to be on a
  /// GPU.
  bool suits(const Arguments &arguments) const;

  /// A stream of the operands' GPU; or 0, for that of `library` or for the
  /// host.
  uintptr_t stream = 0;
  /// If set, results and scratch memory come from it.
  const DeviceLibrary *library = nullptr;
  bool prefersTorchThreads = false;
  /// Whether every array's library works on that stream, so that the call need
  /// not wait for its kernels.
  bool mayDefer = false;
};

/// The blocks that one call takes from a library.
class DeviceBlocks {
public:
  /// Makes itself the allocator of `environment`, unless `library` is null.
  DeviceBlocks(const DeviceLibrary *library, SegopsEnvironment &environment);
  DeviceBlocks(const DeviceBlocks &) = delete;
  DeviceBlocks &operator=(const DeviceBlocks &) = delete;

  /// Throws the library's error if it has refused a block.
  void explainFailure() const;
  /// A result of numbers as a `Block`, or nothing if there is no library.
  nb::object wrap(const SegopsTensor &tensor);

private:
  struct Held {
    void *handle;
    /// Once a result lies in the block, this owns it.
    nb::object owner = {};
  };

  const DeviceLibrary *library;
  int32_t device;
  /// By their addresses.
  std::map<uintptr_t, Held> blocks;
  std::optional<size_t> refusedSize;
};

/// Takes over `tensor`.
nb::object wrapResult(SegopsTensor &tensor, int32_t device);

/// Takes over `error`.
[[noreturn]] void raise(SegopsError *error, bool withLocation);

/// Gives `environment` its threads: PyTorch's if they are preferred and known,
/// and no number of threads has been set.
void chooseThreads(SegopsEnvironment &environment, bool prefersTorch);

struct Function {
  /// A tuple of the results; or None, if Python must first convert or refuse an
  /// argument.
  nb::object call(const Environment &where, const Arguments &arguments) const;

  std::shared_ptr<const SegopsModule> module;
  const SegopsFunction *function;
  int32_t target;
  /// Whether its source is the user's, so that a location means something.
  bool hasSource;
};

/// Whether a call of `function` on a GPU is to defer its errors. If so, the
/// function is kept for good, since a CUDA graph may hold its kernels.
bool prepareToDefer(const Function &function, int32_t device);

/// Lays strings end to end.
class Packer {
public:
  explicit Packer(size_t count) { parts->offsets.reserve(count + 1); }

  void add(std::string_view string) {
    parts->bytes.append(string);
    parts->offsets.push_back(std::ssize(parts->bytes));
  }

  /// The bytes and the offsets, as arrays.
  nb::tuple finish();

private:
  struct Parts {
    std::string bytes;
    std::vector<int64_t> offsets = {0};
  };
  std::unique_ptr<Parts> parts = std::make_unique<Parts>();
};

void bindArrow(nb::module_ &module);
void bindDevices(nb::module_ &module);
void bindDispatcher(nb::module_ &module);
void bindLibraries(nb::module_ &module);
void bindStrings(nb::module_ &module);
void bindThreads(nb::module_ &module);
void bindXLA(nb::module_ &module);

} // namespace segops::python

#endif // SEGOPS_PYTHON_NATIVE_NATIVE_H
