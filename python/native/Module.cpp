//===- Module.cpp - Compiling, and the extension's contents ---------------===//

#include "Native.h"

#include "Compiler/Rewrites.h"
#include "Compiler/Settings.h"

#include <nanobind/stl/string.h>
#include <nanobind/stl/vector.h>

using namespace segops::python;

static nb::dict compile(const nb::bytes &source, const std::string &name,
                        int32_t target, int32_t device, bool deterministic,
                        bool hasSource, const nb::list &libraries,
                        const nb::set &flags) {
  std::vector<const char *> paths;
  for (nb::handle library : libraries)
    paths.push_back(nb::cast<nb::bytes>(library).c_str());
  // Another thread may change the environment once the GIL is released.
  std::string cache = segopsFindCacheDirectory();
  SegopsCompileOptions options = {.structSize = sizeof options,
                                  .target = target,
                                  .device = device,
                                  .deterministic = deterministic,
                                  .skipUpstreamGuards = 0,
                                  .sourceName = name.c_str(),
                                  .cacheDirectory = cache.c_str(),
                                  .sharedLibs = paths.data(),
                                  .numSharedLibs = paths.size(),
                                  .debugInfo = flags.contains("debug-info"),
                                  .printTiming = flags.contains("timing"),
                                  .printIRAfterAll = flags.contains("ir"),
                                  .printAssembly = flags.contains("assembly")};
  const char *text = source.c_str();
  size_t length = source.size();
  const SegopsModule *compiled = nullptr;
  SegopsError *error = nullptr;
  {
    WithoutGIL release;
    error = segopsCompile(text, length, &options, &compiled);
  }
  if (error)
    raise(error, hasSource);
  std::shared_ptr<const SegopsModule> module(compiled, segopsReleaseModule);
  nb::dict functions;
  for (const SegopsFunction *function :
       std::span(module->functions, module->numFunctions))
    functions[nb::bytes(function->name)] =
        Function{module, function, target, hasSource};
  return functions;
}

/// Calls one of the functions of Compiler/Rewrites.h.
template <typename Rewrite, typename... Inputs>
static std::string rewrite(Rewrite function, Inputs... inputs) {
  std::string json;
  SegopsError *error = nullptr;
  {
    WithoutGIL release;
    error = function(
        inputs...,
        [](void *receiver, const char *text) {
          *static_cast<std::string *>(receiver) = text;
        },
        &json);
  }
  if (error)
    raise(error, /*withLocation=*/false);
  return json;
}

static nb::list describe(const SegopsParameter *parameters, int64_t count) {
  nb::list list;
  for (const SegopsParameter &parameter : std::span(parameters, count)) {
    nb::list shape;
    for (int64_t size : std::span(parameter.sizes, parameter.rank))
      shape.append(size < 0 ? nb::none() : nb::cast(size));
    list.append(nb::make_tuple(parameter.type, nb::tuple(shape),
                               parameter.tiedTo >= 0));
  }
  return list;
}

NB_MODULE(_native, module) {
  // A framework may well hold a result until the process ends.
  nb::set_leak_warnings(false);
  watchForExit();
  module.attr("version") = segopsGetVersion();
  module.def("compile", compile);
  module.def("differentiate", [](const char *source, const char *options) {
    return rewrite(segopsDifferentiate, source, options);
  });
  module.def("bind_variables", [](const char *source,
                                  const std::vector<int32_t> &stored) {
    return rewrite(segopsBindVariables, source, stored.data(), stored.size());
  });
  module.def("release_memory", [] {
    WithoutGIL release;
    segopsReleaseMemory();
  });
  bindLibraries(module);
  nb::class_<Environment>(module, "Environment")
      .def(nb::init<uintptr_t, const DeviceLibrary *, bool, bool>(),
           nb::arg("stream") = 0, nb::arg("library").none() = nb::none(),
           nb::arg("prefers_torch_threads") = false,
           nb::arg("may_defer") = false, nb::keep_alive<1, 3>())
      .def_prop_ro("is_on_gpu", &Environment::isOnGPU);
  nb::class_<Function>(module, "Function")
      .def_prop_ro("arguments",
                   [](const Function &self) {
                     return describe(self.function->arguments,
                                     self.function->numArguments);
                   })
      .def_prop_ro("results",
                   [](const Function &self) {
                     return describe(self.function->results,
                                     self.function->numResults);
                   })
      .def("call", [](const Function &self, const Environment &where,
                      const nb::args &operands) {
        Arguments arguments(operands);
        return arguments.isComplete && where.suits(arguments)
                   ? self.call(where, arguments)
                   : nb::none();
      });
  bindArrow(module);
  bindDevices(module);
  bindDispatcher(module);
  bindStrings(module);
  bindThreads(module);
  bindXLA(module);
}
