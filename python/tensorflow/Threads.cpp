//===- Threads.cpp - How many threads TensorFlow allows an op -------------===//
//
// The C API does not tell. It has the session's settings, but asking for them
// crashes an op that is run to fold constants, which has no session. So this
// calls two C++ functions, and a release without them has no limit.
//
//===----------------------------------------------------------------------===//

#include "Threads.h"

#include "Compiler/Settings.h"
#include "Runtime/System/ThreadPool.h"

#include <algorithm>

#include <sched.h>

using namespace segops;
using namespace segops::tensorflow;
using mlir::segops::runtime::ThreadPool;

namespace {
/// How `Eigen::ThreadPoolDevice` begins.
struct ThreadPoolDevice {
  void *pool;
  int numThreads;
};
} // namespace

static int countCPUs() {
  cpu_set_t cpus;
  return sched_getaffinity(0, sizeof cpus, &cpus) == 0 ? CPU_COUNT(&cpus) : 0;
}

int64_t tensorflow::countThreads(TF_OpKernelContext *context) {
  // tf.data sets this to 1 by default, since it runs elements in parallel.
  static auto *const getThreadsLimit = reinterpret_cast<int (*)()>(
      findSymbol("_ZN10tensorflow26GetPerThreadMaxParallelismEv"));
  // Its count is the size of the intra-op pool, within that limit.
  static auto *const getDevice =
      reinterpret_cast<const ThreadPoolDevice &(*)(TF_OpKernelContext *)>(
          findSymbol("_ZNK10tensorflow15OpKernelContext12eigen_deviceIN5Eigen"
                     "16ThreadPoolDeviceEEERKT_v"));
  int64_t chosen = segopsGetChosenThreads();
  if (!getThreadsLimit || !getDevice)
    return chosen;
  if (chosen != 0)
    return std::clamp<int64_t>(getThreadsLimit(), 1, chosen);
  int count =
      std::clamp(getDevice(context).numThreads, 1, ThreadPool::kMaxThreads);
  // That is TensorFlow's default. The runtime's also minds a container's quota.
  return count == countCPUs() ? 0 : count;
}
