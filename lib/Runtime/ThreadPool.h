//===- ThreadPool.h - The threads that run tasks ----------------*- C++ -*-===//

#ifndef SEGOPS_LIB_RUNTIME_THREADPOOL_H
#define SEGOPS_LIB_RUNTIME_THREADPOOL_H

#include <atomic>
#include <cstdint>
#include <functional>

namespace mlir::segops::runtime {

/// Whatever runs the tasks of a call.
class Executor {
public:
  using Body = std::function<void(int64_t)>;

  virtual ~Executor() = default;
  virtual int getNumThreads() const = 0;
  /// Calls `body` once for each task, and waits.
  virtual void run(int64_t numTasks, const Body &body) = 0;
};

/// Runs one parallel loop at a time, on the calling thread and on workers that
/// start when first needed. It goes on working in the child of a `fork`.
class ThreadPool final : public Executor {
public:
  static constexpr int kMaxThreads = 1024;

  /// `numThreads` counts the caller. 0 means one per CPU that the process may
  /// use.
  explicit ThreadPool(int numThreads = 0);
  ThreadPool(const ThreadPool &) = delete;
  ThreadPool &operator=(const ThreadPool &) = delete;
  ~ThreadPool() override;

  /// The process's pool of that size, which is in [0, kMaxThreads].
  static ThreadPool &getShared(int numThreads);

  int getNumThreads() const override { return numThreads; }

  /// Starts the tasks in order, and in the caller's floating-point mode. If the
  /// pool is busy, as it is in a nested call, the caller does all the work.
  void run(int64_t numTasks, const Body &body) override;

private:
  class Workers;
  Workers &getWorkers();

  int numThreads;
  std::atomic<Workers *> workers = nullptr;
};

} // namespace mlir::segops::runtime

#endif // SEGOPS_LIB_RUNTIME_THREADPOOL_H
