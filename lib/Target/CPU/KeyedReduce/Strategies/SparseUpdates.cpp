//===- SparseUpdates.cpp - Staged updates to a few of many rows -----------===//
//
// An update with a `finish` must combine all the items of a key before it meets
// the old row. A table would cost time for every key, even for those that no
// item names. Hashing costs time only for the items.
//
//   check the items, and sort them stably by bucket
//   parallel for each piece of a hot bucket: add its entries to a table
//   and for each other bucket:
//     chain the entries of each row together, through a hash table of the rows
//     for each chain: combine its entries, and commit the key
//   merge the pieces
//
//===----------------------------------------------------------------------===//

#include "Target/CPU/KeyedReduce/Partition.h"
#include "Target/CPU/KeyedReduce/Prefetch.h"
#include "Target/CPU/KeyedReduce/Schedule.h"
#include "Target/CPU/KeyedReduce/Strategy.h"

#include "Builder/LoopState.h"
#include "Target/CPU/Hints.h"

using namespace mlir;
using namespace mlir::segops;
using namespace mlir::segops::cpu;

/// In `next`: the end of a chain, and an entry that has been combined. The
/// former also marks an empty cell of the hash table.
static constexpr int64_t kNone = -1, kDone = -2;

/// 2^32 divided by the golden ratio, which spreads neighbouring rows evenly.
static constexpr int64_t kHashFactor = 0x9E3779B1;

/// Sets `next` for each of a task's entries, to the next one of the same row.
/// The task's hash table starts at cell `2 * task.begin` of `cells`.
static void emitChains(Emitter &e, const Entries &entries, const Task &task,
                       Value cells, Value next) {
  Index firstCell = task.begin * 2;
  Index numCells = ((task.end - task.begin) * 2).min(task.numRows);
  e.forRange(0, numCells, [&](Index cell) {
    e.store(e.index(kNone), cells, {firstCell + cell});
  });
  auto getHead = [&](Index cell) {
    return e.loadIndex(cells, {firstCell + cell});
  };
  e.forRange(0, task.end - task.begin, Loop::Rolled, [&](Index fromEnd) {
    Index entry = task.end - 1 - fromEnd, row = entries.loadRow(entry);
    Index hash = (((row * kHashFactor) & UINT32_MAX) * numCells) >> 32;
    auto isOfAnotherRow = [&](Index cell) {
      Index head = getHead(cell);
      return entries.loadRow(e.select(head == kNone, entry, head)) != row;
    };
    auto probe = [&](Index cell) {
      return e.select(cell + 1 == numCells, 0, cell + 1);
    };
    Index cell = repeat(e, e.select(numCells == task.numRows, row, hash),
                        isOfAnotherRow, probe);
    e.store(getHead(cell), next, {entry});
    e.store(entry, cells, {firstCell + cell});
  });
}

static void emitRuns(const Plan &plan, const Entries &entries, const Task &task,
                     Value next, const Table &run) {
  Emitter &e = plan.e;
  Index zero = e.index(0), distance = getPrefetchDistance(plan);
  auto add = [&](Index entry) {
    run.merge(zero, entries.loadState(entry));
    Index following = e.loadIndex(next, {entry});
    e.store(e.index(kDone), next, {entry});
    return following;
  };
  e.forRange(task.begin, task.end, Loop::Rolled, [&](Index first) {
    Index later = (first + distance).min(task.end - 1);
    entries.prefetchValue(later);
    emitRowPrefetch(e, plan.op.getDest(),
                    {task.firstKey + entries.loadRow(later)});
    e.when(e.loadIndex(next, {first}) != kDone, [&] {
      run.clear(zero);
      repeat(e, first, [](Index entry) { return entry != kNone; }, add);
      plan.commit(task.firstKey + entries.loadRow(first), run.read(zero));
    });
  });
}

void cpu::emitSparseUpdates(const Plan &plan) {
  Emitter &e = plan.e;
  Buckets buckets(plan);
  Ranges ranges(buckets);
  Entries entries(plan, buckets, Entries::choosePayload(plan), plan.numItems);
  emitPartition(plan, buckets, entries, ranges);

  Schedule schedule(plan, buckets, ranges);
  Scratch scratch(e);
  Table runs = Table::allocate(scratch, plan, plan.getLayoutOfTotals(),
                               e.index(1), schedule.getNumPieces());
  Value cells = scratch.allocate(e.getIndexType(), plan.numItems * 2);
  Value next = scratch.allocate(e.getIndexType(), plan.numItems);
  schedule.run("sparse updates", [&](const Schedule::Piece &piece) {
    schedule.accumulateIfHot(
        piece, [&](const Table &table) { entries.addTo(table, piece); },
        [&] {
          emitChains(e, entries, piece, cells, next);
          emitRuns(plan, entries, piece, next, runs[piece.number]);
        });
  });
}
