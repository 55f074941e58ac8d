//===- Launch.h - Emitting kernels and their launches -----------*- C++ -*-===//

#ifndef SEGOPS_LIB_TARGET_CUDA_LAUNCH_H
#define SEGOPS_LIB_TARGET_CUDA_LAUNCH_H

#include "Builder/Emitter.h"
#include "Runtime/CUDA/DeviceABI.h"

#include "mlir/Dialect/GPU/IR/GPUDialect.h"

namespace mlir::segops::simt {

inline constexpr int64_t kWarpShift = 5;
inline constexpr int64_t kWarpSize = 1 << kWarpShift;

/// Threads in a block, unless a kernel has a reason for another number.
inline constexpr int64_t kBlockSize = 256;

/// Half of the threads that a multiprocessor can hold.
inline constexpr int64_t kHalfOccupancy = 1024;

/// On a launch: how many of its blocks must fit on a multiprocessor.
inline constexpr StringLiteral kLeastBlocksAttrName = "segops.least_blocks";

/// On a `launch_kernel`: its kernel has a `segops_internal.arrive`.
inline constexpr StringLiteral kHasCountersAttrName = "segops.has_counters";

/// The widest access.
inline constexpr int64_t kVectorBytes = runtime::kDeviceAlignment;

/// Where a thread is in a one-dimensional grid.
struct Thread {
  Index getLane() const { return id & (kWarpSize - 1); }
  Index getWarp() const { return id >> kWarpShift; }
  Index getGlobalId() const { return block * blockSize + id; }
  Index getGridSize() const { return numBlocks * blockSize; }

  /// Uninitialised shared memory.
  Value share(Type element, ArrayRef<int64_t> shape) const;
  /// Likewise, within the launch's `sharedBytes`, from byte `offset`.
  Value share(Type element, ArrayRef<Index> sizes, Index offset) const;

  /// Has the assembler keep the kernel to 64 registers, with which half of a
  /// multiprocessor's threads can run. A kernel that needs more would spill.
  void askForHalfOccupancy() const;

  gpu::LaunchOp launch;
  Index block, numBlocks, id;
  int64_t blockSize;
};

Index emitNumMultiprocessors(Emitter &e);

/// How many blocks of the kernel that is launched next the device runs at once.
Index emitResidentBlocks(Emitter &e, int64_t blockSize = kBlockSize,
                         IndexOperand sharedBytes = 0);

/// A `gpu.launch`. `name` labels the kernel for readers and profilers.
void launch(Emitter &e, StringRef name, Index numBlocks,
            function_ref<void(const Thread &)> body,
            int64_t blockSize = kBlockSize, IndexOperand sharedBytes = 0);

using Prologue = function_ref<void(const Thread &)>;

/// A kernel that runs `body` for each of `[0, count)`, in a grid-stride loop.
void launchEach(Emitter &e, StringRef name, Index count,
                function_ref<void(Index)> body, Prologue prologue = nullptr);

/// Likewise, but all the lanes of a warp run `body` together, so that they can
/// shuffle. Those past the end get the last number, and are not active.
void launchEachInStep(Emitter &e, StringRef name, Index count,
                      function_ref<void(Index, Bool isActive)> body,
                      Prologue prologue = nullptr);

/// Gives the body of a launch its own copy of each constant, which would
/// otherwise become an argument of the kernel.
LogicalResult sinkConstants(gpu::LaunchOp launch);

/// Has LLVM leave the loops of a launch rolled, unless their length is static.
void keepLoopsRolled(gpu::LaunchOp launch);

} // namespace mlir::segops::simt

#endif // SEGOPS_LIB_TARGET_CUDA_LAUNCH_H
