//===- Stream.h - Queueing work on a GPU ------------------------*- C++ -*-===//

#ifndef SEGOPS_LIB_RUNTIME_CUDA_STREAM_H
#define SEGOPS_LIB_RUNTIME_CUDA_STREAM_H

#include "Device.h"

#include <functional>

namespace mlir::segops::runtime {

struct StreamOptions {
  /// The stream to queue on, which must outlive what the device's own pool
  /// gives. The other two options need one.
  cuda::Stream external = nullptr;
  /// Replaces that pool.
  std::function<Buffer(int64_t)> allocate = nullptr;
  bool defersErrors = false;
};

/// A queue of work, for the thread that makes it. After its first fault it
/// queues nothing more, so a caller may test for one after several steps.
class Stream {
public:
  /// The pinned bytes that `read` may ask for.
  static constexpr int64_t kMaxRead = 4096;

  explicit Stream(Device &device, StreamOptions options = {});
  Stream(const Stream &) = delete;
  Stream &operator=(const Stream &) = delete;
  ~Stream();

  /// Uninitialised device memory; null if there is not enough, which is
  /// no fault. It is freed in this stream's order.
  Buffer allocate(int64_t size);
  /// A copy of host memory that other streams may read, and that may outlive
  /// this one; null if memory runs out.
  Buffer makeConstant(const Buffer &host);
  /// Between the host and the device, or within the device. A copy to the host
  /// is whole only after `wait`.
  void copy(const Buffer &to, const Buffer &from);
  /// A copy of `buffer` on the device or on the host, which is whole at once;
  /// null if memory runs out.
  Buffer clone(const Buffer &buffer, bool onDevice);
  /// Queues a copy into pinned memory, which the next `read` overwrites.
  const std::byte *read(const std::byte *device, int64_t size);
  void launch(cuda::Function kernel, unsigned blocks, unsigned threads,
              unsigned sharedBytes, void **arguments);

  /// A status record and its alarm. Kernels reach pinned memory at the address
  /// that the host does.
  struct Record {
    cuda::Address words = 0;
    uint64_t *alarm = nullptr;
  };
  /// That of this stream, clear or as its kernels have left it.
  Record getStatus();
  /// The counters that go with that record, or 0 if memory runs out.
  cuda::Address getCounters();
  /// Waits, and returns a copy of the record if a kernel has failed.
  const uint64_t *takeStatus();

  /// Waits for the whole device, and returns a record that has a deferred
  /// failure; or else nothing. It clears all such records.
  std::vector<uint64_t> takeDeferredStatus();
  /// Whether a call may return while its work is still queued.
  bool mayLeaveRunning() const { return record.words != 0 && !mustWait; }
  /// Makes that false.
  void requireWait() { mustWait = true; }

  void startTimer();
  /// Waits, and returns the milliseconds on the device since `startTimer`.
  float stopTimer();

  /// Waits for all that is queued, even after a fault.
  void wait();
  /// Keeps `fault` if it is the first.
  void fail(Fault fault);
  const Fault &getFault() const { return fault; }

  Device &device;
  /// What it has been asked for.
  int64_t numLaunches = 0, numAllocations = 0, numCopies = 0, numWaits = 0;

private:
  template <typename Member, typename... Arguments>
  void call(Member entry, Arguments... arguments) {
    if (!fault)
      fault = device.driver.call(entry, arguments...);
  }

  void findRecord();
  Buffer allocateInPool(int64_t size, cuda::Stream freeing);
  std::byte *getStaging();
  /// Waits for a copy of the words of a record, which the next one overwrites.
  const uint64_t *fetch(cuda::Address words);
  /// Fails if the stream is being captured, since the call `does` something.
  void refuseCapture(const char *does);

  Device::Scope scope;
  std::function<Buffer(int64_t)> callersAllocator;
  std::shared_lock<std::shared_mutex> recordInUse;
  /// That for deferred errors, if it has one; and that of the last launch.
  Record record, launched;
  /// Those of a call that defers its errors.
  Buffer ownCounters;
  Device::Lane *lane = nullptr;
  cuda::Stream handle = nullptr;
  Fault fault;
  /// Whether work is queued, and whether the record is unread since a launch.
  bool isBusy = false, hasLaunched = false;
  bool isCapturing = false, mustWait = false;
};

} // namespace mlir::segops::runtime

#endif // SEGOPS_LIB_RUNTIME_CUDA_STREAM_H
