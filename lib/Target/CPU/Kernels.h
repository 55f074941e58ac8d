//===- Kernels.h - The CPU kernel of each primitive -------------*- C++ -*-===//

#ifndef SEGOPS_LIB_TARGET_CPU_KERNELS_H
#define SEGOPS_LIB_TARGET_CPU_KERNELS_H

#include "Builder/Regions.h"
#include "Dialect/Internal/Internal.h"

namespace mlir::segops::cpu {

// That of `keyed_reduce` is in KeyedReduce/Strategy.h.
void emitKernel(Emitter &e, MapItemsOp op);
void emitKernel(Emitter &e, GroupByOp op);
void emitKernel(Emitter &e, ScanOp op);
void emitKernel(Emitter &e, CopySpansOp op);
void emitKernel(Emitter &e, GroupSpansOp op);

/// Most words fit in one vector that every CPU has.
inline constexpr int64_t kShortString = 16;

struct SpanCopier {
  /// Copies a span to `to`, and then the separator if that leaves room before
  /// `getEnd()`. It may spoil the bytes that follow, up to `limit`.
  void emit(Index from, Index length, Index to, Index limit,
            function_ref<Index()> getEnd) const;

  Emitter &e;
  Value source, dest;
  StringRef separator;
};

/// Sets `sums[i]` to the total `length` of the items before `i`, for `i` up to
/// and including `numItems`. `length` runs once for each item, and then so does
/// `visit`, if given, with the item's sum. Both take about `itemWork`.
void emitScan(Emitter &e, Index numItems, Index itemWork, Value sums,
              function_ref<Index(Index item)> length,
              function_ref<void(Index item, Index sum)> visit = nullptr);

/// What a sort is told of its items.
struct SortedItems {
  Index count;
  /// That of moving one.
  Index work;
  /// The region that `get` inlines.
  Region &item;
  /// The arrays of which `get`, and those of which `move`, reads the item's
  /// row.
  ValueRange inOrder, moved;
  /// It is told whether it must check the item. The key is -1 or numbers a
  /// group.
  function_ref<Item(Index number, Checks)> get;
  function_ref<void(const Item &, Index position)> move;
  /// Starts to fetch what a move to `position` writes.
  function_ref<void(Index position)> prepare = nullptr;
};

/// A stable counting sort, which fills `offsets` as `group_by` does.
void emitCountingSort(Emitter &e, const SortedItems &items, Value offsets);

/// Does the same in two rounds, which is faster for many keys. There must be a
/// key at least. It moves the items out of order, so `move` should read
/// nothing.
void emitBucketSort(Emitter &e, const SortedItems &items, Value offsets);

/// Does the same in one pass, if the keys ascend and none is dropped, and
/// returns whether it has. The keys must be those that `items.item` yields.
Bool emitSortIfInOrder(Emitter &e, const SortedItems &items, Value offsets);

} // namespace mlir::segops::cpu

#endif // SEGOPS_LIB_TARGET_CPU_KERNELS_H
