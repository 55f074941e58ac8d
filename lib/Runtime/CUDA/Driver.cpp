//===- Driver.cpp - Loading the CUDA driver on demand ---------------------===//

#include "Driver.h"

#include <dlfcn.h>

using namespace mlir::segops::runtime;

Fault cuda::Driver::load(const char *library) {
  void *handle = dlopen(library, RTLD_NOW | RTLD_LOCAL);
  if (!handle)
    return {std::string("cannot load a CUDA driver; is one installed? ") +
            dlerror()};
  const char *missing = nullptr;
  auto find = [&](auto &entry) {
    entry.function =
        reinterpret_cast<decltype(entry.function)>(dlsym(handle, entry.symbol));
    if (!entry.function)
      missing = entry.symbol;
  };
#define SEGOPS_FIND(name, ...) find(name);
  SEGOPS_CUDA_FUNCTIONS(SEGOPS_FIND)
#undef SEGOPS_FIND
  if (missing)
    return {std::string("the CUDA driver is too old: it has no ") + missing};
  return {};
}

Fault cuda::Driver::describe(const char *symbol, Result result) const {
  if (result == kSuccess)
    return {};
  const char *cause = nullptr;
  if (getErrorString.function(result, &cause) != kSuccess || !cause)
    cause = "unknown error";
  return {std::string(symbol) + " failed: " + cause + " (CUDA error " +
          std::to_string(result) + ")"};
}
