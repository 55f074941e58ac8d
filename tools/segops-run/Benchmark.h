//===- Benchmark.h - Timing a function --------------------------*- C++ -*-===//

#ifndef SEGOPS_TOOLS_SEGOPS_RUN_BENCHMARK_H
#define SEGOPS_TOOLS_SEGOPS_RUN_BENCHMARK_H

#include "Tensors.h"

#include <chrono>

namespace mlir::segops::runner {

using Milliseconds = std::chrono::duration<double, std::milli>;

struct Timing {
  Milliseconds median, least;
  /// A call before those, which also compiles the kernels that it reaches.
  Milliseconds first;
  size_t numRuns;
  /// CPU time over elapsed time, during the calls.
  double busyCores;
};

/// Times repeated calls, each with its checks and the allocation of its
/// results. `arguments` do not change: every call updates a fresh copy of a
/// tied one. For a device, they are put there first, and events time the calls.
Expected<Timing> measure(const runtime::Function &function,
                         runtime::ThreadPool &pool, ArrayRef<Tensor> arguments);

} // namespace mlir::segops::runner

#endif // SEGOPS_TOOLS_SEGOPS_RUN_BENCHMARK_H
