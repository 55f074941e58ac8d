//===- ThreadPool.cpp - The threads that run tasks ------------------------===//

#include "ThreadPool.h"

#include "Limits.h"

#include <algorithm>
#include <atomic>
#include <cfenv>
#include <chrono>
#include <condition_variable>
#include <deque>
#include <mutex>
#include <thread>

#include <pthread.h>
#include <sched.h>

using namespace mlir::segops::runtime;

/// How many times this process or its ancestors have been the child of a fork.
static int getForkCount() {
  static std::atomic<int> count = [] {
    pthread_atfork(nullptr, nullptr, [] { ++count; });
    return 0;
  }();
  return count;
}

namespace {
/// A place to wait for a condition on atomics.
class Signal {
public:
  template <typename Predicate>
  void wait(Predicate ready) {
    auto deadline = std::chrono::steady_clock::now() + kSpinTime;
    while (!ready()) {
      if (std::chrono::steady_clock::now() > deadline) {
        std::unique_lock lock(mutex);
        changed.wait(lock, ready);
        return;
      }
      std::this_thread::yield();
    }
  }

  /// Call after making the condition true.
  void notify() {
    std::scoped_lock lock(mutex);
    changed.notify_all();
  }

private:
  /// Bridges the gap between the parallel steps of one op, which is shorter
  /// than it takes to sleep and wake.
  static constexpr std::chrono::microseconds kSpinTime{200};

  std::mutex mutex;
  std::condition_variable changed;
};

struct Job {
  const std::function<void(int64_t)> &body;
  int64_t numTasks;
  int numWorkers = 0;
  cpu_set_t cpus{};
  std::fenv_t floatMode{};
  std::atomic<int64_t> next = 0;

  void drain() {
    for (int64_t task = next++; task < numTasks; task = next++)
      body(task);
  }
};

/// Never destroyed, so that a call may outlive static destructors.
class Workers {
public:
  static Workers &get();

  /// Fails if another job is running.
  bool tryRun(Job &newJob) {
    if (busy.exchange(true))
      return false;
    start(newJob.numWorkers);
    std::fegetenv(&newJob.floatMode);
    job = &newJob;
    for (int number = 0;
         number < newJob.numWorkers && number < std::ssize(workers); ++number) {
      Worker &each = workers[number];
      each.isCalled = true;
      each.called.notify();
    }
    newJob.drain();
    // A worker counts itself before it reads `job`, so none can join late.
    job = nullptr;
    finished.wait([&] { return active == 0; });
    busy = false;
    return true;
  }

private:
  /// Each has a signal of its own, so that a small job wakes only a few.
  struct Worker {
    Worker(Workers &pool, int number) : pool(pool), number(number) {}

    Workers &pool;
    int number;
    std::atomic<bool> isCalled = false;
    Signal called;
  };

  /// If the system refuses a thread, the job runs on those there are.
  void start(int numWorkers) {
    auto main = [](void *worker) -> void * {
      auto &self = *static_cast<Worker *>(worker);
      self.pool.serve(self);
    };
    while (std::ssize(workers) < numWorkers) {
      pthread_t thread;
      if (pthread_create(&thread, nullptr, main,
                         &workers.emplace_back(*this, std::ssize(workers))) !=
          0)
        return workers.pop_back();
      pthread_detach(thread);
    }
  }

  [[noreturn]] void serve(Worker &self) {
    cpu_set_t cpus{};
    while (true) {
      self.called.wait([&] { return self.isCalled.load(); });
      self.isCalled = false;
      ++active;
      if (Job *current = job; current && self.number < current->numWorkers) {
        if (!CPU_EQUAL(&cpus, &current->cpus)) {
          cpus = current->cpus;
          sched_setaffinity(0, sizeof cpus, &cpus);
        }
        std::fesetenv(&current->floatMode);
        current->drain();
      }
      if (--active == 0)
        finished.notify();
    }
  }

  const int forkCount = getForkCount();
  std::deque<Worker> workers;
  std::atomic<bool> busy = false;
  std::atomic<Job *> job = nullptr;
  std::atomic<int> active = 0;
  Signal finished;
};
} // namespace

/// It takes no lock, which a fork could leave held.
Workers &Workers::get() {
  static std::atomic<Workers *> shared = nullptr;
  Workers *current = shared;
  if (current && current->forkCount == getForkCount())
    return *current;
  // Those of a parent are abandoned: their threads do not exist in this
  // process, and may have held their locks.
  auto *fresh = new Workers();
  if (shared.compare_exchange_strong(current, fresh))
    return *fresh;
  delete fresh;
  return *current;
}

/// The default, as this thread's last parallel loop found it. To ask the system
/// each time would slow the smallest calls.
static thread_local int lastDefault = 0;

int ThreadPool::getNumThreads() const {
  if (numThreads == 0 && lastDefault == 0)
    lastDefault = countDefaultThreads(getUsableCPUs());
  return numThreads > 0 ? numThreads : lastDefault;
}

void ThreadPool::run(int64_t numTasks, const Body &body) {
  Job job{body, numTasks};
  if (numTasks > 1 && numThreads != 1) {
    job.cpus = getUsableCPUs();
    if (numThreads == 0)
      lastDefault = countDefaultThreads(job.cpus);
    job.numWorkers = static_cast<int>(std::min<int64_t>(
                         {getNumThreads(), numTasks, kMaxThreads})) -
                     1;
  }
  if (job.numWorkers == 0 || !Workers::get().tryRun(job))
    job.drain();
}
