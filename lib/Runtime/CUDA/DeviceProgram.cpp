//===- DeviceProgram.cpp - Kernels loaded on a device ---------------------===//

#include "Runtime/DeviceProgram.h"

#include "Runtime/DeviceABI.h"

#include <array>
#include <bit>

using namespace mlir::segops::runtime;
using cuda::Driver;

Fault DeviceProgram::load(std::shared_ptr<Device> device,
                          const std::string &image, std::vector<Message> checks,
                          std::shared_ptr<DeviceProgram> &program) {
  std::shared_ptr<DeviceProgram> loaded(
      new DeviceProgram(std::move(device), std::move(checks)));
  Device::Scope scope(*loaded->device);
  if (scope.fault)
    return scope.fault;
  std::array<char, 2048> log{};
  std::array<int, 2> options = {cuda::kErrorLog, cuda::kErrorLogSize};
  std::array<void *, 2> values = {log.data(),
                                  std::bit_cast<void *>(log.size() - 1)};
  if (Fault fault = loaded->device->driver.call(
          &Driver::loadModule, &loaded->module, image.c_str(), options.size(),
          options.data(), values.data()))
    return {fault.text + (log[0] ? ": " : "") + log.data()};
  program = loaded;
  return {};
}

DeviceProgram::~DeviceProgram() {
  if (!module)
    return;
  Device::Scope scope(*device);
  device->defer(scope.fault
                    ? scope.fault
                    : device->driver.call(&Driver::unloadModule, module));
}

cuda::Function DeviceProgram::getKernel(Stream &stream, const char *name,
                                        bool isSharing) {
  std::scoped_lock lock(mutex);
  if (auto known = kernels.find(name); known != kernels.end())
    return known->second;
  const Driver &driver = device->driver;
  cuda::Function kernel = nullptr;
  if (!stream.getFault())
    stream.fail(driver.call(&Driver::getFunction, &kernel, module, name));
  // Past 48 KiB, a kernel must ask.
  if (isSharing && !stream.getFault())
    stream.fail(driver.call(&Driver::setFunctionAttribute, kernel,
                            cuda::kMaxDynamicShared, kMaxSharedBytes));
  return stream.getFault() ? nullptr : kernels[name] = kernel;
}

std::byte *DeviceProgram::getConstant(Stream &stream, const Buffer &host) {
  std::scoped_lock lock(mutex);
  // Equal constants may share an address, and an empty one any other's.
  Buffer &known = constants[host.size > 0 ? host.data() : nullptr];
  if (known)
    return known.data();
  Buffer copy = stream.clone(host, /*onDevice=*/true);
  // Other streams will read it.
  stream.wait();
  if (!stream.getFault())
    known = std::move(copy);
  return known.data();
}
