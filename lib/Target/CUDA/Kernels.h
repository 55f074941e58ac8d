//===- Kernels.h - The GPU kernels of each primitive ------------*- C++ -*-===//

#ifndef SEGOPS_LIB_TARGET_CUDA_KERNELS_H
#define SEGOPS_LIB_TARGET_CUDA_KERNELS_H

#include "Items.h"
#include "Launch.h"

#include "Dialect/Internal/Internal.h"

namespace mlir::segops::simt {

void emitKernels(Emitter &e, KeyedReduceOp op, bool deterministic);
void emitKernels(Emitter &e, GroupByOp op);
void emitKernels(Emitter &e, ScanOp op);
void emitKernels(Emitter &e, CopySpansOp op, SymbolTable &symbols);

/// Sets `sums[i]` to the total `length` of the items before `i`, for `i` up to
/// and including `numItems`. If `length` is null, `sums` holds the lengths.
void emitScan(Emitter &e, Index numItems, Value sums,
              function_ref<Index(Index item)> length = nullptr);

/// The most keys of a partition: each has a thread of the block.
inline constexpr int64_t kMaxDigitBits = 8;
static_assert(1 << kMaxDigitBits == kBlockSize);

/// A stable partition by a key below `numKeys`, or -1 to drop the item.
struct Partition {
  Index numItems, numKeys;
  /// Checks the items of `batch`, and gives their keys.
  function_ref<Values(const Batch &batch)> getKeys;
  /// An item that has been checked.
  function_ref<Item(Index number)> getItem;
  function_ref<void(const Item &, Index position)> move;
  /// If set, filled as `group_by` does.
  Value offsets = nullptr;
};
void emitPartition(Emitter &e, const Partition &partition);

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
  void emitRelease() { e.release(entries); }

private:
  Index getEntry(Index position) const {
    return e.loadIndex(entries, {side, position});
  }

  Emitter &e;
  Region &item;
  Index numItems;
  /// An entry is the key, above the item's number in this many bits.
  Index numberBits;
  /// Two rows, between which the passes move the entries; `side` has them last.
  Value entries;
  Index side;
};

} // namespace mlir::segops::simt

#endif // SEGOPS_LIB_TARGET_CUDA_KERNELS_H
