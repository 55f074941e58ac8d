//===- WideRows.cpp - Wide rows, fetched in the order of keys -------------===//
//
// A wide or gathered row costs too much to move, so only what leads to it is
// sorted. Such rows are bound by how many cache misses a core can have in
// flight. A table would take a share of those; a run takes none.
//
//   check the items, and sort their scalars stably by bucket
//   parallel for each bucket, or each piece of a hot one:
//     sort its entries by row
//     for each row:
//       for each entry of its run: prefetch a later value, and add this one
//       commit the key, or keep the piece's result
//   merge the pieces
//
// An update may not allocate once it has begun to write. It leaves out the
// second sort, and adds each value to its row of the destination.
//
//===----------------------------------------------------------------------===//

#include "Target/CPU/KeyedReduce/Partition.h"
#include "Target/CPU/KeyedReduce/Prefetch.h"
#include "Target/CPU/KeyedReduce/Run.h"
#include "Target/CPU/KeyedReduce/Schedule.h"
#include "Target/CPU/KeyedReduce/Strategy.h"

#include "Builder/LoopState.h"
#include "Target/CPU/Hints.h"

using namespace mlir;
using namespace mlir::segops;
using namespace mlir::segops::cpu;

/// A stable counting sort of a task's entries by row, to the start of `to`.
/// It leaves the end of each row's entries in `next`.
static void emitSortByRow(Emitter &e, const Entries &from, const Task &task,
                          const Entries &to, Value next) {
  auto advance = [&](Index row) {
    Index position = e.loadIndex(next, {row});
    e.store(position + 1, next, {row});
    return position;
  };
  e.forRange(0, task.numRows,
             [&](Index row) { e.store(e.index(0), next, {row}); });
  e.forRange(task.begin, task.end, Loop::Rolled, [&](Index entry) {
    advance(from.loadRow(entry));
    from.prefetch(entry, kReadAhead);
  });
  e.foldIndex(0, task.numRows, Loop::Rolled, 0, [&](Index row, Index sum) {
    Index count = e.loadIndex(next, {row});
    e.store(sum, next, {row});
    return sum + count;
  });
  e.forRange(task.begin, task.end, Loop::Rolled, [&](Index entry) {
    Index row = from.loadRow(entry), position = advance(row);
    to.store(position, row, from.loadScalars(entry));
  });
}

static void emitRuns(const Plan &plan, const Buckets &buckets,
                     const Entries &entries, const Task &task, FlushFn flush) {
  Emitter &e = plan.e;
  Index count = task.end - task.begin, distance = getPrefetchDistance(plan);
  Entries sorted(plan, buckets, Entries::Payload::Scalars, count);
  Scratch scratch(e);
  Value ends = scratch.allocate(e.getIndexType(), task.numRows);
  emitSortByRow(e, entries, task, sorted, ends);

  Run run(plan);
  auto getItem = [&](Index entry) {
    Values later = sorted.loadScalars((entry + distance).min(count - 1));
    return getStateAndPrefetch(plan, sorted.loadScalars(entry), later);
  };
  e.foldIndex(0, task.numRows, 0, [&](Index row, Index first) {
    Index last = e.loadIndex(ends, {row});
    flush(row, run.combine(first, last, getItem));
    return last;
  });
}

void cpu::emitWideRows(const Plan &plan) {
  Buckets buckets(plan);
  Ranges ranges(buckets);
  Entries entries(plan, buckets, Entries::Payload::Scalars, plan.numItems);
  emitPartition(plan, buckets, entries, ranges);
  Schedule schedule(plan, buckets, ranges);
  schedule.run("wide rows", [&](const Schedule::Piece &piece) {
    if (!plan.op.getFresh())
      return schedule.accumulate(
          piece, [&](const Table &table) { entries.addTo(table, piece); });
    emitRuns(plan, buckets, entries, piece,
             [&](Index row, const RowState &state) {
               schedule.flush(piece, row, state);
             });
  });
}
