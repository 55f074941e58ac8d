//===- DeviceProgram.h - Kernels loaded on a device -------------*- C++ -*-===//

#ifndef SEGOPS_LIB_RUNTIME_DEVICEPROGRAM_H
#define SEGOPS_LIB_RUNTIME_DEVICEPROGRAM_H

#include "Runtime/Device.h"
#include "Runtime/Function.h"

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

  const std::shared_ptr<Device> device;
  const std::vector<Message> checks;

private:
  DeviceProgram(std::shared_ptr<Device> device, std::vector<Message> checks)
      : device(std::move(device)), checks(std::move(checks)) {}

  cuda::Module module = nullptr;
  std::mutex mutex;
  std::unordered_map<const char *, cuda::Function> kernels;
  std::unordered_map<const std::byte *, Buffer> constants;
};

} // namespace mlir::segops::runtime

#endif // SEGOPS_LIB_RUNTIME_DEVICEPROGRAM_H
