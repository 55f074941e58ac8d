//===- Runtime.h - Calling compiled functions ---------------------*- C -*-===//
//
// A module is plain data that carries its own code, so this header needs no
// library. segops-c/Compiler.h makes one from MLIR; segops-compile makes a
// library that has one. Any number of threads may call a function at once.
//
// Later versions only add to these declarations. A struct that a caller fills
// in starts with its size, and a field that is zero, or absent, means the
// default.
//
//===----------------------------------------------------------------------===//

#ifndef SEGOPS_C_RUNTIME_H
#define SEGOPS_C_RUNTIME_H

#include <stddef.h>
#include <stdint.h>
#include <string.h>

#ifdef __cplusplus
extern "C" {
#endif

// NOLINTBEGIN(modernize-*, performance-enum-size): this is C.

/// Rises with each addition.
#define SEGOPS_ABI_VERSION 2

typedef enum SegopsType {
  /// One byte, 0 or 1.
  SegopsBool,
  SegopsI8,
  SegopsI16,
  SegopsI32,
  SegopsI64,
  /// An `int64_t`. An argument may give `SegopsI64` instead.
  SegopsIndex,
  SegopsU8,
  SegopsU16,
  SegopsU32,
  SegopsU64,
  SegopsF16,
  SegopsBF16,
  SegopsF32,
  SegopsF64,
  SegopsComplex64,
  SegopsComplex128,
  SegopsString
} SegopsType;

typedef enum SegopsErrorKind {
  /// The values or sizes of the arguments are wrong.
  SegopsBadValue = 1,
  /// Their number or types are, or some other use of this interface.
  SegopsBadType,
  SegopsOutOfMemory,
  /// The program does not parse, verify or compile.
  SegopsBadProgram,
  /// This machine, or its GPU or driver, cannot run the code.
  SegopsBadDevice
} SegopsErrorKind;

/// What a function that can fail returns, or else null.
typedef struct SegopsError {
  int32_t kind;
  /// The `file:line:column` of the op or function, or empty.
  const char *where;
  const char *message;
  void (*release)(struct SegopsError *);
} SegopsError;

typedef enum SegopsTensorFlag {
  /// `data` and `offsets` are addresses on the GPU.
  SegopsOnDevice = 1,
  /// A function that would update the tensor refuses it.
  SegopsReadOnly = 2
} SegopsTensorFlag;

/// A dense, row-major array, aligned to its elements. A scalar has rank 0.
typedef struct SegopsTensor {
  int32_t type;
  uint32_t flags;
  int64_t rank;
  const int64_t *sizes;
  void *data;
  /// For strings alone: string `i` is `data` from `offsets[i]` up to
  /// `offsets[i + 1]`, all within `numBytes`. The first offset need not be 0.
  const int64_t *offsets;
  int64_t numBytes;
  /// Set in a result, for `segopsReleaseTensor`; ignored in an argument.
  void *owner;
  void (*release)(void *owner);
} SegopsTensor;

/// The type of an argument or a result.
typedef struct SegopsParameter {
  int32_t type;
  /// For an argument that is updated in place, the result that shares its data;
  /// for that result, the argument; otherwise -1.
  int32_t tiedTo;
  int64_t rank;
  /// -1 for a size that may be any.
  const int64_t *sizes;
} SegopsParameter;

/// What one call may use. Start from `{sizeof(SegopsEnvironment)}`.
typedef struct SegopsEnvironment {
  size_t structSize;

  /// Up to 1,024. The default is one per CPU that the caller may use, within
  /// its container's quota and `OMP_NUM_THREADS`.
  int64_t numThreads;
  /// Replaces the thread pool; `numThreads` should then be its size. It must
  /// call `task(closure, i)` once for each `i` below `count`, in any order and
  /// on any threads, and then return. It may be called again from within a
  /// task.
  void (*parallelFor)(void *pool, int64_t count,
                      void (*task)(void *closure, int64_t i), void *closure);
  void *pool;

  /// Both or neither replace the allocator of host memory, for results and for
  /// scratch. `allocate` may return null. `deallocate` can be called on any
  /// thread, and as late as the release of the last result.
  void *(*allocate)(void *allocator, size_t size, size_t alignment);
  void (*deallocate)(void *allocator, void *data, size_t size);
  void *allocator;

  /// The rest is for a module compiled for CUDA. The number of the GPU.
  int32_t device;
  /// If not 0, results are on the GPU; otherwise they are copied to the host.
  int32_t resultsOnDevice;
  /// A `CUstream` of the GPU's primary context, on which work is queued. Unless
  /// there is an `allocateOnDevice`, results are freed there, so it must
  /// outlive them. The default is a stream of the runtime's.
  void *stream;

  /// A module of version 1 ignores the rest.
  ///
  /// Both or neither replace the allocator of device memory, for results and
  /// for scratch; they need a `stream`. Blocks are aligned to 16 bytes, and are
  /// used in the order of that stream: scratch is given back while work on it
  /// is still queued. `allocateOnDevice` may return null.
  void *(*allocateOnDevice)(void *deviceAllocator, size_t size);
  void (*deallocateOnDevice)(void *deviceAllocator, void *data, size_t size);
  void *deviceAllocator;

  /// By default a call returns once its work is done. If this is not 0, a call
  /// on a `stream` may return sooner, and leave the errors that kernels find to
  /// `segopsCheckDeferred`. The module must outlive that work.
  int32_t deferErrors;
} SegopsEnvironment;

typedef struct SegopsFunction {
  const char *name;
  int64_t numArguments;
  const SegopsParameter *arguments;
  int64_t numResults;
  const SegopsParameter *results;
  SegopsError *(*invoke)(const struct SegopsFunction *,
                         const SegopsEnvironment *,
                         const SegopsTensor *arguments, int64_t numArguments,
                         SegopsTensor *results, int64_t numResults);
  /// Only in a module of version 2 or later.
  SegopsError *(*invokeInto)(const struct SegopsFunction *,
                             const SegopsEnvironment *,
                             const SegopsTensor *arguments,
                             const int64_t *const *strides,
                             int64_t numArguments,
                             const SegopsTensor *destinations,
                             SegopsTensor *results, int64_t numResults);
} SegopsFunction;

/// The public functions of one MLIR module.
typedef struct SegopsModule {
  /// The `SEGOPS_ABI_VERSION` that made it.
  int64_t abiVersion;
  int64_t numFunctions;
  const SegopsFunction *const *functions;
  void (*release)(const struct SegopsModule *);
  /// Only in a module of version 2 or later.
  SegopsError *(*checkDeferred)(const struct SegopsModule *, int32_t device);
} SegopsModule;

/// Null if there is none of that name.
static inline const SegopsFunction *
segopsFindFunction(const SegopsModule *module, const char *name) {
  for (int64_t i = 0; i < module->numFunctions; ++i)
    if (strcmp(module->functions[i]->name, name) == 0)
      return module->functions[i];
  return NULL;
}

/// Checks the arguments, which it borrows, and runs the function. `environment`
/// may be null. On success, each result must be released; on failure, `results`
/// is untouched, and so is the `ref` of the scatter that failed.
static inline SegopsError *segopsInvoke(const SegopsFunction *function,
                                        const SegopsEnvironment *environment,
                                        const SegopsTensor *arguments,
                                        int64_t numArguments,
                                        SegopsTensor *results,
                                        int64_t numResults) {
  return function->invoke(function, environment, arguments, numArguments,
                          results, numResults);
}

/// Internal: the `release` of an error that is not allocated.
static inline void segopsKeepError(SegopsError *error) { (void)error; }

/// As `segopsInvoke`, for a `function` of `module`, with two more arrays.
/// Either may be null.
///
/// `strides[i]` is null if argument `i` is dense, and otherwise has a stride,
/// in elements, for each dimension; its `data` is then its first element.
/// Strides are for numbers on the host. An argument marked `segops.spaced_rows`
/// is not copied if each row is contiguous. Any other is copied, and copied
/// back if it is updated. A tied result has its argument's strides.
///
/// Result `i` is written into `destinations[i]`, unless the `data` of that is
/// null, as it must be for a tied result and for strings. A destination has the
/// result's type and sizes, and overlaps no argument or other destination. On
/// the CPU, a result is computed there if it is aligned to 64 bytes; otherwise
/// it is copied there. After a failure its contents are unspecified.
static inline SegopsError *
segopsInvokeInto(const SegopsModule *module, const SegopsFunction *function,
                 const SegopsEnvironment *environment,
                 const SegopsTensor *arguments, const int64_t *const *strides,
                 int64_t numArguments, const SegopsTensor *destinations,
                 SegopsTensor *results, int64_t numResults) {
  static SegopsError tooOld = {
      SegopsBadType, "",
      "the module is of version 1, which has no strides or destinations; "
      "compile it again",
      segopsKeepError};
  if (module->abiVersion < 2)
    return &tooOld;
  return function->invokeInto(function, environment, arguments, strides,
                              numArguments, destinations, results, numResults);
}

/// As `segopsInvokeInto`, with results that the call allocates.
static inline SegopsError *
segopsInvokeStrided(const SegopsModule *module, const SegopsFunction *function,
                    const SegopsEnvironment *environment,
                    const SegopsTensor *arguments,
                    const int64_t *const *strides, int64_t numArguments,
                    SegopsTensor *results, int64_t numResults) {
  return segopsInvokeInto(module, function, environment, arguments, strides,
                          numArguments, NULL, results, numResults);
}

/// Waits for all work on a GPU, and returns an error that a call has deferred.
/// Kernels of later deferred calls on that stream have done nothing since, and
/// run again after this. All modules of `segopsCompile` share their errors; a
/// compiled library has its own.
static inline SegopsError *segopsCheckDeferred(const SegopsModule *module,
                                               int32_t device) {
  return module->abiVersion < 2 ? NULL : module->checkDeferred(module, device);
}

/// A result may outlive its module. Releasing it twice does nothing.
static inline void segopsReleaseTensor(SegopsTensor *tensor) {
  if (tensor->release)
    tensor->release(tensor->owner);
  memset(tensor, 0, sizeof *tensor);
}

/// These two take null as well.
static inline void segopsReleaseError(SegopsError *error) {
  if (error)
    error->release(error);
}

/// No call to one of its functions may be running.
static inline void segopsReleaseModule(const SegopsModule *module) {
  if (module)
    module->release(module);
}

// NOLINTEND(modernize-*, performance-enum-size)

#ifdef __cplusplus
}
#endif

#endif // SEGOPS_C_RUNTIME_H
