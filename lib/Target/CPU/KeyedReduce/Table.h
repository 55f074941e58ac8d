//===- Table.h - Rows of accumulators in memory -----------------*- C++ -*-===//

#ifndef SEGOPS_LIB_TARGET_CPU_KEYEDREDUCE_TABLE_H
#define SEGOPS_LIB_TARGET_CPU_KEYEDREDUCE_TABLE_H

#include "Plan.h"

namespace mlir::segops::cpu {

/// The row of `key` in a table that skips one now and then, so that keys which
/// are a power of two apart fall into different sets of the cache.
Index skew(Index key);

/// Visits the first `numKeys` keys in blocks whose skewed rows are consecutive.
void forEachSkewedBlock(Index numKeys,
                        function_ref<void(Index firstKey, Index length)> body);

/// A handle to the states of some keys, which are numbered from 0 as its rows.
class Table {
public:
  static Table allocate(Scratch &scratch, const Plan &plan,
                        const Layout &layout, Index numRows);
  /// Several tables that share no cache line. `operator[]` gives each.
  static Table allocate(Scratch &scratch, const Plan &plan,
                        const Layout &layout, Index numRows, Index numTables);
  /// One row that takes items, in registers if it fits. Only for use in a task.
  static Table allocateRow(Scratch &scratch, const Plan &plan);
  /// The rows of an update's destination, from that of `firstKey` on.
  static Table getDest(const Plan &plan, Index firstKey);

  /// The same rows, which `add` and `prefetch` reach by skewed keys.
  Table getSkewed() const;
  Table operator[](Index number) const;
  /// Sets rows to the initial state.
  void clear(Index row) const;
  void clear(IndexOperand begin, IndexOperand end) const;
  /// Combines one more item into a row.
  void add(Index row, const RowState &item) const;
  /// Brings back what `add` has carried. Call it once, after the last `add`.
  void settle(Index row) const;
  /// Clears the first rows, lets `addItems` add to them, and settles them. Only
  /// for use in a task.
  void fill(Index numRows, function_ref<void(const Table &)> addItems) const;

  RowState read(Index row) const;
  void write(Index row, const RowState &state) const;
  /// Writes the one row of a narrower table, from `firstColumn` on.
  void write(Index row, Index firstColumn, const Table &block) const;
  /// Combines the state of later items into a row, without carrying.
  void merge(Index row, const RowState &later) const;

  void prefetch(Index row) const;

private:
  /// A matrix that holds one accumulator of one or more tables.
  struct Array {
    Value memref = {};
    Index firstRow = {}, rowsPerTable = {};
  };

  Table(const Plan &plan, const Layout &layout);
  void
  createArrays(function_ref<Array(Type, Index width, bool isCarried)> create);
  SmallVector<Array *> getArrays();

  Value load(const Array &array, Index row, IndexOperand column) const;
  void store(Value element, const Array &array, Index row,
             IndexOperand column) const;
  Index loadCounter(Index row) const;
  void storeCounter(Index count, Index row) const;
  Values load(Part part, Index row, IndexOperand column) const;
  void store(Part part, ArrayRef<Value> state, Index row,
             IndexOperand column) const;
  Values combine(Part part, Values earlier, Values later) const;
  /// `merge`, where it is not part of a loop over rows that is vectorised.
  void mergeItem(Index row, const RowState &item) const;
  void forEachCarriedSum(
      function_ref<void(const Accumulator &, Index column)> body) const;

  const Plan &plan;
  Emitter &e;
  Layout layout;
  bool isOnStack = false, isSkewed = false;
  /// One for each accumulator. Those of a count are empty, and so are the
  /// carried sums of an accumulator that cannot drift.
  SmallVector<Array> states, carried;
  Array counter;
  /// During `fill`, a flag in memory that says whether any row has carried.
  Value hasCarried;
};

} // namespace mlir::segops::cpu

#endif // SEGOPS_LIB_TARGET_CPU_KEYEDREDUCE_TABLE_H
