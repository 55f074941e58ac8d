//===- Limits.h - What the process may really use ---------------*- C++ -*-===//
//
// Linux grants more memory than it has, and kills the process that then uses
// it. It also shows all of its CPUs to a container that has the time of a few.
//
//===----------------------------------------------------------------------===//

#ifndef SEGOPS_LIB_RUNTIME_SYSTEM_LIMITS_H
#define SEGOPS_LIB_RUNTIME_SYSTEM_LIMITS_H

#include <cstdint>
#include <string>

#include <sched.h>

namespace mlir::segops::runtime {

// These read the kernel's files, under `root`. They mind the process's control
// group and all those above it, in either version of cgroups.

/// The bytes of memory and swap that the process could have in all.
int64_t getMemoryLimit(const std::string &root = "");
/// Those that it could have now, beyond what it has.
int64_t getAvailableMemory(const std::string &root = "");
/// How many CPUs' time it may take, rounded up.
int64_t getCPUQuota(const std::string &root = "");

/// Those on which the caller's work may run now. That is its own affinity,
/// unless OpenMP has bound it to one of the process's places.
cpu_set_t getUsableCPUs();

/// One for each of `cpus`, within the quota and `OMP_NUM_THREADS`.
int countDefaultThreads(const cpu_set_t &cpus);

} // namespace mlir::segops::runtime

#endif // SEGOPS_LIB_RUNTIME_SYSTEM_LIMITS_H
