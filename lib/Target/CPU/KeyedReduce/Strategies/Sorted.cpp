//===- Sorted.cpp - Keys that come roughly in order -----------------------===//
//
// The items of a bucket lie in one range of all the items, so they need no
// sort.
//
//   find each bucket's range of the items, from samples
//   if the ranges overlap much: give up, for another strategy
//   parallel for each bucket, or each piece of a hot one:
//     for each item in its range: check it; if it is the bucket's own, add it
//     commit the bucket's keys, or keep the piece's result
//   merge the pieces
//   if an item lay outside its bucket's range: start again, with exact ranges
//
// An update cannot start again. Its ranges are exact from the start, and
// finding them checks every item.
//
//===----------------------------------------------------------------------===//

#include "Target/CPU/KeyedReduce/ItemRange.h"
#include "Target/CPU/KeyedReduce/KeyRanges.h"
#include "Target/CPU/KeyedReduce/Schedule.h"
#include "Target/CPU/KeyedReduce/Strategy.h"

#include "Builder/LoopState.h"

using namespace mlir;
using namespace mlir::segops;
using namespace mlir::segops::cpu;

static void reducePiece(const Plan &plan, const Schedule &schedule,
                        const Schedule::Piece &piece, const ItemRange &items) {
  // Wide rows are bound by how many cache misses a core can have in flight. A
  // table takes a share of those; a run takes none.
  Bool isDone = plan.e.boolean(false);
  if (plan.op.getFresh() && !plan.isCheapToMove)
    isDone = items.emitRuns([&](Index row, const RowState &state) {
      schedule.flush(piece, row, state);
    });
  plan.e.when(!isDone, [&] {
    schedule.accumulate(piece, [&](const Table &table) { items.addTo(table); });
  });
}

/// Returns whether some item lay outside its bucket's range, and so was missed.
/// That cannot happen unless `mayMiss`.
static Bool reduceRanges(const Plan &plan, const Buckets &buckets,
                         const Ranges &ranges, bool mayMiss) {
  Emitter &e = plan.e;
  Schedule schedule(plan, buckets, ranges);
  Scratch scratch(e);
  Value hasMissed = scratch.allocate(e.getIndexType(), schedule.getNumPieces());
  schedule.run("sorted", [&](const Schedule::Piece &piece) {
    auto onForeign = [&](Index item, Index key) {
      Index first = e.loadIndex(ranges.first, {key >> buckets.shift});
      Index last = e.loadIndex(ranges.last, {key >> buckets.shift});
      e.when(!(item - first).isBelow(last - first),
             [&] { e.store(e.index(1), hasMissed, {piece.number}); });
    };
    e.store(e.index(0), hasMissed, {piece.number});
    reducePiece(plan, schedule, piece,
                ItemRange(plan, piece,
                          mayMiss ? ItemRange::ForeignFn(onForeign) : nullptr));
  });
  Index numMissed =
      e.foldIndex(0, schedule.getNumPieces(), 0, [&](Index piece, Index sum) {
        return sum + e.loadIndex(hasMissed, {piece});
      });
  return numMissed > 0;
}

Bool cpu::emitSorted(const Plan &plan) {
  struct Progress {
    Bool triesAgain, isExact, areKeysSorted;
    auto fields() { return std::tie(triesAgain, isExact, areKeysSorted); }
  };
  Emitter &e = plan.e;
  Buckets buckets(plan);
  Ranges ranges(buckets);
  bool trustsSamples = plan.op.getFresh() && canDeferChecks(plan.op.getItem());
  Bool yes = e.boolean(true), no = e.boolean(false);
  auto attempt = [&](const Progress &progress) {
    Bool areSorted = emitKeyRanges(plan, buckets, ranges, progress.isExact);
    Bool hasMissed = choose(
        areSorted,
        [&] { return reduceRanges(plan, buckets, ranges, trustsSamples); },
        [&] { return no; });
    return Progress{
        .triesAgain = hasMissed, .isExact = yes, .areKeysSorted = areSorted};
  };
  auto goesOn = [](const Progress &progress) { return progress.triesAgain; };
  Progress last = trustsSamples
                      ? repeat(e, Progress{yes, no, no}, goesOn, attempt)
                      : attempt({yes, yes, no});
  return last.areKeysSorted;
}
