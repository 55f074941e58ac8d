//===- ABI.h - What generated code and the runtime agree on -----*- C++ -*-===//
//
// `where` is the `file:line:column` of the op behind a call, and
// every variadic argument is an int64_t.
//
//===----------------------------------------------------------------------===//

#ifndef SEGOPS_LIB_RUNTIME_CALL_ABI_H
#define SEGOPS_LIB_RUNTIME_CALL_ABI_H

#include <cstdint>

namespace mlir::segops::runtime {

/// The state of one thread within one call. Generated code reads `failed` after
/// anything that can set it, and returns at once if it is not 0.
struct Context {
  int32_t failed = 0;
  /// The place of the op whose kernel is running. Kernels are shared, so the
  /// caller stores it here.
  const char *where = "";
};

/// A dense, row-major buffer passed to an entry point. A tensor of strings
/// takes `kBuffersPerStrings` of them: its sizes, its offsets and its bytes.
/// Where rows may be spaced, their stride in elements follows the sizes.
struct Argument {
  void *data;
  const int64_t *sizes;
};
inline constexpr int kBuffersPerStrings = 3;

using EntryFn = void (*)(Context *, const Argument *);
using TaskFn = void (*)(Context *, int64_t task, void *closure);

/// What follows an entry point's name in the name of its encoded `Signature`,
/// which comes after its length.
inline constexpr const char *kSignatureSuffix = ".signature";

struct EntryDescriptor {
  const char *name;
  const char *where;
  EntryFn function;
  const int64_t *signature;
};

/// What an object file exports, as `kDescriptorSymbol`.
struct ModuleDescriptor {
  /// Those that the code may use, each as in "+avx2,".
  const char *cpuFeatures;
  int64_t numEntries;
  const EntryDescriptor *entries;
  /// The kernels, if it is for a GPU, and the location and message of each
  /// check.
  int64_t imageSize;
  const char *image;
  int64_t numChecks;
  const char *const *checks;
};
inline constexpr const char *kDescriptorSymbol = "segopsModuleDescriptor";

/// A kernel that is compiled when it is first reached calls the function
/// `kResolveSymbol`, which only the JIT defines. It passes the context, the
/// address of `kResolverSymbol`, a word that is null at first, its text, and
/// the width of rows to compile it for, or 0. It gets back its code, or null
/// after an error.
inline constexpr const char *kResolveSymbol = "segopsResolveKernel";
inline constexpr const char *kResolverSymbol = "segopsKernelResolver";
/// The name of the function in that text.
inline constexpr const char *kDeferredKernelSymbol = "segops.deferred_kernel";
/// Beyond this width, a row's loop is lost in its work.
inline constexpr int64_t kMostDeferredWidth = 256;

/// The alignment of every allocation: a cache line.
inline constexpr int64_t kAlignment = 64;

extern "C" {
/// Records an error. The `count` values fill the placeholders of `message`.
void segopsFail(Context *, const char *where, const char *message,
                int64_t count, ...);
/// Likewise for a remark, which is dropped unless the caller listens.
void segopsTrace(Context *, const char *where, const char *message,
                 int64_t count, ...);
/// Allocates an array of `rank` sizes, which follow. Can fail.
void *segopsAllocate(Context *, const char *where, int64_t elementSize,
                     int64_t rank, ...);
/// Likewise for what will be result buffer number `slot`, which may then be the
/// caller's own.
void *segopsAllocateResult(Context *, const char *where, int64_t slot,
                           int64_t elementSize, int64_t rank, ...);
void segopsRelease(Context *, void *allocation);
/// Makes an array result buffer number `slot`. `rank` sizes follow, and then as
/// many strides, in elements. Can fail.
void segopsPublish(Context *, const char *where, int64_t slot, void *data,
                   int64_t elementSize, int64_t rank, ...);
/// Fails if the thread's stack has little room left for another call.
void segopsCheckStack(Context *, const char *where);
int64_t segopsNumThreads(Context *);
/// Runs tasks 0 to `numTasks - 1`, and fails as the lowest that fails does.
void segopsParallelFor(Context *, int64_t numTasks, TaskFn, void *closure);
}

} // namespace mlir::segops::runtime

#endif // SEGOPS_LIB_RUNTIME_CALL_ABI_H
