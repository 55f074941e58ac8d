//===- CountingOpenMP.c - Counts a program's work and its critical path ---===//
//
// This stands in for LLVM's OpenMP, on one thread. The program reports each
// basic block that it runs, and where each task begins and ends. The critical
// path has all that runs outside tasks, and the longest task of each loop.
//
//===----------------------------------------------------------------------===//

#include <stdint.h>

// A library that is loaded already must not take the place of these.
#define STAND_IN __attribute__((visibility("hidden"), no_sanitize("coverage")))

static uint64_t work, offPath, taskStart, longestTask;

uint64_t countWork(void) { return work; }
uint64_t countCriticalPath(void) { return work - offPath; }

// NOLINTBEGIN(bugprone-reserved-identifier, readability-identifier-naming)
STAND_IN void __sanitizer_cov_trace_pc(void) { ++work; }

STAND_IN void __cyg_profile_func_enter_bare(void) { taskStart = work; }

STAND_IN void __cyg_profile_func_exit(void) {
  uint64_t length = work - taskStart;
  offPath += length;
  if (length > longestTask)
    longestTask = length;
}

/// Upstream's lowering passes what a region captures as one argument.
STAND_IN void __kmpc_fork_call(void *location, int32_t numArguments,
                               void (*region)(int32_t *, int32_t *, void *),
                               void *captured) {
  int32_t thread = 0;
  longestTask = 0;
  region(&thread, &thread, captured);
  offPath -= longestTask;
}

/// This leaves the whole loop to the one thread.
STAND_IN void __kmpc_for_static_init_8u(void) {}
STAND_IN void __kmpc_for_static_fini(void) {}
STAND_IN void __kmpc_barrier(void) {}
STAND_IN int32_t __kmpc_global_thread_num(void) { return 0; }
// NOLINTEND(bugprone-reserved-identifier, readability-identifier-naming)
