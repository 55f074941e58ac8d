//===- Limits.cpp - What the process may really use -----------------------===//

#include "Limits.h"

#include <algorithm>
#include <array>
#include <atomic>
#include <chrono>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <functional>
#include <limits>
#include <optional>
#include <vector>

#include <dlfcn.h>

using namespace mlir::segops;

static constexpr int64_t kUnlimited = std::numeric_limits<int64_t>::max();

/// A small file of the kernel's, after a line break; or only that.
static std::string readFile(const std::string &path) {
  std::string text = "\n";
  if (std::FILE *file = std::fopen(path.c_str(), "re")) {
    std::array<char, 8192> block{};
    text.append(block.data(), std::fread(block.data(), 1, block.size(), file));
    std::fclose(file);
  }
  return text;
}

/// The number after `label`, unless it is negative.
static std::optional<int64_t> findNumber(const std::string &text,
                                         const char *label = "") {
  size_t found = text.find(label);
  if (found == text.npos)
    return std::nullopt;
  const char *start = text.c_str() + found + std::strlen(label);
  char *end = nullptr;
  int64_t number = std::strtoll(start, &end, 10);
  return end == start || number < 0 ? std::nullopt : std::optional(number);
}

/// The least that `read` gives for the folder of any group that holds the
/// process. Version 1 has a hierarchy for each `controller`.
static int64_t
findLeast(const std::string &root, const std::string &controller,
          const std::function<int64_t(const std::string &)> &read) {
  std::string groups = readFile(root + "/proc/self/cgroup");
  int64_t least = kUnlimited;
  auto climb = [&](const std::string &mount, size_t line) {
    // A container may see its group under the host's name, but mounted at the
    // top.
    size_t start = line == groups.npos ? line : groups.find('/', line);
    std::string path =
        start == groups.npos
            ? ""
            : groups.substr(start, groups.find('\n', start) - start);
    for (path += '/'; !path.empty();
         path.erase(path.rfind('/', path.size() - 2) + 1)) {
      least = std::min(least, read(mount + path));
      if (path.size() == 1)
        break;
    }
  };
  climb(root + "/sys/fs/cgroup", groups.find("\n0::"));
  climb(root + "/sys/fs/cgroup/" + controller,
        std::min({groups.find(":" + controller + ":"),
                  groups.find(":" + controller + ","),
                  groups.find("," + controller + ":")}));
  return least;
}

static int64_t readMemInfo(const std::string &root, const char *memory,
                           const char *swap) {
  std::string text = readFile(root + "/proc/meminfo");
  std::optional<int64_t> kilobytes = findNumber(text, memory);
  return kilobytes ? (*kilobytes + findNumber(text, swap).value_or(0)) << 10
                   : kUnlimited;
}

static int64_t readMemoryLimit(const std::string &folder) {
  return findNumber(readFile(folder + "memory.max") +
                    readFile(folder + "memory.limit_in_bytes"))
      .value_or(kUnlimited);
}

int64_t runtime::getMemoryLimit(const std::string &root) {
  return std::min(readMemInfo(root, "MemTotal:", "SwapTotal:"),
                  findLeast(root, "memory", readMemoryLimit));
}

int64_t runtime::getAvailableMemory(const std::string &root) {
  // Cached files count against a limit too, but make way. Shared memory, as in
  // /dev/shm, is counted among them and does not.
  auto readRoom = [](const std::string &folder) {
    std::string usage = readFile(folder + "memory.stat");
    // Version 1 has the totals of a group's subtree under other names.
    auto read = [&](const char *name, const char *total) {
      return findNumber(usage, total)
          .value_or(findNumber(usage, name).value_or(0));
    };
    return readMemoryLimit(folder) - read("\nanon ", "\ntotal_rss ") -
           read("\nshmem ", "\ntotal_shmem ");
  };
  return std::min(readMemInfo(root, "MemAvailable:", "SwapFree:"),
                  findLeast(root, "memory", readRoom));
}

int64_t runtime::getCPUQuota(const std::string &root) {
  return findLeast(root, "cpu", [](const std::string &folder) {
    std::string both = readFile(folder + "cpu.max");
    std::optional<int64_t> quota = findNumber(both),
                           period = findNumber(both, " ");
    if (!period) {
      quota = findNumber(readFile(folder + "cpu.cfs_quota_us"));
      period = findNumber(readFile(folder + "cpu.cfs_period_us"));
    }
    return quota && period && *period > 0 ? (*quota - 1) / *period + 1
                                          : kUnlimited;
  });
}

template <typename Function>
static Function *findInOpenMP(const char *name) {
  return reinterpret_cast<Function *>(dlsym(RTLD_DEFAULT, name));
}

/// Adds OpenMP's places, if it is loaded and binds its threads to them.
static void addPlaces(cpu_set_t &cpus) {
  static const bool mayBind = std::getenv("OMP_PROC_BIND") ||
                              std::getenv("OMP_PLACES") ||
                              std::getenv("GOMP_CPU_AFFINITY");
  if (!mayBind)
    return;
  auto *countPlaces = findInOpenMP<int()>("omp_get_num_places");
  auto *countCPUs = findInOpenMP<int(int)>("omp_get_place_num_procs");
  auto *listCPUs = findInOpenMP<void(int, int *)>("omp_get_place_proc_ids");
  if (!countPlaces || !countCPUs || !listCPUs)
    return;
  for (int place = 0; place < countPlaces(); ++place) {
    std::vector<int> numbers(countCPUs(place));
    listCPUs(place, numbers.data());
    for (int number : numbers)
      CPU_SET(number, &cpus);
  }
}

cpu_set_t runtime::getUsableCPUs() {
  cpu_set_t cpus;
  // This fails only if there are more CPUs than a set can name.
  if (sched_getaffinity(0, sizeof cpus, &cpus) != 0)
    std::memset(&cpus, 0xFF, sizeof cpus);
  addPlaces(cpus);
  return cpus;
}

int runtime::countDefaultThreads(const cpu_set_t &cpus) {
  static const int64_t asked = [] {
    const char *text = std::getenv("OMP_NUM_THREADS");
    int64_t count = findNumber(text ? text : "").value_or(0);
    return count > 0 ? count : kUnlimited;
  }();
  // The quota takes several files to read, so it may be a second old.
  static std::atomic<int64_t> quota = kUnlimited, readAt = -1;
  int64_t now = std::chrono::floor<std::chrono::seconds>(
                    std::chrono::steady_clock::now().time_since_epoch())
                    .count();
  if (readAt.exchange(now) != now)
    quota = getCPUQuota();
  return static_cast<int>(std::max<int64_t>(
      1, std::min<int64_t>({CPU_COUNT(&cpus), asked, quota})));
}
