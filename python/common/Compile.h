//===- Compile.h - Compiling the source of a framework's op -----*- C++ -*-===//

#ifndef SEGOPS_PYTHON_COMMON_COMPILE_H
#define SEGOPS_PYTHON_COMMON_COMPILE_H

#include "Compiler/Settings.h"
#include "segops-c/Compiler.h"

#include <cstdlib>
#include <memory>
#include <string>

namespace segops {

using Module = std::shared_ptr<const SegopsModule>;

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
