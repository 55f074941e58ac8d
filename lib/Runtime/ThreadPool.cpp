//===- ThreadPool.cpp - The threads that run tasks ------------------------===//

#include "Runtime/ThreadPool.h"

#include <algorithm>
#include <array>
#include <cfenv>
#include <chrono>
#include <condition_variable>
#include <memory>
#include <mutex>
#include <thread>
#include <vector>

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

static int countCPUs() {
#ifdef __linux__
  cpu_set_t allowed;
  if (sched_getaffinity(0, sizeof allowed, &allowed) == 0)
    return CPU_COUNT(&allowed);
#endif
  return static_cast<int>(std::thread::hardware_concurrency());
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
  std::fenv_t floatMode{};
  std::atomic<int64_t> next = 0;

  void drain() {
    for (int64_t task = next++; task < numTasks; task = next++)
      body(task);
  }
};
} // namespace

class ThreadPool::Workers {
public:
  ~Workers() {
    stopping = true;
    posted.notify();
    for (pthread_t thread : threads)
      pthread_join(thread, nullptr);
  }

  /// Whether these threads were left behind in the parent of a fork.
  bool isStale() const { return forkCount != getForkCount(); }

  /// Fails if another job is running.
  bool tryRun(Job &newJob, int numWorkers) {
    if (busy.exchange(true))
      return false;
    start(numWorkers);
    std::fegetenv(&newJob.floatMode);
    job = &newJob;
    ++generation;
    posted.notify();
    newJob.drain();
    // A worker counts itself before it reads `job`, so none can join late.
    job = nullptr;
    finished.wait([&] { return active == 0; });
    busy = false;
    return true;
  }

private:
  /// If the system refuses a thread, the job runs on those there are.
  void start(int numWorkers) {
    auto main = [](void *self) -> void * {
      static_cast<Workers *>(self)->serve();
      return nullptr;
    };
    pthread_t thread;
    while (std::ssize(threads) < numWorkers &&
           pthread_create(&thread, nullptr, main, this) == 0)
      threads.push_back(thread);
  }

  void serve() {
    for (uint64_t seen = 0;;) {
      posted.wait([&] { return generation != seen || stopping; });
      if (stopping)
        return;
      seen = generation;
      ++active;
      if (Job *current = job) {
        std::fesetenv(&current->floatMode);
        current->drain();
      }
      if (--active == 0)
        finished.notify();
    }
  }

  const int forkCount = getForkCount();
  std::vector<pthread_t> threads;
  std::atomic<bool> busy = false;
  std::atomic<bool> stopping = false;
  std::atomic<Job *> job = nullptr;
  std::atomic<uint64_t> generation = 0;
  std::atomic<int> active = 0;
  Signal posted;
  Signal finished;
};

ThreadPool::ThreadPool(int numThreads)
    : numThreads(std::clamp(numThreads > 0 ? numThreads : countCPUs(), 1,
                            kMaxThreads)) {}

ThreadPool::~ThreadPool() {
  if (Workers *current = workers; current && !current->isStale())
    delete current;
}

ThreadPool &ThreadPool::getShared(int numThreads) {
  // Never destroyed, and with no lock that a fork could leave held.
  static std::array<std::atomic<ThreadPool *>, kMaxThreads + 1> pools;
  ThreadPool *pool = pools[numThreads];
  if (pool)
    return *pool;
  auto fresh = std::make_unique<ThreadPool>(numThreads);
  return pools[numThreads].compare_exchange_strong(pool, fresh.get())
             ? *fresh.release()
             : *pool;
}

ThreadPool::Workers &ThreadPool::getWorkers() {
  Workers *current = workers;
  if (current && !current->isStale())
    return *current;
  // Stale workers are abandoned: their threads do not exist in this process,
  // and may have held their locks.
  auto *fresh = new Workers();
  if (workers.compare_exchange_strong(current, fresh))
    return *fresh;
  delete fresh;
  return *current;
}

void ThreadPool::run(int64_t numTasks,
                     const std::function<void(int64_t)> &body) {
  Job job{body, numTasks};
  int wanted = static_cast<int>(std::min<int64_t>(numThreads, numTasks));
  if (wanted <= 1 || !getWorkers().tryRun(job, wanted - 1))
    job.drain();
}
