//===- LimitsTest.cpp - Reading a container's limits ----------------------===//

#include "Runtime/System/Limits.h"

#include <gtest/gtest.h>

#include <filesystem>
#include <fstream>

#include <unistd.h>

using namespace mlir::segops::runtime;

namespace {
class Limits : public testing::Test {
protected:
  void SetUp() override {
    write("proc/meminfo", "MemTotal: 1000 kB\nMemAvailable: 900 kB\n");
  }
  void TearDown() override { std::filesystem::remove_all(root); }

  void write(const std::string &name, const char *text) const {
    std::filesystem::path path = root + "/" + name;
    std::filesystem::create_directories(path.parent_path());
    std::ofstream(path) << text;
  }

  std::string root = testing::TempDir() + "limits-" + std::to_string(getpid());
};
} // namespace

TEST_F(Limits, WithoutGroupsThereIsOnlyTheMachine) {
  EXPECT_EQ(getMemoryLimit(root), 1000 << 10);
  EXPECT_EQ(getAvailableMemory(root), 900 << 10);
  EXPECT_EQ(getCPUQuota(root), INT64_MAX);
}

TEST_F(Limits, EveryGroupAboveCounts) {
  write("proc/self/cgroup", "0::/slurm/job/step\n");
  write("sys/fs/cgroup/slurm/job/step/memory.max", "max\n");
  write("sys/fs/cgroup/slurm/job/step/cpu.max", "max 100000\n");
  write("sys/fs/cgroup/slurm/job/memory.max", "5000\n");
  write("sys/fs/cgroup/slurm/job/memory.stat", "anon 1000\nfile 3000\n");
  write("sys/fs/cgroup/slurm/cpu.max", "250000 100000\n");
  write("sys/fs/cgroup/other/memory.max", "10\n");
  EXPECT_EQ(getMemoryLimit(root), 5000);
  EXPECT_EQ(getAvailableMemory(root), 4000);
  EXPECT_EQ(getCPUQuota(root), 3);
}

TEST_F(Limits, SharedMemoryDoesNotMakeWay) {
  write("proc/self/cgroup", "0::/\n");
  write("sys/fs/cgroup/memory.max", "1000\n");
  write("sys/fs/cgroup/memory.stat", "anon 100\nfile 850\nshmem 800\n");
  EXPECT_EQ(getAvailableMemory(root), 100);
  write("sys/fs/cgroup/memory.stat",
        "shmem 5\ntotal_rss 100\ntotal_shmem 700\n");
  EXPECT_EQ(getAvailableMemory(root), 200);
}

TEST_F(Limits, VersionOneHasAHierarchyForEach) {
  write("proc/self/cgroup",
        "5:cpuset:/\n4:cpu,cpuacct:/docker/a\n3:memory:/user/b\n");
  write("sys/fs/cgroup/memory/user/b/memory.limit_in_bytes", "7000\n");
  write("sys/fs/cgroup/memory/user/b/memory.stat", "rss 5\ntotal_rss 500\n");
  write("sys/fs/cgroup/cpu/cpu.cfs_quota_us", "50000\n");
  write("sys/fs/cgroup/cpu/cpu.cfs_period_us", "100000\n");
  EXPECT_EQ(getAvailableMemory(root), 6500);
  EXPECT_EQ(getCPUQuota(root), 1);
  write("sys/fs/cgroup/cpu/cpu.cfs_quota_us", "-1\n");
  EXPECT_EQ(getCPUQuota(root), INT64_MAX);
}
