//===- GroupedItems.h - Items in the order of their groups ------*- C++ -*-===//

#ifndef SEGOPS_LIB_TARGET_CPU_KEYEDREDUCE_GROUPEDITEMS_H
#define SEGOPS_LIB_TARGET_CPU_KEYEDREDUCE_GROUPEDITEMS_H

#include "Plan.h"

namespace mlir::segops::cpu {

/// The items of an op with offsets, by position. If it has an `order`, what
/// their scalars are computed from, such as a gather's row numbers and weights,
/// would be read out of order. So that is collected first, while no rows pass
/// through the cache to evict it.
class GroupedItems {
public:
  GroupedItems(const Plan &plan, Index count);

  /// Also starts to fetch the value of an item some way past `position`.
  RowState getState(Index position) const;

private:
  void collect() const;
  Index getNumber(Index position, Checks checks) const;
  Values getScalars(Index position, Checks checks) const;

  const Plan &plan;
  Emitter &e;
  Scratch scratch;
  Index count;
  /// Values of the op's `item` region, and for each its value at each position.
  Values collected, arrays;
};

} // namespace mlir::segops::cpu

#endif // SEGOPS_LIB_TARGET_CPU_KEYEDREDUCE_GROUPEDITEMS_H
