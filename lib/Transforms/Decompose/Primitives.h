//===- Primitives.h - Building the primitives -------------------*- C++ -*-===//

#ifndef SEGOPS_LIB_TRANSFORMS_DECOMPOSE_PRIMITIVES_H
#define SEGOPS_LIB_TRANSFORMS_DECOMPOSE_PRIMITIVES_H

#include "Decompose.h"

#include "Builder/Combiner.h"
#include "Groupings.h"

#include <functional>

namespace mlir::segops {

/// Maps an item's number to its key and further scalars.
using ItemFn = function_ref<Values(Index item)>;

/// How a reduction turns elements into a result, whichever items it takes them
/// from. A state has the accumulators per column, and then those per row.
struct Aggregate {
  /// One accumulator per column, which is the result too.
  static Aggregate get(Emitter &e, Combiner combiner);

  /// Appends a count of the items, as the last accumulator.
  void addCount(Emitter &e);

  /// The initial state.
  Values perColumn = {}, perRow = {};
  /// As in `keyed_reduce`.
  bool isExact = false;
  /// The state of one element, which is in row `position` of the data.
  std::function<Values(Value element, Index position)> lift = {};
  /// Takes the place of `lift` for items that have logits.
  std::function<Values(Value element, Value logit)> liftWithLogit = {};
  std::function<Values(ValueRange earlier, ValueRange later)> combine = {};
  /// The element of each result. `old` is null unless the op updates in place.
  std::function<Values(ValueRange state, Index column, Value old)> finish = {};
};

/// The items of a `keyed_reduce`.
struct ReducedItems {
  Index count;
  /// A matrix with a row for each item, a vector with an element for each, or
  /// one number for all.
  Value data;
  /// The arrays of which `getKey` reads the item's row.
  Values inOrder = {};
  /// Null if the grouping alone gives the keys.
  function_ref<Key(Index item)> getKey = nullptr;
  std::optional<Grouping> grouping = std::nullopt;
  /// Beside keys: whether the grouping may be used.
  Value groupedIf = {};
  /// Null, or a second matrix of the shape of `data`.
  Value logits = {};
};

/// Makes a result of `numKeys` rows of `width` for each of `elements`.
Values emitReduce(Emitter &e, const Aggregate &aggregate,
                  const ReducedItems &items, TypeRange elements, Index numKeys,
                  Index width);

/// Likewise, into matrices whose elements are not read.
Values emitReduceInto(Emitter &e, const Aggregate &aggregate,
                      const ReducedItems &items, ValueRange dests);

/// Updates the matrix `dest` in place.
Value emitUpdate(Emitter &e, const Aggregate &aggregate,
                 const ReducedItems &items, Value dest);

/// A matrix that `map_items` reads at a scalar, which is 0 for the item's own
/// row.
struct MappedRows {
  Value matrix;
  int64_t scalar;
};

/// A matrix of `count` rows of `width`. `item` gives the scalars from 1 on, and
/// reads `inOrder`. `value` takes those, and an element of each of `inputs`.
Value emitMapItems(
    Emitter &e, Index count, Index width, Type element, Value inOrder,
    ItemFn item, ArrayRef<MappedRows> inputs,
    function_ref<Value(ValueRange scalars, ValueRange elements)> value);

/// As in `group_by`.
struct SortedArrays {
  Values inOrder = {}, moved = {};
};

/// Returns the offsets, and then `dests` filled. `value` is told which of them
/// it is filling, or which run of them if `destsPerValue` is the number of
/// keys.
Values emitGroupBy(
    Emitter &e, Index numItems, Index numKeys, const SortedArrays &arrays,
    ArrayRef<Value> dests, ItemFn item,
    function_ref<Value(size_t dest, Index column, ValueRange scalars)> value,
    size_t destsPerValue = 1);

} // namespace mlir::segops

#endif // SEGOPS_LIB_TRANSFORMS_DECOMPOSE_PRIMITIVES_H
