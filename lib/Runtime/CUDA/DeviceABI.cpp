//===- DeviceABI.cpp - What the host's GPU code calls ---------------------===//

#include "DeviceABI.h"

#include "DeviceCall.h"
#include "Runtime/Call/Call.h"

#include <cstdarg>

using namespace mlir::segops;
using namespace mlir::segops::runtime;

/// Returns whether there was no error.
static bool report(Frame &frame, const char *where, DeviceCall::Outcome error) {
  if (error)
    frame.fail({error->where.empty() ? where : error->where, error->text,
                error->kind});
  return !error;
}

/// For memory that did not come: a fault if there is one, or else its size.
static void reportNoMemory(Frame &frame, const char *where, int64_t elementSize,
                           std::span<const int64_t> sizes) {
  if (report(frame, where, frame.call.device->getFault()))
    frame.failToAllocate(where, elementSize, sizes);
}

int64_t runtime::segopsNumMultiprocessors(Context *context) {
  return Frame::get(context).call.device->stream.device.numMultiprocessors;
}

int64_t runtime::segopsMaxSharedBytes(Context *context) {
  return Frame::get(context).call.device->stream.device.maxSharedBytes;
}

int64_t runtime::segopsResidentBlocks(Context *context, const char *where,
                                      const char *kernel, int64_t threads,
                                      int64_t sharedBytes) {
  Frame &frame = Frame::get(context);
  DeviceCall &call = *frame.call.device;
  int64_t count = call.program.countResidentBlocks(
      call.stream, kernel, static_cast<int>(threads), sharedBytes);
  report(frame, where, call.getFault());
  return count;
}

void *runtime::segopsAllocateOnDevice(Context *context, const char *where,
                                      int64_t elementSize, int64_t rank, ...) {
  std::va_list list;
  va_start(list, rank);
  Variadic sizes(list, rank);
  va_end(list);

  Frame &frame = Frame::get(context);
  std::byte *data = frame.allocate(elementSize, sizes, /*onDevice=*/true);
  if (!data)
    reportNoMemory(frame, where, elementSize, sizes);
  return data;
}

void runtime::segopsPublishOnDevice(Context *context, const char *where,
                                    int64_t slot, void *data,
                                    int64_t elementSize, int64_t rank, ...) {
  Frame &frame = Frame::get(context);
  Slot &result = frame.call.slots[slot];
  std::va_list list;
  va_start(list, rank);
  Variadic sizes(list, rank);
  result.sizes.assign(sizes.values.begin(), sizes.values.end());
  va_end(list);
  std::optional<int64_t> bytes = getByteSize(elementSize, result.sizes);
  if (!bytes)
    return frame.failToAllocate(where, elementSize, result.sizes);

  DeviceCall &device = *frame.call.device;
  Buffer source = Buffer::borrow(data, *bytes, /*onDevice=*/true);
  // Frameworks expect of a result what kernels do of an argument.
  if (!result.buffer &&
      reinterpret_cast<uintptr_t>(data) % kDeviceAlignment == 0)
    result.buffer = frame.call.share(result, source);
  if (result.buffer && result.buffer.data() == source.data())
    return;
  // An update made out of place. A copy, unlike a kernel, would not notice that
  // an earlier kernel has failed.
  if (result.buffer && !report(frame, where, device.finish()))
    return;
  // Otherwise an argument, a constant, an earlier result or a misaligned slice.
  if (!result.buffer)
    result.buffer = device.stream.allocate(*bytes);
  if (!result.buffer)
    return reportNoMemory(frame, where, elementSize, result.sizes);
  report(frame, where, device.write(result.buffer, source));
}

void *runtime::segopsToDevice(Context *context, const char *where,
                              const void *host, int64_t size,
                              int64_t isConstant) {
  Frame &frame = Frame::get(context);
  std::byte *copy =
      frame.call.device->upload(Buffer::borrow(host, size), isConstant != 0);
  if (!copy)
    reportNoMemory(frame, where, 1, {&size, 1});
  return copy;
}

void runtime::segopsReadDevice(Context *context, const char *where, void *host,
                               void *device, int64_t size) {
  Frame &frame = Frame::get(context);
  auto *source = static_cast<std::byte *>(device);
  report(frame, where,
         frame.call.device->read(
             {static_cast<std::byte *>(host), static_cast<size_t>(size)},
             source, frame.call.findOwner(source, size, /*onDevice=*/true)));
}

void runtime::segopsWriteDevice(Context *context, const char *where,
                                void *device, const void *host, int64_t size) {
  Frame &frame = Frame::get(context);
  report(
      frame, where,
      frame.call.device->write(Buffer::borrow(device, size, /*onDevice=*/true),
                               Buffer::borrow(host, size)));
}

void runtime::segopsLaunchKernel(Context *context, const char *where,
                                 const char *kernel, int64_t blocks,
                                 int64_t threads, int64_t sharedBytes,
                                 int64_t hasCounters, int64_t count, ...) {
  std::vector<void *> arguments(DeviceCall::kNumOwnArguments + count);
  std::va_list list;
  va_start(list, count);
  for (void *&argument :
       std::span(arguments).subspan(DeviceCall::kNumOwnArguments))
    argument = va_arg(list, void *);
  va_end(list);
  Frame &frame = Frame::get(context);
  report(frame, where,
         frame.call.device->launch(kernel, blocks, threads, sharedBytes,
                                   hasCounters != 0, arguments));
}
