//===- Stream.cpp - Queueing work on a GPU --------------------------------===//

#include "Stream.h"
#include "DeviceABI.h"

#include <algorithm>
#include <bit>
#include <utility>

using namespace mlir::segops::runtime;
using cuda::Driver;

/// On any further stream, calls wait as if they did not defer their errors.
static constexpr size_t kMaxRecords = 256;

static constexpr uint64_t kNoLaunch = ~uint64_t{0};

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
  if (record == 0)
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
  record = device.records + number * Status::kBytes;
}

Stream::~Stream() {
  // A fault that the owner has seen is not reported twice.
  bool wasSound = !fault;
  if (isBusy && !mayLeaveRunning())
    wait();
  if (wasSound)
    device.defer(fault);
  std::scoped_lock lock(device.mutex);
  lane->isStatusClear &= !hasLaunched || record != 0;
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
  refuseCapture("needs a value from the device, such as the size of a result");
  if (!lane->staging)
    call(&Driver::allocatePinned, reinterpret_cast<void **>(&lane->staging),
         kMaxRead + Status::kBytes);
  return lane->staging;
}

const std::byte *Stream::read(const std::byte *data, int64_t size) {
  std::byte *staging = getStaging();
  isBusy = true;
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

cuda::Address Stream::getStatus() {
  if (record != 0) {
    if (numLaunches == 0)
      call(&Driver::copyOnDevice,
           record + Status::kEarlierLaunch * sizeof(uint64_t),
           record + Status::kLaunch * sizeof(uint64_t), sizeof(uint64_t),
           handle);
    return record;
  }
  if (!lane->status && !fault) {
    fault = device.createPool();
    call(&Driver::allocate, &lane->status, Status::kBytes, device.pool, handle);
  }
  if (!lane->isStatusClear) {
    call(&Driver::fill, lane->status, 0xFF, Status::kBytes, handle);
    lane->isStatusClear = !fault;
  }
  return lane->status;
}

const uint64_t *Stream::takeStatus() {
  std::byte *staging = hasLaunched ? getStaging() : nullptr;
  if (!staging || fault) {
    wait();
    return nullptr;
  }
  auto *words = reinterpret_cast<uint64_t *>(staging + kMaxRead);
  isBusy = true;
  call(&Driver::copyToHost, words, record != 0 ? record : lane->status,
       Status::kBytes, handle);
  wait();
  if (fault)
    return nullptr;
  hasLaunched = false;
  bool isClear = words[Status::kLaunch] == kNoLaunch;
  // Only a check may clear a shared record: another call may be half queued.
  if (record == 0)
    lane->isStatusClear = isClear;
  return isClear ? nullptr : words;
}

std::vector<uint64_t> Stream::takeDeferredStatus() {
  std::scoped_lock alone(device.recordsInUse);
  std::vector<uint64_t> all(device.recordOwners.size() * Status::kNumWords);
  if (all.empty())
    return {};
  call(&Driver::synchronizeContext);
  Buffer host = Buffer::borrow(all.data(), std::ssize(device.recordOwners) *
                                               Status::kBytes);
  copy(host, Buffer::borrow(std::bit_cast<void *>(device.records), host.size,
                            /*onDevice=*/true));
  wait();
  for (auto words = all.begin(); words != all.end() && !fault;
       words += Status::kNumWords) {
    if (words[Status::kLaunch] == kNoLaunch)
      continue;
    isBusy = true;
    call(&Driver::fill, device.records, 0xFF, host.size, handle);
    wait();
    return {words, words + Status::kNumWords};
  }
  return {};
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
