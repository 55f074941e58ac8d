//===- Compile.h - The module and the results of a call ---------*- C++ -*-===//

#ifndef SEGOPS_PYTHON_COMMON_COMPILE_H
#define SEGOPS_PYTHON_COMMON_COMPILE_H

#include "Compiler/Settings.h"
#include "segops-c/Compiler.h"

#include <cstdlib>
#include <memory>
#include <string>
#include <vector>

namespace segops {

using Module = std::shared_ptr<const SegopsModule>;

/// Those that are left are released.
struct Results : std::vector<SegopsTensor> {
  using vector::vector;
  ~Results() {
    for (SegopsTensor &result : *this)
      segopsReleaseTensor(&result);
  }
};

/// For the CPU, with the cache and the settings that the environment names.
inline SegopsError *compileOp(std::string_view source, Module &module) {
  std::string cache = segopsFindCacheDirectory();
  const char *debugInfo = std::getenv("SEGOPS_DEBUG_INFO");
  SegopsCompileOptions options{};
  options.structSize = sizeof options;
  options.sourceName = "<mlir>";
  options.cacheDirectory = cache.c_str();
  options.debugInfo = debugInfo && debugInfo == std::string_view("1");
  const SegopsModule *compiled = nullptr;
  SegopsError *error =
      segopsCompile(source.data(), source.size(), &options, &compiled);
  if (!error)
    module = Module(compiled, segopsReleaseModule);
  return error;
}

} // namespace segops

#endif // SEGOPS_PYTHON_COMMON_COMPILE_H
