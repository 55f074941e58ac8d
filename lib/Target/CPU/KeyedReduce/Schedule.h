//===- Schedule.h - A task for each bucket, or for each piece ---*- C++ -*-===//

#ifndef SEGOPS_LIB_TARGET_CPU_KEYEDREDUCE_SCHEDULE_H
#define SEGOPS_LIB_TARGET_CPU_KEYEDREDUCE_SCHEDULE_H

#include "Buckets.h"
#include "Partials.h"

namespace mlir::segops::cpu {

/// Makes a task of each bucket. A hot bucket, one with too many items, becomes
/// several pieces instead, whose results are merged in the order of their
/// items. For an inexact reduction those cuts depend on shapes and keys alone,
/// so its bits never depend on the number of threads.
class Schedule {
public:
  Schedule(const Plan &plan, const Buckets &buckets, const Ranges &ranges);

  struct Piece : Task {
    Index number;
    /// Which of the partial results it makes, or -1 if it is a whole bucket.
    Index partial;
  };

  /// Runs `body` for each piece, in parallel, and then the merges. `body` calls
  /// `accumulate`, or `flush` for each row.
  void run(StringRef strategy, function_ref<void(const Piece &)> body) const;

  /// Gives `addItems` a table for the piece, and disposes of what it has added.
  void accumulate(const Piece &piece,
                  function_ref<void(const Table &)> addItems) const;
  /// Likewise for a piece of a hot bucket. For a whole one it emits
  /// `otherwise`.
  void accumulateIfHot(const Piece &piece,
                       function_ref<void(const Table &)> addItems,
                       function_ref<void()> otherwise) const;
  void flush(const Piece &piece, Index row, const RowState &state) const;

  Index getNumPieces() const { return counts.pieces; }

private:
  struct Counts {
    Index pieces, merges, partials;
    auto fields() { return std::tie(pieces, merges, partials); }
  };
  Counts emitPieces(const Ranges &ranges);

  const Plan &plan;
  const Buckets &buckets;
  Scratch scratch;
  /// Matrices with a row for each piece, and for each bucket that is merged.
  Value pieces, merges;
  Counts counts;
  Partials partials;
};

} // namespace mlir::segops::cpu

#endif // SEGOPS_LIB_TARGET_CPU_KEYEDREDUCE_SCHEDULE_H
