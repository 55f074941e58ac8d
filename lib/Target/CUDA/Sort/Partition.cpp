//===- Partition.cpp - A stable partition into a few keys -----------------===//

#include "Target/CUDA/Kernels.h"
#include "Target/CUDA/Warp.h"

using namespace mlir;
using namespace mlir::segops;
using namespace mlir::segops::simt;

static constexpr int64_t kMaxKeys = 1 << kMaxDigitBits;

/// Leaves a tile eight items for each of the most keys, so that their counts
/// are an eighth of the traffic, and items land in whole sectors.
static constexpr int64_t kRounds = 8;
static constexpr int64_t kTile = kMaxKeys * kRounds;
static constexpr int64_t kNumWarps = kMaxKeys / kWarpSize;

/// Room for any key, and for -1.
static constexpr int64_t kKeyBits = 16;

/// Up to here, each block adds up the counts of all tiles itself. That reads no
/// more than its own items do, and saves a launch.
static constexpr int64_t kFewTiles = kRounds;

namespace {
/// The items of a block. Each warp has a run of them, which it takes in rounds
/// of one per lane.
class Tile {
public:
  Tile(const Thread &thread, const Partition &partition, Index numItems)
      : e(*thread.id.e), thread(thread), partition(partition),
        numItems(numItems),
        counts(thread.share(e.getI32Type(), {kNumWarps, kMaxKeys})) {
    thread.askForHalfOccupancy();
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
    Values keys = getKeys({first, kWarpSize, kRounds, numItems});
    Type packed = e.getIntegerType(kRounds * kKeyBits);
    heldKeys = e.constant(packed, 0);
    for (auto [round, key] : llvm::enumerate(keys)) {
      Value bits = arith::ExtUIOp::create(
          e, packed, e.integer(e.getIntegerType(kKeyBits), e.index(key)));
      bits = arith::ShLIOp::create(
          e, bits, e.constant(packed, static_cast<int64_t>(round) * kKeyBits));
      heldKeys = arith::OrIOp::create(e, heldKeys, bits);
    }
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

  /// Any number past the last item gives -1.
  Index findKey(Index number) const {
    Index key = partition.getItem(number.min(numItems - 1)).key;
    return e.select(number < numItems, key, -1);
  }

  ///   for each round:
  ///     move(item, starts[key] + counts[warp, key] + its rank among its peers)
  ///     counts[warp, key] += the number of peers
  void move(Value starts, Index keyBits) {
    Index warp = thread.getWarp();
    e.forRange(0, kRounds, [&](Index round) {
      Value bits = arith::ShRUIOp::create(
          e, heldKeys, e.integer(heldKeys.getType(), round * kKeyBits));
      Index key =
          e.index(arith::TruncIOp::create(e, e.getIntegerType(kKeyBits), bits));
      Bool isKept = key >= 0;
      key = key.max(0);
      Peers peers(thread, isKept, key, keyBits);
      Index earlier = e.loadIndex(counts, {warp, key});
      emitWarpBarrier(e);
      e.when((peers.rank == 0) & isKept, [&] {
        e.store(e.integer(e.getI32Type(), earlier + peers.count), counts,
                {warp, key});
      });
      emitWarpBarrier(e);
      e.when(isKept, [&] {
        Item item = partition.getItem(first + round * kWarpSize);
        partition.move(item, e.loadIndex(starts, {key}) + earlier + peers.rank);
      });
    });
  }

private:
  Emitter &e;
  const Thread &thread;
  const Partition &partition;
  Index numItems;
  Value counts;
  Index first;
  /// The key of each round, in one wide integer, which stays in registers.
  Value heldKeys;
};
} // namespace

Partitioner::Partitioner(Emitter &e, Index numItems, Index numKeys)
    : e(e), scratch(e), numItems(numItems), numKeys(numKeys),
      numTiles(numItems.ceilDiv(kTile)),
      table(scratch.allocate(e.getIndexType(), {numKeys, numTiles + 1})) {}

Bool Partitioner::isSmall() const { return numTiles <= kFewTiles; }

static void launchIfNeeded(Emitter &e, const Partition &partition,
                           StringRef name, Index numBlocks,
                           function_ref<void(const Thread &)> body) {
  auto kernel = [&](const Thread &thread) {
    e.when(partition.isNeeded ? partition.isNeeded() : e.boolean(true),
           [&] { body(thread); });
  };
  launch(e, name, numBlocks, kernel, kMaxKeys);
}

/// A block for each key makes prefix sums of its counts.
void Partitioner::launchScan(const Partition &partition) const {
  launchIfNeeded(
      e, partition, "partition_scan", e.select(isSmall(), 0, numKeys),
      [&](const Thread &thread) {
        Values total = e.fold(
            0, numTiles, kMaxKeys, {e.index(0)},
            [&](Index first, ValueRange base) {
              Index tile = first + thread.id;
              Bool exists = tile < numTiles;
              Values count = e.choose(
                  exists,
                  [&] { return Values{e.load(table, {thread.block, tile})}; },
                  [&] { return Values{e.index(0)}; });
              BlockScan scan(thread, e.index(count[0]));
              e.when(exists, [&] {
                e.store(scan.before + e.index(base[0]), table,
                        {thread.block, tile});
              });
              return Values{scan.total + e.index(base[0])};
            });
        e.when(thread.id == 0,
               [&] { e.store(total[0], table, {thread.block, numTiles}); });
      });
}

///   kernel: table[key, tile] = how many items of the tile have the key
///   kernel, unless the tiles are few: each row of the table = its prefix sums
///   kernel: move each item to the total of the lower keys, plus that of its
///           key in earlier tiles, plus its rank within the tile
void Partitioner::emit(const Partition &partition) const {
  Index keyBits = (numKeys.max(1) - 1).getBitWidth();
  launchIfNeeded(
      e, partition, "partition_count", numTiles, [&](const Thread &thread) {
        Index total =
            Tile(thread, partition, numItems).count(partition.getKeys);
        e.when(thread.id < numKeys,
               [&] { e.store(total, table, {thread.id, thread.block}); });
      });
  launchScan(partition);

  // For the thread's key: its items in earlier tiles, and in all.
  auto countKey = [&](const Thread &thread) {
    Index key = thread.id, zero = e.index(0);
    auto addUp = [&] {
      return e.fold(0, e.select(key < numKeys, numTiles, 0), {zero, zero},
                    [&](Index tile, ValueRange sums) {
                      Index count = e.loadIndex(table, {key, tile});
                      return Values{e.select(tile < thread.block, count, 0) +
                                        e.index(sums[0]),
                                    count + e.index(sums[1])};
                    });
    };
    return e.choose((key >= numKeys) | isSmall(), addUp, [&] {
      return Values{e.load(table, {key, thread.block}),
                    e.load(table, {key, numTiles})};
    });
  };
  // Even with no items there are offsets to write.
  Index numBlocks = numTiles.max(partition.offsets ? 1 : 0);
  launchIfNeeded(
      e, partition, "partition_move", numBlocks, [&](const Thread &thread) {
        Values counts = countKey(thread);
        BlockScan lower(thread, e.index(counts[1]));
        if (partition.offsets)
          e.when(thread.block == 0, [&] {
            e.when(thread.id < numKeys, [&] {
              e.store(lower.before, partition.offsets, {thread.id});
            });
            e.when(thread.id == 0,
                   [&] { e.store(lower.total, partition.offsets, {numKeys}); });
          });
        Value starts = thread.share(e.getIndexType(), kMaxKeys);
        e.store(lower.before + e.index(counts[0]), starts, {thread.id});
        e.when(numItems > 0, [&] {
          Tile tile(thread, partition, numItems);
          tile.count([&](const Batch &batch) {
            return llvm::map_to_vector(llvm::seq(batch.size), [&](int64_t n) {
              return tile.findKey(batch.first + n * batch.stride).value;
            });
          });
          gpu::BarrierOp::create(e);
          tile.move(starts, keyBits);
        });
      });
}
