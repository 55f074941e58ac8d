//===- Partials.h - The results of pieces, and their merging ----*- C++ -*-===//

#ifndef SEGOPS_LIB_TARGET_CPU_KEYEDREDUCE_PARTIALS_H
#define SEGOPS_LIB_TARGET_CPU_KEYEDREDUCE_PARTIALS_H

#include "Table.h"

#include "Target/CPU/Parallel/Tasks.h"

namespace mlir::segops::cpu {

/// A table for each piece. It allocates all that it needs at once, so that an
/// update cannot fail half way.
class Partials {
public:
  /// For `numPieces` pieces in all, of `numMerges` buckets with up to
  /// `maxRows`.
  Partials(const Plan &plan, Index maxRows, Index numPieces, Index numMerges);

  Table operator[](Index piece) const { return tables[piece]; }

  /// A bucket, and its pieces in the order of their items.
  struct Merge {
    Index firstKey, numRows, firstPiece, numPieces;
  };
  /// Commits the keys of each bucket.
  void emitMerges(function_ref<Merge(Index number)> getMerge) const;

private:
  const Plan &plan;
  Scratch scratch;
  Index numMerges, blockRows;
  /// Of a bucket's rows. Each is a task, which has a table of totals.
  Chunks chunks;
  Table tables, totals;
};

/// Cuts the items into pieces, lets a task write the state of every key into a
/// table for each, and commits the merge of those. `strategy` is for the trace.
void reduceInPieces(
    const Plan &plan, StringRef strategy,
    function_ref<void(Index begin, Index end, const Table &result)> reduce);

} // namespace mlir::segops::cpu

#endif // SEGOPS_LIB_TARGET_CPU_KEYEDREDUCE_PARTIALS_H
