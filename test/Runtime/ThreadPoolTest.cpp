//===- ThreadPoolTest.cpp - Tests of the thread pool ----------------------===//

#include "Runtime/System/ThreadPool.h"

#include <gtest/gtest.h>

#include <cfenv>
#include <latch>
#include <thread>

#include <sys/wait.h>
#include <unistd.h>

using namespace mlir::segops::runtime;

/// Runs `body` once on each thread: no task ends until all have started.
static void runOnEveryThread(ThreadPool &pool,
                             const std::function<void()> &body) {
  std::latch started(pool.getNumThreads());
  pool.run(pool.getNumThreads(), [&](int64_t) {
    started.arrive_and_wait();
    body();
  });
}

TEST(ThreadPool, RunsEachTaskOnce) {
  ThreadPool pool(4);
  for (int64_t numTasks = 0; numTasks < 300; ++numTasks) {
    std::vector<int> runs(numTasks);
    pool.run(numTasks, [&](int64_t task) { ++runs[task]; });
    ASSERT_EQ(runs, std::vector<int>(numTasks, 1));
  }
}

TEST(ThreadPool, KeepsOneTaskOnTheCaller) {
  ThreadPool pool(4);
  std::thread::id runner;
  pool.run(1, [&](int64_t) { runner = std::this_thread::get_id(); });
  EXPECT_EQ(runner, std::this_thread::get_id());
}

TEST(ThreadPool, ServesNestedAndConcurrentCallers) {
  ThreadPool pool(3);
  std::atomic<int> total = 0;
  auto call = [&] {
    for (int round = 0; round < 200; ++round)
      pool.run(5, [&](int64_t) { pool.run(4, [&](int64_t) { ++total; }); });
  };
  std::thread other(call);
  call();
  other.join();
  EXPECT_EQ(total, 2 * 200 * 5 * 4);
}

TEST(ThreadPool, WorkersTakeTheCallersRoundingMode) {
  ThreadPool pool(3);
  runOnEveryThread(pool, [] {});
  std::atomic<int> upward = 0;
  std::fesetround(FE_UPWARD);
  runOnEveryThread(pool, [&] { upward += std::fegetround() == FE_UPWARD; });
  std::fesetround(FE_TONEAREST);
  EXPECT_EQ(upward, 3);
}

TEST(ThreadPool, HasWorkersAfterFork) {
  ThreadPool pool(3);
  runOnEveryThread(pool, [] {});
  pid_t child = fork();
  if (child == 0) {
    alarm(60);
    std::atomic<int> runs = 0;
    runOnEveryThread(pool, [&] { ++runs; });
    _exit(runs);
  }
  int status = 0;
  ASSERT_EQ(waitpid(child, &status, 0), child);
  EXPECT_TRUE(WIFEXITED(status) && WEXITSTATUS(status) == 3);
}
