//===- StandInDriver.cpp - A driver library that can fail -----------------===//

#include "StandInDriver.h"

#include "Emulator/Emulator.h"

#include <atomic>
#include <cstdlib>
#include <cstring>
#include <optional>
#include <string_view>

using namespace mlir::segops;
using namespace mlir::segops::runtime::cuda;

static std::atomic<int64_t> countdown = -1;
static std::atomic<Result> plannedResult = kSuccess;
static std::atomic<const char *> failedSymbol = nullptr;

void standInFailAfter(int64_t count, int result) {
  plannedResult = result;
  failedSymbol = nullptr;
  countdown = count;
}

const char *standInGetFailed() { return failedSymbol; }

int64_t standInCountLiveObjects() { return emulator::countLiveObjects(); }

static std::optional<int> getSetting(const std::string &name) {
  const char *settings = std::getenv("SEGOPS_STAND_IN");
  const char *found =
      settings ? std::strstr(settings, (name + "=").c_str()) : nullptr;
  if (!found)
    return std::nullopt;
  return static_cast<int>(std::strtol(found + name.size() + 1, nullptr, 10));
}

/// The functions that differ from the emulator's.
static const Driver &getDriver() {
  static const Driver driver = [] {
    Driver own = emulator::getDriver();
    if (std::optional<int> chip = getSetting("chip"))
      emulator::configure({.computeCapability = *chip});
    own.getVersion.function = [](int *version) {
      *version = getSetting("version").value_or(13000);
      return kSuccess;
    };
    own.getErrorString.function = [](Result, const char **text) {
      *text = "the stand-in refuses";
      return kSuccess;
    };
    // PTX cannot run here, but the log can show which it is.
    own.loadModule.function = [](Module *module, const void *image,
                                 unsigned count, int *options, void **values) {
      const char *target =
          std::strstr(static_cast<const char *>(image), ".target");
      if (target && count == 2 && options[0] == kErrorLog)
        std::string_view(target).copy(static_cast<char *>(values[0]),
                                      std::strcspn(target, "\n"));
      return emulator::getDriver().loadModule.function(module, image, count,
                                                       options, values);
    };
    return own;
  }();
  return driver;
}

template <auto entry, typename... Parameters>
static Result forward(Parameters... arguments) {
  const auto &[symbol, function] = getDriver().*entry;
  if (std::optional<int> result = getSetting(symbol))
    return *result;
  std::string_view name = symbol;
  if (name == "cuGetErrorString" || countdown < 0)
    return function(arguments...);
  if (countdown-- != 0)
    return function(arguments...);
  failedSymbol = symbol;
  // These do their work and still fail, as after a fault of an earlier kernel.
  for (const char *verb :
       {"Free", "Destroy", "Release", "Unload", "Pop", "Synchronize"})
    if (name.find(verb) != std::string_view::npos)
      function(arguments...);
  return plannedResult;
}

// An indirect function can be a template's instance and have a name in C.
#define SEGOPS_EXPORT(name, symbol, ...)                                       \
  extern "C" decltype(Driver::name.function) name##Resolver() {                \
    return forward<&Driver::name __VA_OPT__(, ) __VA_ARGS__>;                  \
  }                                                                            \
  extern "C" Result symbol(__VA_ARGS__)                                        \
      __attribute__((ifunc(#name "Resolver")));
// NOLINTNEXTLINE(readability-identifier-naming): the names are the driver's.
SEGOPS_CUDA_FUNCTIONS(SEGOPS_EXPORT)
