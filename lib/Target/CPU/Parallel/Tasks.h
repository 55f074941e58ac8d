//===- Tasks.h - Cutting loops into tasks for the thread pool ---*- C++ -*-===//
//
// Work is counted in units of about a nanosecond: one scalar item, or one
// vector of a row.
//
//===----------------------------------------------------------------------===//

#ifndef SEGOPS_LIB_TARGET_CPU_PARALLEL_TASKS_H
#define SEGOPS_LIB_TARGET_CPU_PARALLEL_TASKS_H

#include "Builder/Emitter.h"
#include "Target/CPU/Machine.h"

namespace mlir::segops::cpu {

/// The least work worth a task: about what it takes to wake a thread. Anything
/// smaller than two of these stays on the calling thread.
inline constexpr int64_t kGrain = 16384;

/// Enough tasks that a thread that starts late or runs slowly holds up little.
inline constexpr int64_t kTasksPerThread = 4;

/// The work of reaching a row that is in no cache, even with prefetching.
inline constexpr int64_t kCacheMissWork = 16;

Index emitNumThreads(Emitter &e);

/// The work of an item with a row of `width` elements, at 8 to a vector.
inline Index getRowWork(Index width) { return (width >> 3) + 1; }

/// `[0, total)` cut into `count` runs of `length`; the last may be shorter.
struct Chunks {
  /// Cuts into as many as `work` is worth, but at most `limit` and at least 1.
  Chunks(Index total, Index work, Index limit);
  /// Likewise, with a few for each thread.
  Chunks(Index total, Index work);

  Index getBegin(Index chunk) const { return chunk * length; }
  Index getEnd(Index chunk) const { return ((chunk + 1) * length).min(total); }

  Index total, length, count;
};

/// An `scf.forall` over tasks. What a task writes through one memref, it must
/// not reach through another unless `mayAlias`.
void forEachTask(Emitter &e, Index numTasks, function_ref<void(Index)> body,
                 bool mayAlias = false);

/// A task for each chunk.
void forEachChunk(Emitter &e, const Chunks &chunks,
                  function_ref<void(Index chunk, Index begin, Index end)> body,
                  bool mayAlias = false);

/// Memory on the stack of the current task. It is taken at the task's start, so
/// that a use in a loop does not grow the stack.
Value allocateOnStack(Emitter &e, Type element, ArrayRef<int64_t> shape);

} // namespace mlir::segops::cpu

#endif // SEGOPS_LIB_TARGET_CPU_PARALLEL_TASKS_H
