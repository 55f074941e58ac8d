//===- Plan.h - What follows from the sizes of a reduction ------*- C++ -*-===//

#ifndef SEGOPS_LIB_TARGET_CPU_KEYEDREDUCE_PLAN_H
#define SEGOPS_LIB_TARGET_CPU_KEYEDREDUCE_PLAN_H

#include "Builder/KeyOrder.h"
#include "HeadValues.h"
#include "Target/Common/Reduction.h"

#include <functional>

namespace mlir::segops::cpu {

/// The state of a row, or of one item, as it is read from somewhere. Both
/// members are in the form of `Reduction`'s parts. A sum may be of its wide
/// type.
struct RowState {
  Values perRow;
  std::function<Values(const Column &)> getColumn;
  /// The shape in which the row is best read, unless it is flat.
  ArrayRef<Index> shape = {};
};

/// How a table stores its accumulators. A sum in `f32` would drift, so it is
/// either wide, or carried into a wide one every `kMostNarrowTerms` items.
struct Layout {
  Type getType(const Accumulator &accumulator) const;

  bool isWide = false;
  bool carries = false;
  /// The type of a row's number of items, or null. That counter stands for
  /// every accumulator that is a count, and says when to carry.
  Type counterType = {};
  /// Whether the counter lies beside the only accumulator, in one more column.
  bool hasCounterColumn = false;
};

/// What every strategy knows before it looks at a key.
class Plan : public Reduction {
public:
  Plan(Emitter &e, KeyedReduceOp op);

  /// The state of an item alone. Only for use in a task.
  RowState getState(ValueRange scalars) const;
  /// Whether an item's value for `accumulator` depends on nothing.
  bool isConstant(const Accumulator &accumulator) const;

  /// The inputs of which each item reads its own row.
  Values getPerItemArrays() const;
  /// Starts to fetch what the items some way past these `count` read in order.
  void readAhead(Index first, int64_t count = 1) const;

  /// Writes what all the items of `key` combine to, to the destinations.
  void commit(Index key, const RowState &state) const;

  /// The loops over the accumulators per column, if there are any. An empty
  /// `shape` is flat.
  void forEachColumn(ArrayRef<Index> shape,
                     function_ref<void(const Column &)> body) const;

  /// Samples the keys. If that is not safe, it supposes that they may ascend.
  KeyOrder emitSampledOrder() const;

  /// The layout for merging partial results, which neither drifts nor carries.
  Layout getLayoutOfTotals() const;
  /// The fewest items for each row that make a table worth its cost.
  Index getLeastItemsPerRow() const;
  /// Whether rows are so tiny that items are checked and added in batches.
  bool takesBatches() const;

  bool hasCount, mayDrift;
  /// Whether the order of a key's items changes at most the rounding.
  bool commutes;
  /// Whether it is an update whose items cannot go straight into `dest`.
  bool isStaged;
  /// Whether a row fits a cache line.
  Bool isNarrow;
  /// Whether an item's value costs less to move than to look up later.
  bool isCheapToMove;
  /// Whether a row is one element, which takes an `exp` or the like to add.
  bool hasScalarPolynomials;
  /// The first scalar that is an index into an array, with that array's size.
  struct Position {
    size_t scalar;
    Index bound;
  };
  std::optional<Position> position;
  /// That of a table which takes items.
  Layout layout;

  /// Roughly what an item's value reads.
  Index valueBytes;
  /// What a table takes for one key, and for all.
  Index rowBytes, tableBytes;
  /// The most tasks that the work is worth.
  Index maxTasks;
  /// Whether all the work, with a table of every key if it needs one, is worth
  /// only one task.
  Bool isSmall;
  /// The threads to plan for, and the most pieces that they could use.
  Index numThreads, maxPieces;

private:
  HeadValues heads;
};

} // namespace mlir::segops::cpu

#endif // SEGOPS_LIB_TARGET_CPU_KEYEDREDUCE_PLAN_H
