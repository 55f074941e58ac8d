//===- Device.h - A GPU -----------------------------------------*- C++ -*-===//
//
// Its queues are in Stream.h, and its kernels in DeviceProgram.h.
//
//===----------------------------------------------------------------------===//

#ifndef SEGOPS_LIB_RUNTIME_CUDA_DEVICE_H
#define SEGOPS_LIB_RUNTIME_CUDA_DEVICE_H

#include "Driver.h"
#include "Runtime/System/Memory.h"

#include <list>
#include <map>
#include <mutex>
#include <shared_mutex>
#include <vector>

namespace mlir::segops::runtime {

class DeviceProgram;

/// One GPU, through its primary context, which other libraries share. It lives
/// as long as any of its buffers, and any thread may use it.
class Device : public std::enable_shared_from_this<Device> {
public:
  static Fault open(const cuda::Driver &driver, int ordinal,
                    std::shared_ptr<Device> &device);
  /// Likewise, unless it is open already. A null `driver` is the system's.
  static Fault share(const cuda::Driver *driver, int ordinal,
                     std::shared_ptr<Device> &device);
  /// Gives back what the pools of all shared devices keep.
  static void trimPools();
  Device(const Device &) = delete;
  Device &operator=(const Device &) = delete;
  ~Device();

  /// Makes the context current for this thread, until it goes out of scope.
  /// The first creates it, so that compiling for a device takes none of its
  /// memory.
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
  int numMultiprocessors = 0, maxSharedBytes = 0;

private:
  friend class DeviceProgram;
  friend class Stream;

  /// What a `Stream` borrows. It is made as first needed, and then kept.
  struct Lane {
    cuda::Stream stream = nullptr;
    cuda::Event start = nullptr, stop = nullptr;
    /// A status record, and then the counters.
    cuda::Address status = 0;
    /// Pinned: room for a read, for a copy of the record, and its alarm.
    std::byte *staging = nullptr;
    bool isStatusClear = false;
    bool isBorrowed = false;
  };

  Device(const cuda::Driver &driver, int ordinal)
      : driver(driver), ordinal(ordinal) {}
  Fault identify();
  Fault enter();
  Fault createPool();

  int handle = 0;
  size_t totalMemory = 0;
  cuda::Context context = nullptr;
  cuda::Pool pool = nullptr;
  std::mutex mutex;
  std::list<Lane> lanes;
  Fault deferred;
  /// The loaded programs, by the number that their launches carry.
  std::map<uint32_t, const DeviceProgram *> programs;
  uint32_t numPrograms = 0;

  /// The status records of the calls that defer their errors, one for each of
  /// `recordOwners`. Such calls share `recordsInUse`; a check has it alone.
  cuda::Address records = 0;
  /// Their alarms, which are pinned.
  uint64_t *alarms = nullptr;
  std::vector<cuda::Stream> recordOwners;
  std::shared_mutex recordsInUse;
};

} // namespace mlir::segops::runtime

#endif // SEGOPS_LIB_RUNTIME_CUDA_DEVICE_H
