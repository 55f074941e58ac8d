//===- DeviceCall.h - The device's side of one call -------------*- C++ -*-===//

#ifndef SEGOPS_LIB_RUNTIME_CUDA_DEVICECALL_H
#define SEGOPS_LIB_RUNTIME_CUDA_DEVICECALL_H

#include "DeviceProgram.h"

namespace mlir::segops::runtime {

/// Each step that can fail returns its error, which has no `where` unless it is
/// that of a kernel's check.
class DeviceCall {
public:
  using Outcome = std::optional<Message>;

  DeviceCall(DeviceProgram &program, Stream &stream)
      : program(program), stream(stream) {}

  static constexpr size_t kNumOwnArguments = 4;
  /// `arguments` has so many free places before the kernel's own.
  Outcome launch(const char *kernel, int64_t blocks, int64_t threads,
                 int64_t sharedBytes, bool hasCounters,
                 std::span<void *> arguments);
  /// Null on a fault, or if memory runs out.
  std::byte *upload(const Buffer &host, bool isConstant);
  /// Reads bytes of the device. `owner` is the buffer that they lie in, if
  /// known.
  Outcome read(std::span<std::byte> host, std::byte *device,
               const Buffer &owner);
  Outcome write(const Buffer &to, const Buffer &from);
  /// Waits, and gives the first error on the device.
  Outcome finish();
  /// Likewise, unless the stream may leave its work running.
  Outcome settle();
  Outcome getFault() const;

  DeviceProgram &program;
  Stream &stream;

private:
  uint64_t numLaunches = 0;
  std::vector<Buffer> uploads;
  /// The neighbours of the last read, which save a wait each, until the device
  /// writes anything.
  std::span<std::byte> window;
  const std::byte *windowCopy = nullptr;
};

} // namespace mlir::segops::runtime

#endif // SEGOPS_LIB_RUNTIME_CUDA_DEVICECALL_H
