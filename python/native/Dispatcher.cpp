//===- Dispatcher.cpp - One compiled function for each kind of operands ---===//

#include "Native.h"

#include <nanobind/stl/optional.h>
#include <nanobind/stl/vector.h>

#include <algorithm>
#include <string>
#include <unordered_map>

using namespace segops::python;

/// Up to here a row's width is compiled in: a loop over so few elements costs
/// as much as its work. Wider rows share one function.
static constexpr int64_t kWidestStaticRow = 256;

using Leading = std::vector<std::optional<int64_t>>;

namespace {
class Dispatcher {
public:
  Dispatcher(nb::callable build, Leading leading)
      : build(std::move(build)), leading(std::move(leading)) {}

  nb::object call(uintptr_t stream, const nb::args &operands) {
    Arguments arguments(operands);
    if (!arguments.isComplete || operands.size() != leading.size())
      return nb::none();
    for (size_t i = 0; i < leading.size(); ++i)
      if (leading[i].has_value() == (arguments.tensors[i].type == SegopsIndex))
        return nb::none();
    std::u16string key = getKey(arguments);
    auto known = functions.find(key);
    // Building releases the interpreter's lock, and other threads may add
    // entries.
    if (known == functions.end())
      known = functions
                  .emplace(key, nb::cast<Function>(
                                    build(describe(key), arguments.device)))
                  .first;
    return known->second.call(arguments, stream);
  }

  nb::callable build;

private:
  static constexpr char16_t kDynamic = kWidestStaticRow + 1;

  /// The device, and for each operand its type, its rank and its sizes.
  std::u16string getKey(const Arguments &arguments) const {
    std::u16string key(1, static_cast<char16_t>(arguments.device));
    for (size_t i = 0; i < leading.size(); ++i) {
      const SegopsTensor &tensor = arguments.tensors[i];
      int64_t first = leading[i].value_or(0);
      if (first < 0)
        first = arguments.tensors.at(~first).rank;
      // A size of 0 must not hide a large one.
      int64_t width = 1;
      for (int64_t dim = first; dim < tensor.rank && width <= kWidestStaticRow;
           ++dim)
        width *= std::clamp<int64_t>(tensor.sizes[dim], 1, kDynamic);
      key.append({static_cast<char16_t>(tensor.type),
                  static_cast<char16_t>(tensor.rank)});
      for (int64_t dim = 0; dim < tensor.rank; ++dim)
        key += dim < first || width > kWidestStaticRow
                   ? kDynamic
                   : static_cast<char16_t>(tensor.sizes[dim]);
    }
    return key;
  }

  static nb::list describe(const std::u16string &key) {
    nb::list operands;
    for (auto next = key.begin() + 1; next != key.end();) {
      int type = *next++;
      nb::list shape;
      for (int rank = *next++; rank > 0; --rank, ++next)
        shape.append(*next == kDynamic ? nb::none() : nb::cast<int>(*next));
      operands.append(nb::make_tuple(type, nb::tuple(shape)));
    }
    return operands;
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
  nb::class_<Dispatcher>(module, "Dispatcher", nb::type_slots(slots))
      .def(nb::init<nb::callable, Leading>())
      .def("call", &Dispatcher::call);
}
