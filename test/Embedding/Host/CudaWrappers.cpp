//===- CudaWrappers.cpp - MLIR's CUDA wrappers, over the emulator ---------===//
//
// These have the names and the signatures of those in MLIR's
// libmlir_cuda_runtime, and make the same calls of the driver. Where those
// print a fault and go on, these keep it for the test.
//
//===----------------------------------------------------------------------===//

#include "Emulator/Emulator.h"

#include <bit>
#include <set>
#include <utility>

using namespace mlir::segops;
using namespace mlir::segops::runtime::cuda;

static std::string fault;
static std::set<const void *> blocks;
static int64_t untilFailure = -1, numBytesCopied = 0;

template <typename Member, typename... Arguments>
static void call(Member entry, Arguments... arguments) {
  const Driver &driver = emulator::getDriver();
  Context context = nullptr;
  driver.pushContext.function(context);
  if (runtime::Fault found = driver.call(entry, arguments...); fault.empty())
    fault = found.text;
  driver.popContext.function(&context);
}

static Address getAddress(const void *data) {
  return std::bit_cast<Address>(data);
}

/// The emulator's addresses are beyond those of a process.
static bool isOnDevice(const void *data) { return getAddress(data) >> 62 != 0; }

#pragma GCC visibility push(default)
extern "C" {
Module mgpuModuleLoad(const char *bitcode, size_t size) {
  Module module = nullptr;
  std::string image = emulator::makeImage({bitcode, size});
  call(&Driver::loadModule, &module, image.c_str(), 0, nullptr, nullptr);
  return module;
}

void mgpuModuleUnload(Module) {}

Function mgpuModuleGetFunction(Module module, const char *name) {
  Function function = nullptr;
  call(&Driver::getFunction, &function, module, name);
  return function;
}

void mgpuLaunchKernel(Function function, intptr_t blocksX, intptr_t blocksY,
                      intptr_t blocksZ, intptr_t threadsX, intptr_t threadsY,
                      intptr_t threadsZ, int32_t sharedBytes, Stream stream,
                      void **arguments, void **extra, size_t) {
  if (function)
    call(&Driver::launch, function, blocksX, blocksY, blocksZ, threadsX,
         threadsY, threadsZ, sharedBytes, stream, arguments, extra);
}

Stream mgpuStreamCreate() {
  Stream stream = nullptr;
  call(&Driver::createStream, &stream, kNonBlocking);
  return stream;
}

void mgpuStreamSynchronize(Stream stream) {
  call(&Driver::synchronize, stream);
}

void mgpuStreamDestroy(Stream stream) { call(&Driver::destroyStream, stream); }

void *mgpuMemAlloc(uint64_t size, Stream, bool) {
  Address address = 0;
  // The driver rounds a size up, and an atomic on a short type relies on that.
  if (size > 0 && untilFailure-- != 0) {
    std::string before = fault;
    call(&Driver::allocate, &address, (size + 3) / 4 * 4, nullptr, nullptr);
    fault = before;
  }
  if (address != 0)
    blocks.insert(std::bit_cast<void *>(address));
  return std::bit_cast<void *>(address);
}

/// Like `cuMemFree`, it waits for the device.
void mgpuMemFree(void *data, Stream) {
  if (!data)
    return;
  blocks.erase(data);
  call(&Driver::synchronizeContext);
  call(&Driver::free, getAddress(data), nullptr);
  call(&Driver::synchronizeContext);
}

void mgpuMemcpy(void *to, void *from, size_t size, Stream stream) {
  if (size == 0)
    return;
  numBytesCopied += static_cast<int64_t>(size);
  if (isOnDevice(to))
    call(&Driver::copyToDevice, getAddress(to), from, size, stream);
  else
    call(&Driver::copyToHost, to, getAddress(from), size, stream);
}

void mgpuMemset32(void *to, unsigned value, size_t count, Stream stream) {
  if (value != (value & 0xFF) * 0x01010101U)
    fault = "only a word of equal bytes can be set";
  call(&Driver::fill, getAddress(to), value, count * 4, stream);
}

// These are the test's own.

const char *wrappersGetFault() { return fault.c_str(); }
int64_t wrappersCountLiveBlocks() { return std::ssize(blocks); }
int64_t wrappersTakeBytesCopied() { return std::exchange(numBytesCopied, 0); }
/// Makes one later allocation fail: 0 is the next, and -1 none.
void wrappersFailAllocation(int64_t number) { untilFailure = number; }
}
#pragma GCC visibility pop
