//===- KeyedReduce.h - The GPU kernels of keyed_reduce ----------*- C++ -*-===//
//
// A *group* of neighbouring lanes works on one row at a time, each lane on a
// short vector of it, so that a warp's loads are coalesced. A row too wide for
// a warp is cut into *chunks*, which are independent of each other.
//
// Where one plain accumulator and counts are all the state, groups walk the
// items and combine them into a table with atomics (AtomicReduce). For any
// other state, for the same bits on every run, for large sums of wide `f32`
// rows, and over offsets, each row is combined in a fixed order and written
// once (OrderedReduce).
//
//===----------------------------------------------------------------------===//

#ifndef SEGOPS_LIB_TARGET_CUDA_KEYEDREDUCE_KEYEDREDUCE_H
#define SEGOPS_LIB_TARGET_CUDA_KEYEDREDUCE_KEYEDREDUCE_H

#include "GroupingChecks.h"
#include "Target/CUDA/Kernels.h"
#include "Target/CUDA/Vectors.h"

#include "Target/Common/Reduction.h"

namespace mlir::segops::simt {

/// How many items a lane loads before it uses any: at 16 bytes each, enough in
/// flight to hide the latency of memory, in few enough registers.
inline constexpr int64_t kBatchSize = 4;

/// Whether each column has one plain accumulator, and the row only counts.
bool hasPlainState(const Reduction &reduction);

/// How lanes cover a row that is not empty. A lane's *state* is `Values`: a
/// vector of the first accumulator that it holds, then one of the second, and
/// so on.
class RowLanes {
public:
  RowLanes(const Reduction &reduction, ArrayRef<Accumulator> held,
           int64_t vectorLength);

  /// The longest vector that the types and the static sizes of the op allow.
  static int64_t getLongestVector(const Reduction &reduction, bool isOrdered);

  /// Emits `body` for such vectors if sizes and alignment allow, and, if that
  /// is known only at run time, for single elements too. Lanes hold every
  /// accumulator, but for the counts of a plain state.
  static void choose(const Reduction &reduction, bool isOrdered,
                     function_ref<void(const RowLanes &)> body);

  /// Whether a kernel that keeps `numStates` states and a batch of items needs
  /// few enough registers for half occupancy.
  bool isLight(int64_t numStates) const;

  /// How many whole states a lane loads before it uses any.
  int64_t getBatchSize() const {
    return vectorLength > kBatchSize ? kBatchSize / 2 : kBatchSize;
  }

  /// The first column of a lane's vector. It may be past the end of the row.
  Index getColumn(Index chunk, Index lane) const {
    return ((chunk << groupShift) + getLaneInGroup(lane)) * vectorLength;
  }
  Index getLaneInGroup(Index lane) const {
    return lane & ((e.index(1) << groupShift) - 1);
  }

  /// That of the first accumulator, which must have one.
  Combiner getCombiner() const;

  Values emitIdentity() const;
  /// `earlier` with `later` combined in, if `condition` holds.
  Values emitCombine(ValueRange earlier, ValueRange later,
                     Bool condition) const;
  /// What the `value` region gives for an item, by vector loads where it can.
  Values inlineValues(Index column, ValueRange scalars) const;
  Values load(Value matrix, Index row, Index column) const;
  void store(ValueRange elements, Value matrix, Index row, Index column) const;

  /// Writes the result for a key, of which `countItems` knows the number of
  /// items.
  void finish(Values state, Index key, Index column,
              function_ref<Index()> countItems) const;

  /// A kernel that runs `body` once for each vector of `count` rows.
  void launchEach(StringRef name, Index count,
                  function_ref<void(Index row, Index column)> body) const;

  Emitter &e;
  const Reduction &reduction;
  mutable KeyedReduceOp op;
  ArrayRef<Accumulator> held;
  int64_t vectorLength;
  Index width;
  /// A group has `1 << groupShift` lanes.
  Index groupShift;
  Index numChunks;

private:
  /// The state of column `n` of a lane, with null for what `state` lacks.
  Values getElement(ValueRange state, int64_t n) const;
};

/// Accumulators that many threads update, in global or shared memory.
struct Table {
  Value values;
  /// Null unless the state has a count.
  Value counts;

  /// The elements of a table that is not a destination. It has those that
  /// atomics are native for, and in which a sum does not drift.
  static Type getElementType(const RowLanes &lanes, bool isShared);

  void clear(const RowLanes &lanes, Index row, Index column) const;
  /// In the accumulator's own type.
  Values read(const RowLanes &lanes, Index row, Index column) const;
  /// Whether `filter` reads the table.
  bool hasFilter(const RowLanes &lanes) const;
  /// A lane's vector, with the identity for what cannot change the row.
  Values filter(const RowLanes &lanes, Index row, Index column,
                ValueRange elements) const;
  /// Atomically combines into a row what `filter` has given, or a total of
  /// that. The identity is left out.
  void combine(const RowLanes &lanes, Index row, Index column,
               ValueRange elements) const;
  void addCount(Emitter &e, Index row, Index count) const;
};

/// Whether `element` has other bits than the identity of the first accumulator.
Bool emitIsSet(const RowLanes &lanes, Value element);

/// Combines the items into `table`, which is in global memory.
void emitAtomicReduce(const RowLanes &lanes, const Table &table, Checks checks,
                      Strategy forced);

/// Does all of the op, by sorting its items.
void emitSortedReduce(const Reduction &reduction);

/// Does all of the op, over its own offsets.
void emitGroupedReduce(const Reduction &reduction,
                       const GroupingChecks &checks);

} // namespace mlir::segops::simt

#endif // SEGOPS_LIB_TARGET_CUDA_KEYEDREDUCE_KEYEDREDUCE_H
