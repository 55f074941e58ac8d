//===- Kernels.h - The GPU kernels of each primitive ------------*- C++ -*-===//

#ifndef SEGOPS_LIB_TARGET_CUDA_KERNELS_H
#define SEGOPS_LIB_TARGET_CUDA_KERNELS_H

#include "Items.h"
#include "Launch.h"

#include "Dialect/Internal/Internal.h"

#include "mlir/Dialect/Linalg/IR/Linalg.h"

namespace mlir::segops::simt {

enum class Strategy : uint8_t { Any, GlobalAtomics, SharedAtomics, Ordered };

void emitKernels(Emitter &e, KeyedReduceOp op, bool deterministic,
                 Strategy forced);
void emitKernels(Emitter &e, MapItemsOp op);
void emitKernels(Emitter &e, linalg::LinalgOp op);
void emitKernels(Emitter &e, GroupByOp op);
void emitKernels(Emitter &e, ScanOp op);
void emitKernels(Emitter &e, CopySpansOp op, SymbolTable &symbols);

/// The most keys of a partition: each has a thread of the block.
inline constexpr int64_t kMaxDigitBits = 9;

/// A stable partition by a key, which is -1 to drop the item.
struct Partition {
  /// Checks the items of `batch`, and gives their keys.
  function_ref<Values(const Batch &batch)> getKeys;
  /// An item that has been checked.
  function_ref<Item(Index number)> getItem;
  function_ref<void(const Item &, Index position)> move;
  /// If set, filled as `group_by` does.
  Value offsets = nullptr;
  /// If set, whether the kernels have anything to do.
  function_ref<Bool()> isNeeded = nullptr;
};

/// The scratch memory for any number of partitions of one size.
class Partitioner {
public:
  Partitioner(Emitter &e, Index numItems, Index numKeys);
  void emit(const Partition &partition) const;
  /// Whether the items are so few that a launch costs more than they do.
  Bool isSmall() const;

private:
  void launchScan(const Partition &partition) const;

  Emitter &e;
  Scratch scratch;
  Index numItems, numKeys, numTiles;
  /// For each key, a count for each tile, and then their total.
  Value table;
};

/// The items in order of key, and then of number. Dropped ones come last, with
/// the key `numKeys`.
class SortedItems {
public:
  /// Checks the items, and sorts them.
  SortedItems(Emitter &e, Region &item, Index numItems, Index numKeys);

  Index getKey(Index position) const {
    return getEntry(position) >> numberBits;
  }
  Item getItem(Index position) const;
  /// The first position whose key is `key` or more.
  Index findFirst(Index key) const;
  /// Sets each `offsets[key]` to that.
  void launchOffsets(Value offsets) const;

private:
  Index getEntry(Index position) const {
    return e.loadIndex(entries, {e.index(0), position});
  }

  Emitter &e;
  Scratch scratch;
  Region &item;
  Index numItems;
  /// An entry is the key, above the item's number in this many bits.
  Index numberBits;
  /// Two rows, between which the passes move the entries; the first has them
  /// last.
  Value entries;
};

} // namespace mlir::segops::simt

#endif // SEGOPS_LIB_TARGET_CUDA_KERNELS_H
