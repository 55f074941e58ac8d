//===- Compiler.h - Compiling MLIR text for this process ----------*- C -*-===//
//
// In libsegops, which holds its own LLVM and shows none of it. Any number of
// threads may compile at once.
//
//===----------------------------------------------------------------------===//

#ifndef SEGOPS_C_COMPILER_H
#define SEGOPS_C_COMPILER_H

#include "segops-c/Runtime.h"

#ifdef __cplusplus
extern "C" {
#endif

// NOLINTBEGIN(modernize-*, performance-enum-size): this is C.

typedef enum SegopsTarget {
  SegopsCPU,
  SegopsCUDA,
  /// The GPU's kernels, run on the CPU as a test.
  SegopsEmulatedCUDA
} SegopsTarget;

/// Start from `{sizeof(SegopsCompileOptions)}`.
typedef struct SegopsCompileOptions {
  size_t structSize;
  int32_t target;
  /// The number of the GPU whose chip to compile for.
  int32_t device;
  /// If not 0, a GPU gives the same bits on every run.
  int32_t deterministic;
  /// If not 0, upstream ops are not checked at run time.
  int32_t skipUpstreamGuards;
  /// The file that messages name.
  const char *sourceName;
  /// Where to keep machine code between processes, if anywhere. What is found
  /// there is run, so no one else should be able to write to it.
  const char *cacheDirectory;
  /// The libraries that define what the program only declares. They are loaded
  /// into the process, and stay there.
  const char *const *sharedLibs;
  size_t numSharedLibs;
  /// If not 0, perf sees the program's names and lines.
  int32_t debugInfo;
  /// If not 0, each of these goes to standard error: the time of each pass, the
  /// IR after each, and the CPU's assembly.
  int32_t printTiming, printIRAfterAll, printAssembly;
} SegopsCompileOptions;

/// Compiles every public function of `source`, which is text or bytecode.
/// `options` may be null. On success, `*module` must be released.
SegopsError *segopsCompile(const char *source, size_t length,
                           const SegopsCompileOptions *options,
                           const SegopsModule **module);

/// Gives the system the freed memory that is kept for later calls, on the host
/// and on every GPU.
void segopsReleaseMemory(void);

/// The release, as in "0.2.0".
const char *segopsGetVersion(void);

// NOLINTEND(modernize-*, performance-enum-size)

#ifdef __cplusplus
}
#endif

#endif // SEGOPS_C_COMPILER_H
