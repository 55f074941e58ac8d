//===- Stream.cpp - Queueing work on a GPU --------------------------------===//

#include "Stream.h"
#include "DeviceABI.h"

#include <algorithm>
#include <bit>
#include <span>
#include <utility>

using namespace mlir::segops::runtime;
using cuda::Driver;

/// On any further stream, calls wait as if they did not defer their errors.
static constexpr size_t kMaxRecords = 256;

static constexpr size_t kLaneBytes = Status::kBytes + kCounterBytes;
static constexpr size_t kAlarmOffset = Stream::kMaxRead + Status::kBytes;

static cuda::Address getAddress(const std::byte *device) {
  return std::bit_cast<cuda::Address>(device);
}

Stream::Stream(Device &device, StreamOptions options)
    : device(device), scope(device),
      callersAllocator(std::move(options.allocate)), fault(scope.fault) {
  {
    std::scoped_lock lock(device.mutex);
    auto idle =
        std::ranges::find(device.lanes, false, &Device::Lane::isBorrowed);
    lane = idle == device.lanes.end() ? &device.lanes.emplace_back() : &*idle;
    lane->isBorrowed = true;
  }
  if (!lane->stream && !options.external)
    call(&Driver::createStream, &lane->stream, cuda::kNonBlocking);
  handle = options.external ? options.external : lane->stream;
  if (!options.external)
    return;
  int captureStatus = 0;
  call(&Driver::isCapturing, handle, &captureStatus);
  isCapturing = captureStatus != 0;
  if (options.defersErrors)
    findRecord();
  if (record.words == 0)
    refuseCapture("does not defer its errors");
}

void Stream::refuseCapture(const char *does) {
  if (isCapturing)
    fail({std::string("a CUDA graph cannot capture a call that ") + does});
}

void Stream::findRecord() {
  recordInUse = std::shared_lock(device.recordsInUse);
  std::unique_lock lock(device.mutex);
  if (device.records == 0) {
    lock.unlock();
    refuseCapture("has not been made once before, with its errors deferred");
    cuda::Address fresh = 0;
    if (!fault)
      fault = device.createPool();
    lock.lock();
    if (device.records == 0) {
      if (!device.alarms)
        call(&Driver::allocatePinned, reinterpret_cast<void **>(&device.alarms),
             kMaxRecords * sizeof(uint64_t));
      if (!fault)
        std::fill_n(device.alarms, kMaxRecords, 0);
      call(&Driver::allocate, &fresh, kMaxRecords * Status::kBytes, device.pool,
           handle);
      call(&Driver::fill, fresh, 0xFF, kMaxRecords * Status::kBytes, handle);
      call(&Driver::synchronize, handle);
      if (fault && fresh != 0)
        std::ignore = device.driver.call(&Driver::free, fresh, handle);
      device.records = fault ? 0 : fresh;
    }
  }
  std::vector<cuda::Stream> &owners = device.recordOwners;
  size_t number = std::ranges::find(owners, handle) - owners.begin();
  if (fault || number == kMaxRecords)
    return;
  if (number == owners.size())
    owners.push_back(handle);
  record = {device.records + number * Status::kBytes, device.alarms + number};
}

Stream::~Stream() {
  // A fault that the owner has seen is not reported twice.
  bool wasSound = !fault;
  if (isBusy && !mayLeaveRunning())
    wait();
  if (wasSound)
    device.defer(fault);
  std::scoped_lock lock(device.mutex);
  lane->isStatusClear &= !hasLaunched || record.words != 0;
  lane->isBorrowed = false;
}

void Stream::fail(Fault newFault) {
  if (!fault)
    fault = std::move(newFault);
}

/// An atomic on a short type works on the whole word around it.
static int64_t roundToWords(int64_t size) {
  return (std::max<int64_t>(size, 1) + 3) / 4 * 4;
}

Buffer Stream::allocate(int64_t size) {
  if (fault || size < 0 || static_cast<size_t>(size) > device.totalMemory)
    return {};
  ++numAllocations;
  if (!callersAllocator)
    return allocateInPool(size, handle);
  Buffer block = callersAllocator(roundToWords(size));
  if (getAddress(block.data()) % kDeviceAlignment != 0)
    fail({"the device's allocator has given a block that is not aligned to 16 "
          "bytes"});
  return block && !fault ? Buffer{block.pointer, size, /*onDevice=*/true}
                         : Buffer();
}

Buffer Stream::makeConstant(const Buffer &host) {
  refuseCapture("has not been made once before");
  Buffer constant = allocateInPool(host.size, /*freeing=*/nullptr);
  if (constant)
    copy(constant, host);
  wait();
  return fault ? Buffer() : constant;
}

Buffer Stream::allocateInPool(int64_t size, cuda::Stream freeing) {
  refuseCapture("is not given an allocator of device memory");
  if (!fault)
    fault = device.createPool();
  if (fault)
    return {};
  const auto &entry = device.driver.allocate;
  cuda::Address address = 0;
  cuda::Result result =
      entry.function(&address, roundToWords(size), device.pool, handle);
  if (result != cuda::kOutOfMemory)
    fail(device.driver.describe(entry.symbol, result));
  if (result != cuda::kSuccess)
    return {};
  auto release = [owner = device.shared_from_this(),
                  stream = freeing](std::byte *data) {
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
  ++numCopies;
  if (!from.onDevice || !to.onDevice) {
    refuseCapture("copies an array to or from the host");
    requireWait();
  }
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

std::byte *Stream::getStaging() {
  if (!lane->staging)
    call(&Driver::allocatePinned, reinterpret_cast<void **>(&lane->staging),
         kAlarmOffset + sizeof(uint64_t));
  return lane->staging;
}

const std::byte *Stream::read(const std::byte *data, int64_t size) {
  refuseCapture("needs a value from the device, such as the size of a result");
  std::byte *staging = getStaging();
  isBusy = true;
  ++numCopies;
  call(&Driver::copyToHost, staging, getAddress(data), size, handle);
  return staging;
}

void Stream::launch(cuda::Function kernel, unsigned blocks, unsigned threads,
                    unsigned sharedBytes, void **arguments) {
  isBusy = hasLaunched = true;
  ++numLaunches;
  call(&Driver::launch, kernel, blocks, 1, 1, threads, 1, 1, sharedBytes,
       handle, arguments, nullptr);
}

Stream::Record Stream::getStatus() {
  if (record.words != 0) {
    if (numLaunches == 0)
      call(&Driver::copyOnDevice,
           record.words + Status::kEarlierLaunch * sizeof(uint64_t),
           record.words + Status::kLaunch * sizeof(uint64_t), sizeof(uint64_t),
           handle);
    return launched = record;
  }
  if (!lane->status && !fault) {
    fault = device.createPool();
    call(&Driver::allocate, &lane->status, kLaneBytes, device.pool, handle);
  }
  std::byte *staging = getStaging();
  if (fault)
    return {};
  launched = {lane->status,
              reinterpret_cast<uint64_t *>(staging + kAlarmOffset)};
  // No kernel that has this record is running: each call waits for its own.
  if (!lane->isStatusClear) {
    *launched.alarm = 0;
    call(&Driver::fill, lane->status, 0xFF, kLaneBytes, handle);
    lane->isStatusClear = !fault;
  }
  return launched;
}

cuda::Address Stream::getCounters() {
  if (record.words == 0)
    return lane->status + Status::kBytes;
  // Graphs that share the record may be replayed side by side.
  if (!ownCounters) {
    ownCounters = allocate(kCounterBytes);
    if (ownCounters)
      call(&Driver::fill, getAddress(ownCounters.data()), 0xFF, kCounterBytes,
           handle);
  }
  return getAddress(ownCounters.data());
}

const uint64_t *Stream::fetch(cuda::Address words) {
  std::byte *staging = getStaging();
  if (fault)
    return nullptr;
  isBusy = true;
  ++numCopies;
  call(&Driver::copyToHost, staging + kMaxRead, words, Status::kBytes, handle);
  wait();
  return fault ? nullptr : reinterpret_cast<uint64_t *>(staging + kMaxRead);
}

const uint64_t *Stream::takeStatus() {
  wait();
  if (fault || !std::exchange(hasLaunched, false) || *launched.alarm == 0)
    return nullptr;
  // Only a check may clear a shared record: another call may be half queued.
  if (record.words == 0)
    lane->isStatusClear = false;
  return fetch(launched.words);
}

std::vector<uint64_t> Stream::takeDeferredStatus() {
  std::scoped_lock alone(device.recordsInUse);
  std::span alarms(device.alarms, device.recordOwners.size());
  if (alarms.empty())
    return {};
  call(&Driver::synchronizeContext);
  wait();
  auto first = std::ranges::find_if(alarms, std::identity());
  const uint64_t *words =
      first == alarms.end()
          ? nullptr
          : fetch(device.records + (first - alarms.begin()) * Status::kBytes);
  if (!words)
    return {};
  isBusy = true;
  call(&Driver::fill, device.records, 0xFF, alarms.size() * Status::kBytes,
       handle);
  wait();
  if (!fault)
    std::ranges::fill(alarms, 0);
  return {words, words + Status::kNumWords};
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
  if (isBusy)
    refuseCapture("must wait for the device");
  if (std::exchange(isBusy, false) && handle && !scope.fault && !isCapturing) {
    ++numWaits;
    fail(device.driver.call(&Driver::synchronize, handle));
  }
  std::scoped_lock lock(device.mutex);
  fail(std::exchange(device.deferred, {}));
}
