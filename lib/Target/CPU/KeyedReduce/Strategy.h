//===- Strategy.h - The CPU strategies of keyed_reduce ----------*- C++ -*-===//
//
// Strategies differ in where a task finds its items, and in what takes them:
//
//                   the items come from          and go into
//   small           all of them, in place        a table
//   few-keys        a range of them, in place    a table of every key
//   crowded-keys    likewise, in several lanes   a table for each lane
//   sorted          its bucket's range of them   a table, or runs
//   many-keys       a partition of their values  a table
//   wide-rows       a partition of their numbers runs, or a table
//   sparse-updates  a partition                  runs, found by hashing
//   offsets         the op's own grouping        runs
//
// A *table* has a state for each of some keys. A *run* is all the items of one
// key, which are combined in one go, into a state that stays in registers.
//
//===----------------------------------------------------------------------===//

#ifndef SEGOPS_LIB_TARGET_CPU_KEYEDREDUCE_STRATEGY_H
#define SEGOPS_LIB_TARGET_CPU_KEYEDREDUCE_STRATEGY_H

#include "Plan.h"

namespace mlir::segops::cpu {

enum class Strategy : uint8_t {
  Empty,
  Offsets,
  Small,
  FewKeys,
  CrowdedKeys,
  SparseUpdates,
  Sorted,
  ManyKeys,
  WideRows,
};

/// The name in `segops.strategy` and in the `strategy` option.
StringRef getName(Strategy strategy);
std::optional<Strategy> parseStrategy(StringRef name);

/// Replaces nothing: it emits the op's work before the op. Returns whether the
/// work is done, which only `Sorted` may deny.
Bool emitStrategy(Strategy strategy, const Plan &plan);

// Each of these has a file in Strategies/. All but the first need a destination
// with elements.
void emitEmpty(const Plan &plan);
void emitOffsets(const Plan &plan);
void emitSmall(const Plan &plan);
void emitFewKeys(const Plan &plan);
void emitCrowdedKeys(const Plan &plan);
void emitSparseUpdates(const Plan &plan);
Bool emitSorted(const Plan &plan);
void emitManyKeys(const Plan &plan);
void emitWideRows(const Plan &plan);

/// Tells `--trace` which strategy runs, and how it has cut the work.
void emitTrace(Emitter &e, StringRef strategy, IndexOperand numBuckets,
               IndexOperand numMerged, IndexOperand numTasks);

} // namespace mlir::segops::cpu

#endif // SEGOPS_LIB_TARGET_CPU_KEYEDREDUCE_STRATEGY_H
