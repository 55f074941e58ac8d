//===- Machine.h - What the kernels assume of a CPU -------------*- C++ -*-===//
//
// None of these asks the CPU at hand, since the order of float sums is the same
// on every machine. Only lib/Compiler/Machine.h does.
//
//===----------------------------------------------------------------------===//

#ifndef SEGOPS_LIB_TARGET_CPU_MACHINE_H
#define SEGOPS_LIB_TARGET_CPU_MACHINE_H

#include <cstdint>

namespace mlir::segops::cpu {

/// An update that waits for the last one takes about as long as four that do
/// not. So a task may work in this many *lanes*, which take turns.
inline constexpr int64_t kNumLanes = 4;

/// The bytes that a cache fetches together.
inline constexpr int64_t kCacheLine = 64;

/// The widest vector that kernels are written for. It is one register with
/// AVX-512, two with AVX2, and four with Arm's Neon.
inline constexpr int64_t kVectorBytes = 64;

/// What the registers hold together: with AVX2 or Neon, and with AVX-512.
inline constexpr int64_t kUsualRegisterBytes = 8 * kVectorBytes;
inline constexpr int64_t kAmpleRegisterBytes = 32 * kVectorBytes;

/// What keeps two threads' data apart. CPUs fetch cache lines in pairs, and
/// their prefetchers run some lines ahead of that.
inline constexpr int64_t kPaddingBytes = 8 * kCacheLine;

} // namespace mlir::segops::cpu

#endif // SEGOPS_LIB_TARGET_CPU_MACHINE_H
