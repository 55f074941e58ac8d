//===- Device.h - A GPU and the work queued on it ---------------*- C++ -*-===//
//
// Kernels are in DeviceProgram.h.
//
//===----------------------------------------------------------------------===//

#ifndef SEGOPS_LIB_RUNTIME_DEVICE_H
#define SEGOPS_LIB_RUNTIME_DEVICE_H

#include "Runtime/Driver.h"
#include "Runtime/Memory.h"

#include <list>
#include <mutex>

namespace mlir::segops::runtime {

/// One GPU, through its primary context, which other libraries share. It lives
/// as long as any of its buffers, and any thread may use it.
class Device : public std::enable_shared_from_this<Device> {
public:
  static Fault open(const cuda::Driver &driver, int ordinal,
                    std::shared_ptr<Device> &device);
  /// Likewise, unless it is open already. A null `driver` is the system's.
  static Fault share(const cuda::Driver *driver, int ordinal,
                     std::shared_ptr<Device> &device);
  Device(const Device &) = delete;
  Device &operator=(const Device &) = delete;
  ~Device();

  /// Makes the context current for this thread, until it goes out of scope.
  class Scope {
  public:
    explicit Scope(Device &device);
    Scope(const Scope &) = delete;
    Scope &operator=(const Scope &) = delete;
    ~Scope();

    Fault fault;

  private:
    Device &device;
  };

  /// Keeps the fault of a destructor for the next `Stream::wait` to report.
  void defer(Fault fault);

  const cuda::Driver driver;
  const int ordinal;
  std::string name;
  /// As in 90 for sm_90.
  int computeCapability = 0;
  int numMultiprocessors = 0;

private:
  friend class Stream;

  /// What a `Stream` borrows. It is made as first needed, and then kept.
  struct Lane {
    cuda::Stream stream = nullptr;
    cuda::Event start = nullptr, stop = nullptr;
    cuda::Address status = 0;
    std::byte *staging = nullptr;
    bool isStatusClear = false;
    bool isBorrowed = false;
  };

  Device(const cuda::Driver &driver, int ordinal)
      : driver(driver), ordinal(ordinal) {}
  Fault identify();
  Fault createPool();

  int handle = 0;
  size_t totalMemory = 0;
  cuda::Context context = nullptr;
  cuda::Pool pool = nullptr;
  std::mutex mutex;
  std::list<Lane> lanes;
  Fault deferred;
};

/// A queue of work, for the thread that makes it. After its first fault it
/// queues nothing more, so a caller may test for one after several steps.
class Stream {
public:
  /// The pinned bytes that `read` may ask for.
  static constexpr int64_t kMaxRead = 4096;

  /// Queues on `external`, if given, which must outlive what it allocates.
  explicit Stream(Device &device, cuda::Stream external = nullptr);
  Stream(const Stream &) = delete;
  Stream &operator=(const Stream &) = delete;
  ~Stream();

  /// Uninitialised, pooled device memory; null if there is not enough, which is
  /// no fault. It is freed in this stream's order.
  Buffer allocate(int64_t size);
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

  /// The status record, clear or as this stream's kernels have left it.
  cuda::Address getStatus();
  /// Waits, and returns a copy of the record if a kernel has failed.
  const uint64_t *takeStatus();

  void startTimer();
  /// Waits, and returns the milliseconds on the device since `startTimer`.
  float stopTimer();

  /// Waits for all that is queued, even after a fault.
  void wait();
  /// Keeps `fault` if it is the first.
  void fail(Fault fault);
  const Fault &getFault() const { return fault; }

  Device &device;

private:
  template <typename Member, typename... Arguments>
  void call(Member entry, Arguments... arguments) {
    if (!fault)
      fault = device.driver.call(entry, arguments...);
  }

  Device::Scope scope;
  Device::Lane *lane = nullptr;
  cuda::Stream handle = nullptr;
  Fault fault;
  /// Whether work is queued, and whether the record is unread since a launch.
  bool isBusy = false, hasLaunched = false;
};

} // namespace mlir::segops::runtime

#endif // SEGOPS_LIB_RUNTIME_DEVICE_H
