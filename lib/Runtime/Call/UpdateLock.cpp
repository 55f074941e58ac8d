//===- UpdateLock.cpp - The lock behind `use_locking` ---------------------===//

#include "UpdateLock.h"

#include <algorithm>
#include <condition_variable>
#include <mutex>

#include <pthread.h>

using namespace mlir::segops::runtime;

namespace {
struct Holders {
  std::mutex mutex;
  std::condition_variable released;
  /// Those that are held or wanted, oldest first.
  std::vector<const UpdateLock *> locks;
};
} // namespace

static Holders &getHolders() {
  // The child of a fork starts afresh: the threads that held locks are gone.
  static Holders *holders = [] {
    pthread_atfork(nullptr, nullptr, [] { holders = new Holders(); });
    return new Holders();
  }();
  return *holders;
}

static thread_local bool isHolding = false;

UpdateLock::UpdateLock(std::vector<Buffer> buffers)
    : buffers(std::move(buffers)) {
  // The host and the devices have one space of addresses.
  for (Buffer &each : this->buffers)
    each.onDevice = false;
  if (isHolding)
    this->buffers.clear();
  if (this->buffers.empty())
    return;
  Holders &holders = getHolders();
  std::unique_lock lock(holders.mutex);
  holders.locks.push_back(this);
  holders.released.wait(lock, [&] {
    return *std::ranges::find_if(holders.locks, [&](const UpdateLock *other) {
      return other == this || overlaps(*other);
    }) == this;
  });
  isHolding = true;
}

UpdateLock::~UpdateLock() {
  if (buffers.empty())
    return;
  Holders &holders = getHolders();
  std::scoped_lock lock(holders.mutex);
  isHolding = false;
  std::erase(holders.locks, this);
  holders.released.notify_all();
}

bool UpdateLock::overlaps(const UpdateLock &other) const {
  for (const Buffer &mine : buffers)
    for (const Buffer &theirs : other.buffers)
      if (mine.overlaps(theirs))
        return true;
  return false;
}
