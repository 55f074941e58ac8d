//===- ThreadPool.h - The threads that run tasks ----------------*- C++ -*-===//

#ifndef SEGOPS_LIB_RUNTIME_SYSTEM_THREADPOOL_H
#define SEGOPS_LIB_RUNTIME_SYSTEM_THREADPOOL_H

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

/// A share of the process's one pool, which runs one parallel loop at a time,
/// on the calling thread and on workers that start when first needed. It goes
/// on working in the child of a `fork`.
class ThreadPool final : public Executor {
public:
  static constexpr int kMaxThreads = 1024;

  /// `numThreads` counts the caller. 0 follows what the caller may use at the
  /// time of each loop.
  explicit ThreadPool(int numThreads = 0) : numThreads(numThreads) {}

  int getNumThreads() const override;

  /// Starts the tasks in order, and in the caller's floating-point mode and on
  /// its CPUs. If the pool is busy, as it is in a nested call, the caller does
  /// all the work.
  void run(int64_t numTasks, const Body &body) override;

private:
  int numThreads;
};

} // namespace mlir::segops::runtime

#endif // SEGOPS_LIB_RUNTIME_SYSTEM_THREADPOOL_H
