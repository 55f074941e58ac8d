//===- Dispatcher.cpp - One compiled function for each kind of operands ---===//

#include "Native.h"

#include "Runtime/CUDA/DeviceABI.h"

#include <nanobind/stl/optional.h>
#include <nanobind/stl/vector.h>

#include <algorithm>
#include <numeric>
#include <string>
#include <unordered_map>

using namespace segops::python;

/// No size above this is compiled in, so such sizes need not be told apart.
static constexpr int64_t kLargestStaticSize = 256;

/// Spaced rows, and those that a GPU finds misaligned, need a function of their
/// own. Fewer elements than this are copied instead, which takes less than a
/// thousandth of the time to compile one.
static constexpr int64_t kFewestSpacedElements = 64 << 10;

using Leading = std::vector<std::optional<int64_t>>;

namespace {
class Dispatcher {
public:
  Dispatcher(nb::callable build, Leading leading)
      : build(std::move(build)), leading(std::move(leading)) {}

  nb::object call(const Environment &where, const nb::args &operands) {
    Arguments arguments(operands);
    if (!arguments.isComplete || !where.suits(arguments) ||
        operands.size() != leading.size())
      return nb::none();
    for (size_t i = 0; i < leading.size(); ++i)
      if (leading[i].has_value() == (arguments.tensors[i].type == SegopsIndex))
        return nb::none();
    std::u16string key = getKey(arguments);
    auto known = functions.find(key);
    // Building releases the interpreter's lock, and other threads may add
    // entries.
    if (known == functions.end())
      known = functions.emplace(key, buildFor(arguments)).first;
    return known->second.call(where, arguments);
  }

  nb::callable build;

private:
  static bool isSpaced(const Arguments &arguments, size_t i) {
    const SegopsTensor &tensor = arguments.tensors[i];
    bool isMisaligned = (tensor.flags & SegopsOnDevice) &&
                        reinterpret_cast<uintptr_t>(tensor.data) %
                                mlir::segops::runtime::kDeviceAlignment !=
                            0;
    return (isMisaligned ||
            (!arguments.strides.empty() && arguments.strides[i])) &&
           std::reduce(tensor.sizes, tensor.sizes + tensor.rank, int64_t{1},
                       std::multiplies()) >= kFewestSpacedElements;
  }

  /// The device, and for each operand all that `build` may depend on.
  std::u16string getKey(const Arguments &arguments) const {
    std::u16string key(1, static_cast<char16_t>(arguments.device));
    for (size_t i = 0; i < leading.size(); ++i) {
      const SegopsTensor &tensor = arguments.tensors[i];
      int64_t first = leading[i].value_or(0);
      if (first < 0)
        first = arguments.tensors.at(~first).rank;
      key.append({static_cast<char16_t>(tensor.type),
                  static_cast<char16_t>(tensor.rank), isSpaced(arguments, i)});
      for (int64_t dim = first; dim < tensor.rank; ++dim)
        key += static_cast<char16_t>(
            std::min(tensor.sizes[dim], kLargestStaticSize + 1));
    }
    return key;
  }

  Function buildFor(const Arguments &arguments) const {
    nb::list types, spaced;
    for (size_t i = 0; i < leading.size(); ++i) {
      const SegopsTensor &tensor = arguments.tensors[i];
      nb::list shape;
      for (int64_t size : std::span(tensor.sizes, tensor.rank))
        shape.append(size);
      types.append(nb::make_tuple(tensor.type, nb::tuple(shape)));
      if (isSpaced(arguments, i))
        spaced.append(i);
    }
    return nb::cast<Function>(
        intoPython([&] { return build(types, spaced, arguments.device); }));
  }

  Leading leading;
  std::unordered_map<std::u16string, Function> functions;
};
} // namespace

void segops::python::bindDispatcher(nb::module_ &module) {
  // `build` may well refer to what holds the dispatcher.
  static PyType_Slot slots[] = {
      {Py_tp_traverse, reinterpret_cast<void *>(
                           +[](PyObject *self, visitproc visit, void *arg) {
                             Py_VISIT(Py_TYPE(self));
                             if (nb::inst_ready(self))
                               Py_VISIT(
                                   nb::inst_ptr<Dispatcher>(self)->build.ptr());
                             return 0;
                           })},
      {Py_tp_clear, reinterpret_cast<void *>(+[](PyObject *self) {
         nb::inst_ptr<Dispatcher>(self)->build = {};
         return 0;
       })},
      {0, nullptr}};
  module.attr("LARGEST_STATIC_SIZE") = kLargestStaticSize;
  nb::class_<Dispatcher>(module, "Dispatcher", nb::type_slots(slots))
      .def(nb::init<nb::callable, Leading>())
      .def("call", &Dispatcher::call);
}
