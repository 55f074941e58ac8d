//===- DeviceABI.h - What GPU code and the runtime agree on -----*- C++ -*-===//
//
// This adds to ABI.h, whose conventions hold here too. Work is queued
// on one stream; only `segopsReadDevice` and the end of the call wait for it.
//
//===----------------------------------------------------------------------===//

#ifndef SEGOPS_LIB_RUNTIME_CUDA_DEVICEABI_H
#define SEGOPS_LIB_RUNTIME_CUDA_DEVICEABI_H

#include "Runtime/Call/ABI.h"

namespace mlir::segops::runtime {

/// The widest access, and the alignment of every buffer that a kernel is given
/// but for an argument whose rows may be spaced.
inline constexpr int64_t kDeviceAlignment = 16;

/// The layout of a call's status record, in 64-bit words that start as all ones
/// and change only by unsigned atomic minima, so that no thread ever waits.
///
/// A failure reports some values: the number of its check, and the message's
/// arguments. Each piece of each has a word, with the failure's rank above it,
/// so all the words end up as those of the failure of lowest rank. It also sets
/// the record's *alarm*, a word of the host's memory, so that a call that has
/// not failed need not copy the record.
struct Status {
  /// The number of the launch that failed, which has that of its program above
  /// `kLaunchBits` bits. Later kernels return at once.
  static constexpr int64_t kLaunch = 0;
  static constexpr int64_t kLaunchBits = 32;
  /// Calls that defer their errors share a record, and each starts by copying
  /// `kLaunch` here. Unless that is all ones, all of its kernels return at
  /// once.
  static constexpr int64_t kEarlierLaunch = 1;
  /// The lowest rank so far, which spares most failures their report.
  static constexpr int64_t kRank = 2;

  static constexpr int64_t kPieceBits = 16;
  static constexpr int64_t kNumPieces = 64 / kPieceBits;
  static constexpr int64_t kMaxValues = 17;
  static constexpr int64_t kNumWords = 4 + kMaxValues * kNumPieces;
  static constexpr int64_t kBytes = kNumWords * sizeof(uint64_t);

  static constexpr int64_t getFirstWord(int64_t value) {
    return 4 + value * kNumPieces;
  }
};

/// The 32-bit counters of `segops_internal.arrive`, which no two calls that may
/// run together share. They are all ones between launches, unless one has
/// failed.
inline constexpr int64_t kNumCounters = 8192;
inline constexpr int64_t kCounterBytes = kNumCounters * sizeof(uint32_t);

// All but the first two can fail.
extern "C" {
int64_t segopsNumMultiprocessors(Context *);
/// The most shared memory that a block may have.
int64_t segopsMaxSharedBytes(Context *);
/// How many blocks of a kernel the device runs at once; at least 1.
int64_t segopsResidentBlocks(Context *, const char *where, const char *kernel,
                             int64_t threads, int64_t sharedBytes);
/// As `segopsAllocate`, and likewise freed by `segopsRelease`.
void *segopsAllocateOnDevice(Context *, const char *where, int64_t elementSize,
                             int64_t rank, ...);
/// As `segopsPublish`, for an array that is dense.
void segopsPublishOnDevice(Context *, const char *where, int64_t slot,
                           void *data, int64_t elementSize, int64_t rank, ...);
/// A copy that lasts for the call, or for all calls if `isConstant`.
void *segopsToDevice(Context *, const char *where, const void *host,
                     int64_t size, int64_t isConstant);
void segopsReadDevice(Context *, const char *where, void *host, void *device,
                      int64_t size);
void segopsWriteDevice(Context *, const char *where, void *device,
                       const void *host, int64_t size);
/// Pointers to `count` arguments follow.
void segopsLaunchKernel(Context *, const char *where, const char *kernel,
                        int64_t blocks, int64_t threads, int64_t sharedBytes,
                        int64_t hasCounters, int64_t count, ...);
}

} // namespace mlir::segops::runtime

#endif // SEGOPS_LIB_RUNTIME_CUDA_DEVICEABI_H
