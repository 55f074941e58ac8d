//===- ItemRange.h - Combining items where they lie -------------*- C++ -*-===//

#ifndef SEGOPS_LIB_TARGET_CPU_KEYEDREDUCE_ITEMRANGE_H
#define SEGOPS_LIB_TARGET_CPU_KEYEDREDUCE_ITEMRANGE_H

#include "Buckets.h"
#include "Table.h"

namespace mlir::segops::cpu {

/// The least and the greatest key of some items. Both are -1 if there is none.
struct KeyBounds {
  Index least, greatest;
};

/// Dropped items count for neither bound. An item that fails its checks is an
/// error if `reportsErrors`, and otherwise leaves no bounds.
KeyBounds emitKeyBounds(const Plan &plan, Index begin, Index end,
                        Bool reportsErrors);

/// A task's range of the items. It checks them all, and passes over those that
/// are dropped or are not of its bucket.
class ItemRange {
public:
  /// Hears of each item that belongs to another bucket.
  using ForeignFn = function_ref<void(Index item, Index key)>;

  ItemRange(const Plan &plan, const Task &task, ForeignFn onForeign = nullptr)
      : plan(plan), e(plan.e), task(task), onForeign(onForeign) {}

  /// Adds each item to its row of `table`.
  void addTo(const Table &table) const;

  /// Combines the run of items of each row, and flushes every row. Returns
  /// whether the items were in order; if not, what it flushed is wrong.
  Bool emitRuns(FlushFn flush) const;

private:
  struct Candidate {
    /// Whether the item passes its checks and is in the task's bucket.
    Bool isOwn;
    /// Whether it passes them and is not dropped.
    Bool isKept;
    /// Its key less the bucket's first.
    Index row;
    Values scalars;
  };
  Candidate inspect(Index item) const;
  void passOver(Index item) const;
  Bool hasLargeTable() const;
  void prefetch(const Table &table, Index number) const;
  Candidate inspectInBlock(Index number) const;
  void addItem(const Table &table, Index number) const;
  void addBlock(const Table &table, Index first) const;

  const Plan &plan;
  Emitter &e;
  Task task;
  ForeignFn onForeign;
};

} // namespace mlir::segops::cpu

#endif // SEGOPS_LIB_TARGET_CPU_KEYEDREDUCE_ITEMRANGE_H
