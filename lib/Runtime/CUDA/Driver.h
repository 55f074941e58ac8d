//===- Driver.h - The part of the CUDA driver API in use --------*- C++ -*-===//
//
// Declared here so that segops builds without the toolkit; a test
// compares every declaration with `cuda.h`.
//
//===----------------------------------------------------------------------===//

#ifndef SEGOPS_LIB_RUNTIME_CUDA_DRIVER_H
#define SEGOPS_LIB_RUNTIME_CUDA_DRIVER_H

#include <cstddef>
#include <cstdint>
#include <string>

namespace mlir::segops::runtime {

/// What went wrong, if `text` is not empty.
struct [[nodiscard]] Fault {
  std::string text;

  explicit operator bool() const { return !text.empty(); }
};

namespace cuda {

using Result = int;
using Address = unsigned long long;
using Context = struct ContextObject *;
using Event = struct EventObject *;
using Function = struct FunctionObject *;
using Module = struct ModuleObject *;
using Pool = struct PoolObject *;
using Stream = struct StreamObject *;

/// Each is our name, the driver's, and the value.
#define SEGOPS_CUDA_CONSTANTS(X)                                               \
  X(kSuccess, CUDA_SUCCESS, 0)                                                 \
  X(kInvalidValue, CUDA_ERROR_INVALID_VALUE, 1)                                \
  X(kOutOfMemory, CUDA_ERROR_OUT_OF_MEMORY, 2)                                 \
  X(kNoDevice, CUDA_ERROR_NO_DEVICE, 100)                                      \
  X(kInvalidImage, CUDA_ERROR_INVALID_IMAGE, 200)                              \
  X(kInvalidContext, CUDA_ERROR_INVALID_CONTEXT, 201)                          \
  X(kNotFound, CUDA_ERROR_NOT_FOUND, 500)                                      \
  X(kLaunchFailed, CUDA_ERROR_LAUNCH_FAILED, 719)                              \
  X(kCaptureUnsupported, CUDA_ERROR_STREAM_CAPTURE_UNSUPPORTED, 900)           \
  X(kNumMultiprocessors, CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT, 16)         \
  X(kMajorVersion, CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR, 75)           \
  X(kMinorVersion, CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR, 76)           \
  X(kMaxSharedBytes, CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_BLOCK_OPTIN,    \
    97)                                                                        \
  X(kHasPools, CU_DEVICE_ATTRIBUTE_MEMORY_POOLS_SUPPORTED, 115)                \
  X(kMaxDynamicShared, CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES, 8)     \
  X(kErrorLog, CU_JIT_ERROR_LOG_BUFFER, 5)                                     \
  X(kErrorLogSize, CU_JIT_ERROR_LOG_BUFFER_SIZE_BYTES, 6)                      \
  X(kNonBlocking, CU_STREAM_NON_BLOCKING, 1)                                   \
  X(kPinned, CU_MEM_ALLOCATION_TYPE_PINNED, 1)                                 \
  X(kOnDevice, CU_MEM_LOCATION_TYPE_DEVICE, 1)                                 \
  X(kReleaseThreshold, CU_MEMPOOL_ATTR_RELEASE_THRESHOLD, 4)

#define SEGOPS_DEFINE(name, theirs, value) inline constexpr int name = value;
SEGOPS_CUDA_CONSTANTS(SEGOPS_DEFINE)
#undef SEGOPS_DEFINE

struct PoolProperties {
  int allocationType = kPinned;
  int handleTypes = 0;
  int locationType = kOnDevice;
  int device = 0;
  void *unused[9] = {};
};

/// Each is our name, the driver's symbol, and the parameters.
#define SEGOPS_CUDA_FUNCTIONS(X)                                               \
  X(init, cuInit, unsigned)                                                    \
  X(getVersion, cuDriverGetVersion, int *)                                     \
  X(getErrorString, cuGetErrorString, Result, const char **)                   \
  X(countDevices, cuDeviceGetCount, int *)                                     \
  X(getDevice, cuDeviceGet, int *, int)                                        \
  X(getName, cuDeviceGetName, char *, int, int)                                \
  X(getAttribute, cuDeviceGetAttribute, int *, int, int)                       \
  X(getTotalMemory, cuDeviceTotalMem_v2, size_t *, int)                        \
  X(retainContext, cuDevicePrimaryCtxRetain, Context *, int)                   \
  X(releaseContext, cuDevicePrimaryCtxRelease_v2, int)                         \
  X(pushContext, cuCtxPushCurrent_v2, Context)                                 \
  X(popContext, cuCtxPopCurrent_v2, Context *)                                 \
  X(synchronizeContext, cuCtxSynchronize)                                      \
  X(createStream, cuStreamCreate, Stream *, unsigned)                          \
  X(destroyStream, cuStreamDestroy_v2, Stream)                                 \
  X(synchronize, cuStreamSynchronize, Stream)                                  \
  X(isCapturing, cuStreamIsCapturing, Stream, int *)                           \
  X(createEvent, cuEventCreate, Event *, unsigned)                             \
  X(destroyEvent, cuEventDestroy_v2, Event)                                    \
  X(recordEvent, cuEventRecord, Event, Stream)                                 \
  X(getElapsedTime, cuEventElapsedTime, float *, Event, Event)                 \
  X(createPool, cuMemPoolCreate, Pool *, const PoolProperties *)               \
  X(destroyPool, cuMemPoolDestroy, Pool)                                       \
  X(setPoolAttribute, cuMemPoolSetAttribute, Pool, int, void *)                \
  X(trimPool, cuMemPoolTrimTo, Pool, size_t)                                   \
  X(allocate, cuMemAllocFromPoolAsync, Address *, size_t, Pool, Stream)        \
  X(free, cuMemFreeAsync, Address, Stream)                                     \
  X(allocatePinned, cuMemAllocHost_v2, void **, size_t)                        \
  X(freePinned, cuMemFreeHost, void *)                                         \
  X(fill, cuMemsetD8Async, Address, unsigned char, size_t, Stream)             \
  X(copyToDevice, cuMemcpyHtoDAsync_v2, Address, const void *, size_t, Stream) \
  X(copyToHost, cuMemcpyDtoHAsync_v2, void *, Address, size_t, Stream)         \
  X(copyOnDevice, cuMemcpyDtoDAsync_v2, Address, Address, size_t, Stream)      \
  X(loadModule, cuModuleLoadDataEx, Module *, const void *, unsigned, int *,   \
    void **)                                                                   \
  X(unloadModule, cuModuleUnload, Module)                                      \
  X(getFunction, cuModuleGetFunction, Function *, Module, const char *)        \
  X(setFunctionAttribute, cuFuncSetAttribute, Function, int, int)              \
  X(getOccupancy, cuOccupancyMaxActiveBlocksPerMultiprocessor, int *,          \
    Function, int, size_t)                                                     \
  X(launch, cuLaunchKernel, Function, unsigned, unsigned, unsigned, unsigned,  \
    unsigned, unsigned, unsigned, Stream, void **, void **)

/// A function of the driver, which knows its name.
template <typename... Parameters>
struct Entry {
  const char *symbol;
  Result (*function)(Parameters...) = nullptr;
};

struct Driver {
#define SEGOPS_DEFINE(name, symbol, ...) Entry<__VA_ARGS__> name = {#symbol};
  SEGOPS_CUDA_FUNCTIONS(SEGOPS_DEFINE)
#undef SEGOPS_DEFINE

  /// Fills in the functions from a shared library, which stays loaded.
  Fault load(const char *library = "libcuda.so.1");

  /// Calls a function, and describes its result unless that is success.
  template <typename... Parameters>
  Fault call(Entry<Parameters...> Driver::*entry,
             std::type_identity_t<Parameters>... arguments) const {
    return describe((this->*entry).symbol,
                    (this->*entry).function(arguments...));
  }
  Fault describe(const char *symbol, Result result) const;
};

} // namespace cuda
} // namespace mlir::segops::runtime

#endif // SEGOPS_LIB_RUNTIME_CUDA_DRIVER_H
