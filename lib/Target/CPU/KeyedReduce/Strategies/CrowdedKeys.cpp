//===- CrowdedKeys.cpp - Few keys, in a pattern that stalls a table -------===//
//
// `few-keys` for tiny rows, where three patterns of keys cost several times
// what uniform ones do. An update of the row that was just updated waits for
// that store. A branch on dropped items is mispredicted. And keys that are a
// power of two apart evict each other from one set of the cache.
//
//   parallel for each piece of the items:
//     cut it into lanes
//     for the next block of every lane:
//       check its items and find their rows, in vectors
//       add them to those rows, one item of each lane in turn
//     tables[piece] = the merge of what the lanes have added, in order
//   parallel for each key: commit the merge of tables[:][key]
//
//===----------------------------------------------------------------------===//

#include "Target/CPU/KeyedReduce/Crowding.h"
#include "Target/CPU/KeyedReduce/Partials.h"
#include "Target/CPU/KeyedReduce/Strategy.h"
#include "Target/CPU/KeyedReduce/Thresholds.h"

#include "Builder/LoopState.h"
#include "Target/CPU/Hints.h"
#include "Target/CPU/Vector/Blocks.h"
#include "Target/CPU/Vector/Polynomials.h"
#include "Target/CPU/Vector/Rows.h"

using namespace mlir;
using namespace mlir::segops;
using namespace mlir::segops::cpu;

namespace {
/// The scratch table of one piece. Lanes that lie far apart seldom meet at a
/// key, unless it is hot. If the order of the items is free, they share a
/// table, and have a row each for the hottest key. If not, they have a table
/// each, or else lie end to end. Dropped items go to a spare row of their lane.
class Lanes {
public:
  Lanes(const Plan &plan, const Crowding &found)
      : plan(plan), e(plan.e), hotKey(found.hotKey),
        areApart(found.repeats | e.boolean(plan.commutes)),
        numTables(plan.commutes ? e.index(1)
                                : e.select(areApart, kNumLanes, 1)),
        rowsPerTable(skew(plan.numKeys)), firstSpare(numTables * rowsPerTable),
        firstHot(firstSpare + kNumLanes) {}

  /// Combines the items from `begin` to `end` into `result`.
  void reduce(Index begin, Index end, const Table &result) const {
    Index numRows = firstHot + kNumLanes;
    Scratch scratch(e);
    Table table = Table::allocate(scratch, plan, plan.layout, numRows);
    table.fill(numRows, [&](const Table &own) { addItems(begin, end, own); });
    e.when(e.boolean(plan.commutes) & (hotKey >= 0), [&] {
      for (int64_t lane : llvm::seq(kNumLanes))
        table.merge(skew(hotKey), table.read(firstHot + lane));
    });
    mergeInto(result, table);
  }

private:
  Index getRow(Index lane, Index key) const {
    Index row = skew(key) + e.select(numTables > 1, rowsPerTable * lane, 0);
    if (plan.commutes)
      row = e.select(key == hotKey, firstHot + lane, row);
    return e.select(key >= 0, row, firstSpare + lane);
  }

  void addItems(Index begin, Index end, const Table &table) const;
  void mergeInto(const Table &result, const Table &table) const;

  const Plan &plan;
  Emitter &e;
  Index hotKey;
  Bool areApart;
  Index numTables, rowsPerTable, firstSpare, firstHot;
};
} // namespace

void Lanes::addItems(Index begin, Index end, const Table &table) const {
  Index numBlocks = (end - begin) / (kNumLanes * kBlockLength);
  Value rows = allocateOnStack(e, e.getIndexType(), {kNumLanes * kBlockLength});
  // From the block of one lane to that of the next.
  Index gap = e.select(areApart, numBlocks * kBlockLength, kBlockLength);
  auto findRows = [&](Index first) {
    return fold(
        e, 0, kNumLanes, Loop::Rolled, e.boolean(true),
        [&](Index lane, Bool before) {
          plan.readAhead(first + gap * lane, kBlockLength);
          return before & emitAllOf(e, kBlockLength, [&](Index n) {
                   auto [item, isValid] = inlineWithDeferredChecks(
                       e, plan.op.getItem(), first + gap * lane + n);
                   e.store(getRow(e.select(areApart, lane, n & (kNumLanes - 1)),
                                  item.key),
                           rows, {lane * kBlockLength + n});
                   return isValid;
                 });
        });
  };
  // Lanes that lie end to end are one lane, which is taken in order.
  auto addBatch = [&](Index first, Index batch) {
    Index at = e.select(areApart, batch, batch * kNumLanes);
    for (int64_t lane : llvm::seq(kNumLanes)) {
      Item item = plan.emitItem(first + at + e.select(areApart, gap, 1) * lane,
                                Checks::Drop);
      Index slot = at + e.select(areApart, kBlockLength, 1) * lane;
      table.add(e.loadIndex(rows, {slot}), plan.getState(item.scalars));
    }
  };
  // The first bad item may lie ahead, in an earlier lane.
  auto report = [&] {
    e.forRange(begin, end, Loop::Rolled,
               [&](Index number) { plan.emitItem(number); });
  };
  e.forRange(0, numBlocks, Loop::Rolled, [&](Index block) {
    Index first = begin + block * e.select(areApart, kBlockLength,
                                           kNumLanes * kBlockLength);
    auto addAll = [&] {
      forEachInOrder(e, kBlockLength,
                     [&](Index batch) { addBatch(first, batch); });
    };
    e.when(emitLikely(findRows(first)), addAll, report);
  });
  e.forRange(begin + numBlocks * (kNumLanes * kBlockLength), end, Loop::Rolled,
             [&](Index number) {
               Item item = plan.emitItem(number);
               table.add(getRow(e.index(kNumLanes - 1), item.key),
                         plan.getState(item.scalars));
             });
}

void Lanes::mergeInto(const Table &result, const Table &table) const {
  forEachSkewedBlock(plan.numKeys, [&](Index firstKey, Index length) {
    result.clear(firstKey, firstKey + length);
    e.forRange(0, numTables, Loop::Rolled, [&](Index lane) {
      Index first = lane * rowsPerTable + skew(firstKey);
      forEachRow(e, plan.width, 0, length, [&](Index row) {
        result.merge(firstKey + row, table.read(first + row));
      });
    });
  });
}

void cpu::emitCrowdedKeys(const Plan &plan) {
  Lanes lanes(plan, emitSampledCrowding(plan));
  reduceInPieces(plan, "crowded keys",
                 [&](Index begin, Index end, const Table &result) {
                   lanes.reduce(begin, end, result);
                 });
}
