//===- Partition.cpp - A stable partition into a few keys -----------------===//

#include "Kernels.h"
#include "Warp.h"

using namespace mlir;
using namespace mlir::segops;
using namespace mlir::segops::simt;

/// Leaves a tile eight items for each of the most keys, so that their counts
/// are an eighth of the traffic, and items land in whole sectors.
static constexpr int64_t kRounds = 8;
static constexpr int64_t kTile = kBlockSize * kRounds;
static constexpr int64_t kNumWarps = kBlockSize / kWarpSize;

namespace {
/// The items of a block. Each warp has a run of them, which it takes in rounds
/// of one per lane.
class Tile {
public:
  Tile(const Thread &thread, const Partition &partition)
      : e(*thread.id.e), thread(thread), partition(partition),
        counts(thread.share(e.getI32Type(), {kNumWarps, kBlockSize})) {
    first = thread.block * kTile + thread.getLane();
    first = first + thread.getWarp() * (kRounds * kWarpSize);
  }

  /// Sets `counts[warp, key]` to how many items of earlier warps have the key.
  /// Thread `key` gets the tile's total for it, and has set its column.
  Index count(function_ref<Values(const Batch &)> getKeys) {
    Type word = e.getI32Type();
    e.forRange(0, kNumWarps, [&](Index warp) {
      e.store(e.constant(word, 0), counts, {warp, thread.id});
    });
    Values keys = getKeys({first, kWarpSize, kRounds, partition.numItems});
    gpu::BarrierOp::create(e);
    for (Value key : keys)
      e.when(e.index(key) >= 0, [&] {
        AtomicOp::create(e, arith::AtomicRMWKind::addi, e.constant(word, 1),
                         counts, ValueRange{thread.getWarp(), key});
      });
    gpu::BarrierOp::create(e);
    return e.foldIndex(0, kNumWarps, 0, [&](Index warp, Index sum) {
      Index own = e.loadIndex(counts, {warp, thread.id});
      e.store(e.integer(word, sum), counts, {warp, thread.id});
      return sum + own;
    });
  }

  /// Any number past the last item gives a dropped one.
  Item getItem(Index number) const {
    Item item = partition.getItem(number.min(partition.numItems - 1));
    item.key = e.select(number < partition.numItems, item.key, -1);
    return item;
  }

  ///   for each round:
  ///     move(item, starts[key] + counts[warp, key] + its rank among its peers)
  ///     counts[warp, key] += the number of peers
  void move(Value starts, Index keyBits) {
    Index warp = thread.getWarp();
    e.forRange(0, kRounds, [&](Index round) {
      Item item = getItem(first + round * kWarpSize);
      Bool isKept = item.key >= 0;
      Index key = item.key.max(0);
      Peers peers(thread, isKept, key, keyBits);
      Index earlier = e.loadIndex(counts, {warp, key});
      emitWarpBarrier(e);
      e.when((peers.rank == 0) & isKept, [&] {
        e.store(e.integer(e.getI32Type(), earlier + peers.count), counts,
                {warp, key});
      });
      emitWarpBarrier(e);
      e.when(isKept, [&] {
        partition.move(item, e.loadIndex(starts, {key}) + earlier + peers.rank);
      });
    });
  }

private:
  Emitter &e;
  const Thread &thread;
  const Partition &partition;
  Value counts;
  Index first;
};
} // namespace

///   kernel: table[key, tile] = how many items of the tile have the key
///   table = prefix sums of itself
///   kernel: move each item to table[key, tile] + its rank within the tile
void simt::emitPartition(Emitter &e, const Partition &partition) {
  Index numKeys = partition.numKeys;
  Index numTiles = partition.numItems.ceilDiv(kTile);
  Index keyBits = (numKeys.max(1) - 1).getBitWidth();
  Value table = e.allocate(e.getIndexType(), numKeys * numTiles + 1);

  launch(e, "partition_count", numTiles, [&](const Thread &thread) {
    Index total = Tile(thread, partition).count(partition.getKeys);
    e.when(thread.id < numKeys, [&] {
      e.store(total, table, {thread.id * numTiles + thread.block});
    });
  });
  emitScan(e, numKeys * numTiles, table);

  launch(e, "partition_move", numTiles, [&](const Thread &thread) {
    Tile tile(thread, partition);
    Value starts = thread.share(e.getIndexType(), kBlockSize);
    e.when(thread.id < numKeys, [&] {
      Value start = e.load(table, {thread.id * numTiles + thread.block});
      e.store(start, starts, {thread.id});
    });
    tile.count([&](const Batch &batch) {
      return llvm::map_to_vector(llvm::seq(batch.size), [&](int64_t n) {
        return tile.getItem(batch.first + n * batch.stride).key.value;
      });
    });
    gpu::BarrierOp::create(e);
    tile.move(starts, keyBits);
  });

  if (partition.offsets)
    launchEach(e, "partition_offsets", numKeys + 1, [&](Index key) {
      e.store(e.load(table, {key * numTiles}), partition.offsets, {key});
    });
  e.release(table);
}
