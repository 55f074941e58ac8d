//===- Run.h - Combining all the items of one key ---------------*- C++ -*-===//

#ifndef SEGOPS_LIB_TARGET_CPU_KEYEDREDUCE_RUN_H
#define SEGOPS_LIB_TARGET_CPU_KEYEDREDUCE_RUN_H

#include "Table.h"

namespace mlir::segops::cpu {

/// A task's accumulators for one run of items after another. They are in
/// registers; a row that is too long for that is taken in blocks of columns,
/// each of which goes through all the items.
class Run {
public:
  explicit Run(const Plan &plan);

  /// The state of the items from `begin` to `end`, until the next call.
  RowState combine(Index begin, Index end,
                   function_ref<RowState(Index)> getItem) const;

private:
  /// The plan as if a row were one block, and the accumulators of that.
  struct Block {
    Block(Scratch &scratch, Plan narrowed)
        : plan(std::move(narrowed)), table(Table::allocateRow(scratch, plan)) {}

    Plan plan;
    Table table;
  };

  const Plan &plan;
  Scratch scratch;
  Table row;
  /// Empty if rows are never split.
  std::optional<Block> block;
};

} // namespace mlir::segops::cpu

#endif // SEGOPS_LIB_TARGET_CPU_KEYEDREDUCE_RUN_H
