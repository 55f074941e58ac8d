//===- Emulator.h - A CUDA driver that runs on the CPU ----------*- C++ -*-===//
//
// Internal, and a test aid: it is slow, and looks for faults. It takes the NVVM
// bitcode that would have become PTX.
//
//===----------------------------------------------------------------------===//

#ifndef SEGOPS_LIB_EMULATOR_EMULATOR_H
#define SEGOPS_LIB_EMULATOR_EMULATOR_H

#include "Runtime/CUDA/Driver.h"

#include <functional>

namespace mlir::segops::emulator {

struct Settings {
  int computeCapability = 90;
  /// Few, so that small inputs already take several blocks and loop in them.
  int numMultiprocessors = 2;
  int64_t totalMemory = int64_t{8} << 30;
  /// Decides the order in which blocks and threads run.
  uint64_t seed = 0;
};

/// The process has one emulated device. This changes it for all its users.
void configure(const Settings &settings);

const runtime::cuda::Driver &getDriver();

/// What the driver loads as a module: `bitcode`, with a header for its length.
std::string makeImage(const std::string &bitcode);

/// Records what `queue` puts on `stream`, as a CUDA graph would. The result
/// queues that work again.
std::function<void()> capture(runtime::cuda::Stream stream,
                              const std::function<void()> &queue);

/// Allocations, streams, modules and the like that have not been destroyed.
int64_t countLiveObjects();

} // namespace mlir::segops::emulator

#endif // SEGOPS_LIB_EMULATOR_EMULATOR_H
