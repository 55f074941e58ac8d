//===- Function.cpp - Calling a compiled function -------------------------===//

#include "Native.h"

#include <algorithm>
#include <bit>
#include <string>

using namespace segops::python;

void segops::python::raise(SegopsError *error, bool withLocation) {
  std::string text = error->message;
  if (withLocation && *error->where)
    text = error->where + (": " + text);
  int32_t kind = error->kind;
  segopsReleaseError(error);
  nb::object type = nb::borrow(kind == SegopsBadType     ? PyExc_TypeError
                               : kind == SegopsBadDevice ? PyExc_RuntimeError
                                                         : PyExc_ValueError);
  if (kind == SegopsOutOfMemory)
    type = nb::module_::import_("segops._core.types").attr("OutOfMemoryError");
  // A message may quote any bytes of the source.
  nb::object message = nb::steal(
      PyUnicode_DecodeUTF8(text.data(), std::ssize(text), "backslashreplace"));
  PyErr_SetObject(type.ptr(), message.ptr());
  throw nb::python_error();
}

nb::object Function::call(const Environment &where,
                          const Arguments &arguments) const {
  int numTied = 0;
  for (int64_t i = 0;
       i < std::min(function->numArguments, std::ssize(arguments.tensors));
       ++i) {
    const SegopsTensor &tensor = arguments.tensors[i];
    const SegopsParameter &parameter = function->arguments[i];
    if ((tensor.type == SegopsIndex && parameter.type != SegopsIndex) ||
        (parameter.tiedTo >= 0 && tensor.flags == SegopsReadOnly))
      return nb::none();
    numTied += parameter.tiedTo >= 0;
  }
  // Python has no strings on a GPU, whose blocks would outlive their allocator.
  if (where.isOnGPU() &&
      std::ranges::count(std::span(function->results, function->numResults),
                         SegopsString, &SegopsParameter::type) > 0)
    throw nb::value_error(
        "a function that returns strings cannot take arrays on a GPU");
  // The runtime would take the columns of one table for arrays that overlap.
  if (numTied > 1 && !arguments.strides.empty())
    return nb::none();
  SegopsEnvironment environment{};
  environment.structSize = sizeof environment;
  chooseThreads(environment, where.prefersTorchThreads);
  environment.device = std::max(arguments.device, 0);
  environment.resultsOnDevice = where.isOnGPU();
  uintptr_t stream = where.stream;
  // The handle 1 names the default stream too, and 0 would mean none.
  if (stream == 0 && where.library)
    stream =
        std::max<uintptr_t>(where.library->getStream(environment.device), 1);
  environment.stream = std::bit_cast<void *>(stream);
  environment.deferErrors =
      where.mayDefer && prepareToDefer(*this, environment.device);
  DeviceBlocks blocks(where.library, environment);

  // Whatever is left in it when an exception passes is released.
  struct Results : std::vector<SegopsTensor> {
    using vector::vector;
    ~Results() {
      for (SegopsTensor &tensor : *this)
        segopsReleaseTensor(&tensor);
    }
  } results(function->numResults);
  SegopsError *error = nullptr;
  {
    WithoutGIL release;
    error = segopsInvokeStrided(
        module.get(), function, &environment, arguments.tensors.data(),
        arguments.strides.empty() ? nullptr : arguments.strides.data(),
        std::ssize(arguments.tensors), results.data(), std::ssize(results));
  }
  if (error) {
    std::unique_ptr<SegopsError, void (*)(SegopsError *)> owned(
        error, segopsReleaseError);
    blocks.explainFailure();
    raise(owned.release(), hasSource);
  }

  nb::list objects;
  for (size_t i = 0; i < results.size(); ++i) {
    int32_t tiedTo = function->results[i].tiedTo;
    nb::object known = tiedTo >= 0 ? nb::object(arguments.operands[tiedTo])
                                   : blocks.wrap(results[i]);
    objects.append(
        known.is_valid() ? known : wrapResult(results[i], environment.device));
  }
  return nb::tuple(objects);
}
