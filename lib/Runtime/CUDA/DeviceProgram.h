//===- DeviceProgram.h - Kernels loaded on a device -------------*- C++ -*-===//

#ifndef SEGOPS_LIB_RUNTIME_CUDA_DEVICEPROGRAM_H
#define SEGOPS_LIB_RUNTIME_CUDA_DEVICEPROGRAM_H

#include "Runtime/Call/Function.h"
#include "Stream.h"

#include <unordered_map>

namespace mlir::segops::runtime {

/// The kernels of one module, for any thread.
class DeviceProgram {
public:
  /// `image` is PTX or a cubin; `checks` has the message of each of its checks.
  static Fault load(std::shared_ptr<Device> device, const std::string &image,
                    std::vector<Message> checks,
                    std::shared_ptr<DeviceProgram> &program);
  DeviceProgram(const DeviceProgram &) = delete;
  DeviceProgram &operator=(const DeviceProgram &) = delete;
  ~DeviceProgram();

  // These go by the address of `name` or `host`, which is in the module's host
  // code. They return null on a fault of `stream`, or if memory runs out.
  cuda::Function getKernel(Stream &stream, const char *name, bool isSharing);
  std::byte *getConstant(Stream &stream, const Buffer &host);
  /// At least 1, even on a fault.
  int64_t countResidentBlocks(Stream &stream, const char *name, int threads,
                              size_t sharedBytes);

  /// The number of a call's first launch.
  uint64_t getFirstLaunch() const;
  /// The error in a status record, whichever of the device's programs made it.
  static Message describeFailure(Device &device, const uint64_t *words);

  const std::shared_ptr<Device> device;
  const std::vector<Message> checks;

private:
  DeviceProgram(std::shared_ptr<Device> device, std::vector<Message> checks)
      : device(std::move(device)), checks(std::move(checks)) {}

  /// The driver's last answer for a kernel.
  struct Occupancy {
    size_t sharedBytes = 0;
    int blocks = 0;
  };

  cuda::Module module = nullptr;
  uint32_t number = 0;
  std::mutex mutex;
  std::unordered_map<const char *, cuda::Function> kernels;
  std::unordered_map<cuda::Function, Occupancy> occupancies;
  std::unordered_map<const std::byte *, Buffer> constants;
};

} // namespace mlir::segops::runtime

#endif // SEGOPS_LIB_RUNTIME_CUDA_DEVICEPROGRAM_H
