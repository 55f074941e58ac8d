//===- Threads.cpp - How many threads TensorFlow allows an op -------------===//

#include "Threads.h"

#include "Compiler/Settings.h"

#include <algorithm>
#include <cstdlib>

using namespace segops;
using namespace segops::tensorflow;

/// The most that the runtime takes.
static constexpr int64_t kMostThreads = 1024;

/// `intra_op_parallelism_threads` of the session's `ConfigProto`, or 0. Fields
/// are written in order, and only the entries of a map come before it.
static int64_t readIntraOpThreads(TF_OpKernelContext *context) {
  constexpr uint8_t kDeviceCountTag = 1 << 3 | 2, kIntraOpTag = 2 << 3;
  std::unique_ptr<TF_Buffer, Releaser<TF_DeleteBuffer>> config(TF_NewBuffer());
  TF_GetSerializedConfigProto(context, config.get(), Status().get());
  const auto *bytes = static_cast<const uint8_t *>(config->data);
  size_t at = 0;
  auto readVarint = [&] {
    uint64_t value = 0;
    for (int shift = 0; at < config->length && shift < 64; shift += 7) {
      value |= uint64_t{bytes[at] & 0x7FU} << shift;
      if (bytes[at++] < 0x80)
        break;
    }
    return value;
  };
  uint64_t tag = readVarint();
  for (; tag == kDeviceCountTag; tag = readVarint()) {
    uint64_t length = readVarint();
    at += length;
  }
  return tag == kIntraOpTag ? static_cast<int64_t>(readVarint()) : 0;
}

int64_t tensorflow::countThreads(TF_OpKernelContext *context) {
  // TensorFlow too sizes its pool once for the process.
  static const int64_t poolSize = [&] {
    const char *text = std::getenv("TF_NUM_INTRAOP_THREADS");
    int64_t size = readIntraOpThreads(context);
    return size == 0 && text ? std::strtoll(text, nullptr, 10) : size;
  }();
  // tf.data sets this to 1 by default, since it runs elements in parallel. No
  // function of the C API tells it, so a release without this one has no limit.
  static auto *const getThreadsLimit = reinterpret_cast<int (*)()>(
      findSymbol("_ZN10tensorflow26GetPerThreadMaxParallelismEv"));
  int64_t count = segopsGetChosenThreads();
  if (count == 0)
    count = std::clamp<int64_t>(poolSize, 0, kMostThreads);
  int64_t limit = getThreadsLimit ? getThreadsLimit() : kMostThreads;
  if (limit >= kMostThreads)
    return count;
  return std::max<int64_t>(1, count == 0 ? limit : std::min(count, limit));
}
