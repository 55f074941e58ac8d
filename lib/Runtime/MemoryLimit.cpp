//===- MemoryLimit.cpp - How much memory there really is ------------------===//
//
// Linux grants more than it has, and kills the process that then uses it.
//
//===----------------------------------------------------------------------===//

#include "Runtime/Memory.h"

#include <algorithm>
#include <array>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <limits>

using namespace mlir::segops;

static constexpr int64_t kUnlimited = std::numeric_limits<int64_t>::max();

/// The number after `label` in a small file of the kernel's.
static std::optional<int64_t> readNumber(const char *path, const char *label) {
  std::FILE *file = std::fopen(path, "re");
  if (!file)
    return std::nullopt;
  std::array<char, 4096> text{};
  size_t length = std::fread(text.data(), 1, text.size() - 1, file);
  std::fclose(file);
  const char *found = length > 0 ? std::strstr(text.data(), label) : nullptr;
  if (!found)
    return std::nullopt;
  found += std::strlen(label);
  char *end = nullptr;
  int64_t number = std::strtoll(found, &end, 10);
  return end == found ? std::nullopt : std::optional(number);
}

static int64_t readMemInfo(const char *memory, const char *swap) {
  std::optional<int64_t> kilobytes = readNumber("/proc/meminfo", memory);
  return kilobytes
             ? (*kilobytes + readNumber("/proc/meminfo", swap).value_or(0))
                   << 10
             : kUnlimited;
}

int64_t runtime::getMemoryLimit() {
  // A container sees its own group at the root, in either version of cgroups.
  return std::min(
      {readMemInfo("MemTotal:", "SwapTotal:"),
       readNumber("/sys/fs/cgroup/memory.max", "").value_or(kUnlimited),
       readNumber("/sys/fs/cgroup/memory/memory.limit_in_bytes", "")
           .value_or(kUnlimited)});
}

int64_t runtime::getAvailableMemory() {
  return readMemInfo("MemAvailable:", "SwapFree:");
}
