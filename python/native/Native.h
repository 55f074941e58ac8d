//===- Native.h - The Python extension, over the C API ----------*- C++ -*-===//
//
// python/segops/_native.pyi describes what it offers. It takes and gives only
// the plainest forms of data; the rest is Python's work.
//
//===----------------------------------------------------------------------===//

#ifndef SEGOPS_PYTHON_NATIVE_NATIVE_H
#define SEGOPS_PYTHON_NATIVE_NATIVE_H

#include "segops-c/Compiler.h"

#include <nanobind/nanobind.h>
#include <nanobind/ndarray.h>

#include <memory>
#include <span>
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
  /// The GPU of the operands that are on one.
  int32_t device = -1;

private:
  struct View {
    ~View();
    Py_buffer data{}, offsets{};
    nb::ndarray<nb::ro> array;
    std::vector<int64_t> sizes;
    int64_t scalar = 0;
  };

  bool addScalar(nb::handle operand, View &view, SegopsTensor &tensor);
  bool addArray(nb::handle operand, View &view, SegopsTensor &tensor);
  bool addRaw(nb::handle operand, View &view, SegopsTensor &tensor);
  bool addCapsule(nb::handle operand, View &view, SegopsTensor &tensor);

  std::vector<View> views;
};

/// Takes over `tensor`.
nb::object wrapResult(SegopsTensor &tensor, int32_t device);

/// Takes over `error`.
[[noreturn]] void raise(SegopsError *error, bool withLocation);

struct Function {
  /// A tuple of the results; or None, if Python must first convert or refuse an
  /// argument that is an int or is read-only.
  nb::object call(const Arguments &arguments, uintptr_t stream) const;

  std::shared_ptr<const SegopsModule> module;
  const SegopsFunction *function;
  /// Whether its source is the user's, so that a location means something.
  bool hasSource;
};

void setNumThreads(int64_t count);

void bindDispatcher(nb::module_ &module);
void bindStrings(nb::module_ &module);

} // namespace segops::python

#endif // SEGOPS_PYTHON_NATIVE_NATIVE_H
