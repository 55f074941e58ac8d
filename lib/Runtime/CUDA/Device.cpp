//===- Device.cpp - Opening and closing a GPU -----------------------------===//

#include "Device.h"

#include <array>
#include <map>

using namespace mlir::segops::runtime;
using cuda::Driver;

/// CUDA 12.1, whose PTX the kernels are written in.
static constexpr int kLeastDriverVersion = 12010;
static constexpr int kLeastComputeCapability = 75;

Fault Device::identify() {
  int count = 0, version = 0;
  cuda::Result started = driver.init.function(0);
  if (started != cuda::kNoDevice) {
    if (Fault fault = driver.describe(driver.init.symbol, started))
      return fault;
    if (Fault fault = driver.call(&Driver::countDevices, &count))
      return fault;
  }
  if (count == 0)
    return {"the CUDA driver finds no device"};
  if (ordinal < 0 || ordinal >= count)
    return {"there is no CUDA device " + std::to_string(ordinal) + ", of " +
            std::to_string(count)};

  Fault fault;
  auto ask = [&](auto entry, auto... arguments) {
    if (!fault)
      fault = driver.call(entry, arguments...);
  };
  std::array<char, 256> text{};
  int major = 0, minor = 0, hasPools = 0;
  ask(&Driver::getVersion, &version);
  ask(&Driver::getDevice, &handle, ordinal);
  ask(&Driver::getName, text.data(), static_cast<int>(text.size() - 1), handle);
  ask(&Driver::getAttribute, &major, cuda::kMajorVersion, handle);
  ask(&Driver::getAttribute, &minor, cuda::kMinorVersion, handle);
  ask(&Driver::getAttribute, &hasPools, cuda::kHasPools, handle);
  ask(&Driver::getAttribute, &numMultiprocessors, cuda::kNumMultiprocessors,
      handle);
  ask(&Driver::getAttribute, &maxSharedBytes, cuda::kMaxSharedBytes, handle);
  ask(&Driver::getTotalMemory, &totalMemory, handle);
  if (fault)
    return fault;

  name = text.data();
  computeCapability = 10 * major + minor;
  if (computeCapability < kLeastComputeCapability)
    return {name + " is sm_" + std::to_string(computeCapability) +
            ", but segops needs sm_75 or later"};
  if (version < kLeastDriverVersion)
    return {"the driver is for CUDA " + std::to_string(version / 1000) + "." +
            std::to_string(version % 1000 / 10) +
            ", but segops needs 12.1 or later"};
  if (!hasPools)
    return {name + " has no memory pools, which segops needs"};
  return {};
}

Fault Device::enter() {
  std::unique_lock lock(mutex);
  if (!context)
    if (Fault fault = driver.call(&Driver::retainContext, &context, handle))
      return fault;
  lock.unlock();
  return driver.call(&Driver::pushContext, context);
}

/// Needs the context to be current.
Fault Device::createPool() {
  std::scoped_lock lock(mutex);
  if (pool)
    return {};
  cuda::PoolProperties properties;
  properties.device = handle;
  if (Fault fault = driver.call(&Driver::createPool, &pool, &properties))
    return fault;
  // Mapping fresh memory costs far more than a kernel; the rest of the device
  // is left to other libraries.
  uint64_t kept = totalMemory / 4;
  return driver.call(&Driver::setPoolAttribute, pool, cuda::kReleaseThreshold,
                     &kept);
}

Fault Device::open(const Driver &driver, int ordinal,
                   std::shared_ptr<Device> &device) {
  std::shared_ptr<Device> opened(new Device(driver, ordinal));
  if (Fault fault = opened->identify())
    return fault;
  device = std::move(opened);
  return {};
}

static auto &getSharedDevices() {
  struct Shared {
    std::mutex mutex;
    /// By their driver and their number.
    std::map<std::pair<void *, int>, std::weak_ptr<Device>> known;
  };
  static auto *shared = new Shared();
  return *shared;
}

void Device::trimPools() {
  auto &[mutex, known] = getSharedDevices();
  std::scoped_lock lock(mutex);
  for (auto &[key, each] : known) {
    std::shared_ptr<Device> device = each.lock();
    if (!device)
      continue;
    if (std::scoped_lock own(device->mutex); !device->pool)
      continue;
    // The pool keeps a block until it has seen the work on it end.
    Scope scope(*device);
    device->defer(scope.fault
                      ? scope.fault
                      : device->driver.call(&Driver::synchronizeContext));
    device->defer(device->driver.call(&Driver::trimPool, device->pool, 0));
  }
}

Fault Device::share(const Driver *driver, int ordinal,
                    std::shared_ptr<Device> &device) {
  Driver system;
  if (!driver)
    if (Fault fault = system.load())
      return fault;
  const Driver &chosen = driver ? *driver : system;
  auto &[mutex, known] = getSharedDevices();
  std::scoped_lock lock(mutex);
  std::weak_ptr<Device> &entry =
      known[{reinterpret_cast<void *>(chosen.init.function), ordinal}];
  device = entry.lock();
  Fault fault = device ? Fault() : open(chosen, ordinal, device);
  entry = device;
  return fault;
}

/// No one is left to hear of a fault here, so each step is simply tried.
Device::~Device() {
  if (!context)
    return;
  {
    Scope scope(*this);
    auto destroy = [&](auto entry, auto object, auto... more) {
      if (object && !scope.fault)
        defer(driver.call(entry, object, more...));
    };
    destroy(&Driver::free, records, nullptr);
    for (Lane &lane : lanes)
      destroy(&Driver::free, lane.status, nullptr);
    if (!scope.fault)
      defer(driver.call(&Driver::synchronizeContext));
    for (Lane &lane : lanes) {
      destroy(&Driver::freePinned, lane.staging);
      destroy(&Driver::destroyEvent, lane.start);
      destroy(&Driver::destroyEvent, lane.stop);
      destroy(&Driver::destroyStream, lane.stream);
    }
    destroy(&Driver::freePinned, alarms);
    destroy(&Driver::destroyPool, pool);
  }
  defer(driver.call(&Driver::releaseContext, handle));
}

void Device::defer(Fault fault) {
  if (!fault)
    return;
  std::scoped_lock lock(mutex);
  if (!deferred)
    deferred = std::move(fault);
}

Device::Scope::Scope(Device &device) : fault(device.enter()), device(device) {}

Device::Scope::~Scope() {
  cuda::Context popped = nullptr;
  if (!fault)
    device.defer(device.driver.call(&Driver::popContext, &popped));
}
