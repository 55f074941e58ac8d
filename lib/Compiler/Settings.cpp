//===- Settings.cpp - What all the callers in a process share -------------===//

#include "Settings.h"

#include "llvm/ADT/SmallString.h"
#include "llvm/Support/Path.h"

#include <atomic>
#include <cstdlib>

namespace path = llvm::sys::path;

static std::atomic<int64_t> chosenThreads = 0;

int64_t segopsGetChosenThreads() { return chosenThreads; }
void segopsChooseThreads(int64_t count) { chosenThreads = count; }

bool segopsClaimTorchOps() {
  static std::atomic_flag isClaimed;
  return !isClaimed.test_and_set();
}

const char *segopsFindCacheDirectory() {
  if (const char *chosen = std::getenv("SEGOPS_CACHE_DIR"))
    return chosen;
  thread_local llvm::SmallString<128> folder;
  const char *base = std::getenv("XDG_CACHE_HOME");
  folder = base ? base : "";
  if (folder.empty() && path::home_directory(folder))
    path::append(folder, ".cache");
  if (!path::is_absolute(folder))
    return "";
  path::append(folder, "segops");
  return folder.c_str();
}
