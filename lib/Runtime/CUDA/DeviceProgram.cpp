//===- DeviceProgram.cpp - Kernels loaded on a device ---------------------===//

#include "DeviceProgram.h"

#include "DeviceABI.h"
#include "Runtime/Call/Call.h"

#include <algorithm>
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
  std::scoped_lock lock(loaded->device->mutex);
  loaded->number = loaded->device->numPrograms++;
  loaded->device->programs[loaded->number] = loaded.get();
  program = loaded;
  return {};
}

DeviceProgram::~DeviceProgram() {
  if (!module)
    return;
  {
    std::scoped_lock lock(device->mutex);
    device->programs.erase(number);
  }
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
                            cuda::kMaxDynamicShared, device->maxSharedBytes));
  return stream.getFault() ? nullptr : kernels[name] = kernel;
}

std::byte *DeviceProgram::getConstant(Stream &stream, const Buffer &host) {
  std::scoped_lock lock(mutex);
  // Equal constants may share an address, and an empty one any other's.
  Buffer &known = constants[host.size > 0 ? host.data() : nullptr];
  if (!known)
    known = stream.makeConstant(host);
  return known.data();
}

int64_t DeviceProgram::countResidentBlocks(Stream &stream, const char *name,
                                           int threads, size_t sharedBytes) {
  cuda::Function kernel = getKernel(stream, name, sharedBytes > 0);
  if (!kernel)
    return 1;
  std::scoped_lock lock(mutex);
  Occupancy &known = occupancies[kernel];
  if (known.blocks == 0 || known.sharedBytes != sharedBytes) {
    known = {sharedBytes};
    stream.fail(device->driver.call(&Driver::getOccupancy, &known.blocks,
                                    kernel, threads, sharedBytes));
  }
  return int64_t{std::max(known.blocks, 1)} * device->numMultiprocessors;
}

uint64_t DeviceProgram::getFirstLaunch() const {
  return uint64_t{number} << Status::kLaunchBits;
}

Message DeviceProgram::describeFailure(Device &device, const uint64_t *words) {
  std::vector<int64_t> values;
  for (int64_t value = 0; value < Status::kMaxValues; ++value) {
    uint64_t bits = 0;
    for (int64_t piece = Status::kNumPieces; piece-- > 0;)
      bits = bits << Status::kPieceBits |
             words[Status::getFirstWord(value) + piece] %
                 (1 << Status::kPieceBits);
    values.push_back(static_cast<int64_t>(bits));
  }
  std::scoped_lock lock(device.mutex);
  auto program =
      device.programs.find(words[Status::kLaunch] >> Status::kLaunchBits);
  if (program == device.programs.end() ||
      static_cast<size_t>(values[0]) >= program->second->checks.size())
    return {"", "a kernel has failed a check of a module that is not loaded"};
  const Message &check = program->second->checks[values[0]];
  return {check.where, fill(check.text, std::span(values).subspan(1))};
}
