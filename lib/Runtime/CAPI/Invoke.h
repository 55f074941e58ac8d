//===- Invoke.h - A call from C ---------------------------------*- C++ -*-===//

#ifndef SEGOPS_LIB_RUNTIME_CAPI_INVOKE_H
#define SEGOPS_LIB_RUNTIME_CAPI_INVOKE_H

#include "Runtime/Call/Module.h"

namespace mlir::segops::runtime {

/// What a `SegopsFunction` really is.
struct ExportedFunction : SegopsFunction {
  std::shared_ptr<Module> module;
  const Module::Entry *entry = nullptr;
  std::vector<SegopsParameter> parameters;
};

SegopsError *invoke(const SegopsFunction *function,
                    const SegopsEnvironment *environment,
                    const SegopsTensor *arguments, int64_t numArguments,
                    SegopsTensor *results, int64_t numResults);

SegopsError *invokeInto(const SegopsFunction *function,
                        const SegopsEnvironment *environment,
                        const SegopsTensor *arguments,
                        const int64_t *const *strides, int64_t numArguments,
                        const SegopsTensor *destinations, SegopsTensor *results,
                        int64_t numResults);

} // namespace mlir::segops::runtime

#endif // SEGOPS_LIB_RUNTIME_CAPI_INVOKE_H
