//===- Stream.cpp - Queueing work on a GPU --------------------------------===//

#include "Runtime/Device.h"
#include "Runtime/DeviceABI.h"

#include <algorithm>
#include <bit>
#include <utility>

using namespace mlir::segops::runtime;
using cuda::Driver;

static constexpr int64_t kStatusBytes = Status::kNumWords * sizeof(uint64_t);

static cuda::Address getAddress(const std::byte *device) {
  return std::bit_cast<cuda::Address>(device);
}

Stream::Stream(Device &device, cuda::Stream external)
    : device(device), scope(device), fault(scope.fault) {
  {
    std::scoped_lock lock(device.mutex);
    auto idle =
        std::ranges::find(device.lanes, false, &Device::Lane::isBorrowed);
    lane = idle == device.lanes.end() ? &device.lanes.emplace_back() : &*idle;
    lane->isBorrowed = true;
  }
  if (!lane->stream)
    call(&Driver::createStream, &lane->stream, cuda::kNonBlocking);
  handle = external ? external : lane->stream;
  if (!lane->staging)
    call(&Driver::allocatePinned, reinterpret_cast<void **>(&lane->staging),
         kMaxRead + kStatusBytes);
}

Stream::~Stream() {
  // A fault that the owner has seen is not reported twice.
  bool wasSound = !fault;
  if (isBusy)
    wait();
  if (wasSound)
    device.defer(fault);
  std::scoped_lock lock(device.mutex);
  lane->isStatusClear &= !hasLaunched;
  lane->isBorrowed = false;
}

void Stream::fail(Fault newFault) {
  if (!fault)
    fault = std::move(newFault);
}

Buffer Stream::allocate(int64_t size) {
  if (fault || size < 0 || static_cast<size_t>(size) > device.totalMemory)
    return {};
  // An atomic on a short type works on the whole word around it.
  size_t rounded = (std::max<int64_t>(size, 1) + 3) / 4 * 4;
  const auto &entry = device.driver.allocate;
  cuda::Address address = 0;
  cuda::Result result = entry.function(&address, rounded, device.pool, handle);
  if (result != cuda::kOutOfMemory)
    fail(device.driver.describe(entry.symbol, result));
  if (result != cuda::kSuccess)
    return {};
  auto release = [owner = device.shared_from_this(),
                  stream = handle](std::byte *data) {
    Device::Scope scope(*owner);
    owner->defer(scope.fault ? scope.fault
                             : owner->driver.call(&Driver::free,
                                                  getAddress(data), stream));
  };
  // Another stream may use the memory only once this one has caught up.
  isBusy = true;
  return {
      {std::bit_cast<std::byte *>(address), release}, size, /*onDevice=*/true};
}

void Stream::copy(const Buffer &to, const Buffer &from) {
  if (from.size == 0)
    return;
  isBusy = true;
  if (!from.onDevice)
    call(&Driver::copyToDevice, getAddress(to.data()), from.data(), from.size,
         handle);
  else if (!to.onDevice)
    call(&Driver::copyToHost, to.data(), getAddress(from.data()), from.size,
         handle);
  else
    call(&Driver::copyOnDevice, getAddress(to.data()), getAddress(from.data()),
         from.size, handle);
}

Buffer Stream::clone(const Buffer &buffer, bool onDevice) {
  Buffer result =
      onDevice ? allocate(buffer.size) : runtime::allocate(buffer.size);
  if (!result)
    return {};
  copy(result, buffer);
  if (!onDevice)
    wait();
  return fault ? Buffer() : result;
}

const std::byte *Stream::read(const std::byte *data, int64_t size) {
  isBusy = true;
  call(&Driver::copyToHost, lane->staging, getAddress(data), size, handle);
  return lane->staging;
}

void Stream::launch(cuda::Function kernel, unsigned blocks, unsigned threads,
                    unsigned sharedBytes, void **arguments) {
  isBusy = hasLaunched = true;
  call(&Driver::launch, kernel, blocks, 1, 1, threads, 1, 1, sharedBytes,
       handle, arguments, nullptr);
}

cuda::Address Stream::getStatus() {
  if (!lane->status)
    call(&Driver::allocate, &lane->status, kStatusBytes, device.pool, handle);
  if (!lane->isStatusClear) {
    call(&Driver::fill, lane->status, 0xFF, kStatusBytes, handle);
    lane->isStatusClear = !fault;
  }
  return lane->status;
}

const uint64_t *Stream::takeStatus() {
  if (!hasLaunched || fault) {
    wait();
    return nullptr;
  }
  auto *words = reinterpret_cast<uint64_t *>(lane->staging + kMaxRead);
  isBusy = true;
  call(&Driver::copyToHost, words, lane->status, kStatusBytes, handle);
  wait();
  if (fault)
    return nullptr;
  hasLaunched = false;
  lane->isStatusClear = words[Status::kLaunch] == ~uint64_t{0};
  return lane->isStatusClear ? nullptr : words;
}

void Stream::startTimer() {
  for (cuda::Event *event : {&lane->start, &lane->stop})
    if (!*event)
      call(&Driver::createEvent, event, 0);
  call(&Driver::recordEvent, lane->start, handle);
}

float Stream::stopTimer() {
  float milliseconds = 0;
  isBusy = true;
  call(&Driver::recordEvent, lane->stop, handle);
  wait();
  call(&Driver::getElapsedTime, &milliseconds, lane->start, lane->stop);
  return milliseconds;
}

void Stream::wait() {
  if (std::exchange(isBusy, false) && handle && !scope.fault)
    fail(device.driver.call(&Driver::synchronize, handle));
  std::scoped_lock lock(device.mutex);
  fail(std::exchange(device.deferred, {}));
}
