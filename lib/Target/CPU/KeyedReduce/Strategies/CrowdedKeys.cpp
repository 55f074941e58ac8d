//===- CrowdedKeys.cpp - Few keys, in a pattern that stalls a table -------===//
//
// `few-keys` for tiny rows, where three patterns of keys cost several times
// what uniform ones do. An update of the row that was just updated waits for
// that store. A branch on dropped items is mispredicted. And keys that are a
// power of two apart evict each other from one set of the cache.
//
//   parallel for each piece of the items:
//     cut it into lanes, each with a table if keys repeat
//     for the next item of every lane:
//       check it, and add it to a skewed row of its lane's table,
//       or if it is dropped, to a row that nothing reads
//     tables[piece] = the merge of the lanes' tables, in order
//   parallel for each key: commit the merge of tables[:][key]
//
//===----------------------------------------------------------------------===//

#include "Target/CPU/KeyedReduce/Crowding.h"
#include "Target/CPU/KeyedReduce/Partials.h"
#include "Target/CPU/KeyedReduce/Strategy.h"
#include "Target/CPU/KeyedReduce/Thresholds.h"

#include "Target/CPU/Hints.h"
#include "Target/CPU/Rows.h"

using namespace mlir;
using namespace mlir::segops;
using namespace mlir::segops::cpu;

namespace {
/// The scratch table of one piece. It holds a table for each lane, or one that
/// they share, and then a row for the dropped items of each lane.
class Lanes {
public:
  Lanes(const Plan &plan, Bool areSeparate)
      : plan(plan), e(plan.e), areSeparate(areSeparate),
        numTables(e.select(areSeparate, kNumLanes, 1)),
        rowsPerTable(skew(plan.numKeys)), firstSpare(numTables * rowsPerTable),
        numRows(firstSpare + kNumLanes) {}

  /// Combines the items from `begin` to `end` into `result`.
  void reduce(Index begin, Index end, const Table &result) const {
    Table table = Table::allocate(plan, plan.layout, numRows);
    table.fill(numRows, [&](const Table &own) { addItems(begin, end, own); });
    mergeInto(result, table);
    table.release();
  }

private:
  static Index skew(Index key) { return key + (key >> kSkewShift); }

  void add(const Table &table, int64_t lane, const Item &item) const {
    Index first = e.select(areSeparate, rowsPerTable * lane, 0);
    Bool isKept = item.key >= 0;
    table.add(e.select(isKept, first + skew(item.key), firstSpare + lane),
              plan.getState(item.scalars));
  }

  void addItems(Index begin, Index end, const Table &table) const;
  void mergeInto(const Table &result, const Table &table) const;

  const Plan &plan;
  Emitter &e;
  Bool areSeparate;
  Index numTables, rowsPerTable, firstSpare, numRows;
};
} // namespace

/// Separate lanes are consecutive ranges of the items, and lanes that share a
/// table take turns. Either way, a key's items are combined in their order.
void Lanes::addItems(Index begin, Index end, const Table &table) const {
  Index length = (end - begin) / kNumLanes;
  Index gap = e.select(areSeparate, length, 1);
  Index step = e.select(areSeparate, 1, kNumLanes);
  auto addBatch = [&](Index first) {
    SmallVector<Item> items;
    Bool areValid = e.boolean(true);
    for (int64_t lane : llvm::seq(kNumLanes)) {
      auto [item, isValid] =
          inlineWithDeferredChecks(e, plan.op.getItem(), first + gap * lane);
      items.push_back(item);
      areValid = areValid & isValid;
    }
    auto addAll = [&] {
      for (int64_t lane : llvm::seq(kNumLanes))
        add(table, lane, items[lane]);
    };
    // The first bad item may lie ahead, in an earlier lane.
    auto report = [&] {
      e.forRange(begin, end, [&](Index number) { plan.emitItem(number); });
      keepRolled(e);
    };
    e.when(emitLikely(areValid), addAll, report);
  };
  Index last = begin + length * step, blockStep = step * kBatchesPerBlock;
  Index distance = e.select(areSeparate, length, kBatchesPerBlock);
  e.forRange(begin, last, blockStep, [&](Index block) {
    for (int64_t lane : llvm::seq(kNumLanes)) {
      Index number = block + distance * lane;
      emitItemReadAhead(e, plan.op.getItem(), number);
      emitValueReadAhead(e, plan.op.getItem(), plan.op.getValue(), number);
    }
    e.forRange(block, (block + blockStep).min(last), step, addBatch);
    keepRolled(e);
  });
  keepRolled(e);
  e.forRange(begin + length * kNumLanes, end, [&](Index number) {
    add(table, kNumLanes - 1, plan.emitItem(number));
  });
  keepRolled(e);
}

/// In blocks of keys that have one skew, so that their rows are consecutive.
void Lanes::mergeInto(const Table &result, const Table &table) const {
  constexpr int64_t kBlock = int64_t{1} << kSkewShift;
  e.forRange(0, plan.numKeys, kBlock, [&](Index firstKey) {
    Index length = (plan.numKeys - firstKey).min(kBlock);
    result.clear(firstKey, firstKey + length);
    e.forRange(0, numTables, [&](Index lane) {
      Index first = lane * rowsPerTable + skew(firstKey);
      forEachRow(e, plan.width, 0, length, [&](Index row) {
        result.merge(firstKey + row, table.read(first + row));
      });
    });
    keepRolled(e);
  });
  keepRolled(e);
}

void cpu::emitCrowdedKeys(const Plan &plan) {
  Bool areSeparate =
      emitSampledCrowding(plan).repeats & emitCanAffordLanes(plan);
  Lanes lanes(plan, areSeparate);
  reduceInPieces(plan, "crowded keys",
                 [&](Index begin, Index end, const Table &result) {
                   lanes.reduce(begin, end, result);
                 });
}
