//===- ManyKeys.cpp - Narrow rows, sorted into buckets --------------------===//
//
// A table of every key would not fit in cache, and each item would miss. Moving
// a narrow value in order costs less than that.
//
//   check the items, and sort their values stably by bucket
//   parallel for each bucket, or each piece of a hot one:
//     for each of its values: add it to table[row]
//     commit the bucket's keys, or keep the piece's result
//   merge the pieces
//
//===----------------------------------------------------------------------===//

#include "Target/CPU/KeyedReduce/Partition.h"
#include "Target/CPU/KeyedReduce/Schedule.h"
#include "Target/CPU/KeyedReduce/Strategy.h"

using namespace mlir;
using namespace mlir::segops;
using namespace mlir::segops::cpu;

void cpu::emitManyKeys(const Plan &plan) {
  Buckets buckets(plan);
  Ranges ranges(buckets);
  Entries entries(plan, buckets, Entries::choosePayload(plan), plan.numItems);
  emitPartition(plan, buckets, entries, ranges);
  Schedule schedule(plan, buckets, ranges);
  schedule.run("many keys", [&](const Schedule::Piece &piece) {
    schedule.accumulate(
        piece, [&](const Table &table) { entries.addTo(table, piece); });
  });
}
