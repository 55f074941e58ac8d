//===- Schedule.cpp - A task for each bucket, or for each piece -----------===//

#include "Schedule.h"
#include "Strategy.h"
#include "Thresholds.h"

#include "Builder/LoopState.h"
#include "Target/CPU/Vector/Rows.h"

using namespace mlir;
using namespace mlir::segops;
using namespace mlir::segops::cpu;

static void storeRow(Emitter &e, Value matrix, Index row,
                     ArrayRef<Index> fields) {
  for (auto [column, field] : llvm::enumerate(fields))
    e.store(field, matrix, {row, e.index(static_cast<int64_t>(column))});
}

template <size_t Size>
static std::array<Index, Size> loadRow(Emitter &e, Value matrix, Index row) {
  std::array<Index, Size> fields;
  for (auto [column, field] : llvm::enumerate(fields))
    field = e.loadIndex(matrix, {row, e.index(static_cast<int64_t>(column))});
  return fields;
}

Schedule::Schedule(const Plan &plan, const Buckets &buckets,
                   const Ranges &ranges)
    : plan(plan), buckets(buckets), scratch(plan.e), counts(emitPieces(ranges)),
      partials(plan, buckets.maxRows, counts.partials, counts.merges) {}

Schedule::Counts Schedule::emitPieces(const Ranges &ranges) {
  Emitter &e = plan.e;
  Index pieceLength = getPieceLength(plan, buckets.maxRows, buckets.count);
  // The ranges add up to less than twice the items.
  Index maxPieces = plan.numItems * 2 / pieceLength + buckets.count;
  pieces = scratch.allocate(e.getIndexType(), {maxPieces, e.index(4)});
  merges = scratch.allocate(e.getIndexType(), {buckets.count, e.index(3)});

  auto addBucket = [&](Index bucket, const Counts &before) {
    Index first = e.loadIndex(ranges.first, {bucket});
    Index last = e.loadIndex(ranges.last, {bucket});
    // Fresh rows must be filled even if nothing lands in them.
    Index numPieces =
        (last - first).ceilDiv(pieceLength).max(plan.op.getFresh() ? 1 : 0);
    Index length = (last - first).ceilDiv(numPieces.max(1));
    Bool isMerged = last - first > pieceLength;
    e.forRange(0, numPieces, [&](Index piece) {
      Index begin = (first + piece * length).min(last);
      storeRow(e, pieces, before.pieces + piece,
               {bucket, begin, (begin + length).min(last),
                e.select(isMerged, before.partials + piece, -1)});
    });
    // The next bucket overwrites this, unless it is counted.
    storeRow(e, merges, before.merges, {bucket, before.partials, numPieces});
    return Counts{.pieces = before.pieces + numPieces,
                  .merges = before.merges + e.select(isMerged, 1, 0),
                  .partials =
                      before.partials + e.select(isMerged, numPieces, 0)};
  };
  Index zero = e.index(0);
  return fold(e, 0, buckets.count, Counts{zero, zero, zero}, addBucket);
}

void Schedule::run(StringRef strategy,
                   function_ref<void(const Piece &)> body) const {
  Emitter &e = plan.e;
  emitTrace(e, strategy, buckets.count, counts.merges, counts.pieces);
  forEachTask(e, counts.pieces, [&](Index number) {
    auto [bucket, begin, end, partial] = loadRow<4>(e, pieces, number);
    body({{begin, end, buckets.getFirstKey(bucket), buckets.getNumRows(bucket)},
          number,
          partial});
  });
  partials.emitMerges([&](Index number) {
    auto [bucket, firstPiece, numPieces] = loadRow<3>(e, merges, number);
    return Partials::Merge{buckets.getFirstKey(bucket),
                           buckets.getNumRows(bucket), firstPiece, numPieces};
  });
}

void Schedule::accumulateIfHot(const Piece &piece,
                               function_ref<void(const Table &)> addItems,
                               function_ref<void()> otherwise) const {
  plan.e.when(
      piece.partial >= 0,
      [&] { partials[piece.partial].fill(piece.numRows, addItems); },
      otherwise);
}

void Schedule::accumulate(const Piece &piece,
                          function_ref<void(const Table &)> addItems) const {
  Emitter &e = plan.e;
  if (!plan.op.getFresh())
    return accumulateIfHot(piece, addItems, [&] {
      addItems(Table::getDest(plan, piece.firstKey));
    });

  // The next task of this thread gets the same memory, still in cache.
  Index numRows = skew(piece.numRows);
  Scratch own(e);
  Table table = Table::allocate(own, plan, plan.layout, numRows);
  table.getSkewed().fill(numRows, addItems);
  auto forEachState = [&](FlushFn take) {
    forEachSkewedBlock(piece.numRows, [&](Index first, Index length) {
      Index firstRow = skew(first);
      forEachRow(e, plan.width, 0, length,
                 [&](Index n) { take(first + n, table.read(firstRow + n)); });
    });
  };
  auto keep = [&](Index row, const RowState &state) {
    partials[piece.partial].write(row, state);
  };
  auto commit = [&](Index row, const RowState &state) {
    plan.commit(piece.firstKey + row, state);
  };
  e.when(
      piece.partial >= 0, [&] { forEachState(keep); },
      [&] { forEachState(commit); });
}

void Schedule::flush(const Piece &piece, Index row,
                     const RowState &state) const {
  plan.e.when(
      piece.partial >= 0, [&] { partials[piece.partial].write(row, state); },
      [&] { plan.commit(piece.firstKey + row, state); });
}
