//===- Primitives.h - Building keyed_reduce and group_by --------*- C++ -*-===//

#ifndef SEGOPS_LIB_DIALECT_TRANSFORMS_DECOMPOSE_PRIMITIVES_H
#define SEGOPS_LIB_DIALECT_TRANSFORMS_DECOMPOSE_PRIMITIVES_H

#include "Decompose.h"

#include "Support/Combiner.h"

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
  std::function<Values(ValueRange earlier, ValueRange later)> combine = {};
  /// The element of each result. `old` is null unless the op updates in place.
  std::function<Values(ValueRange state, Index column, Value old)> finish = {};
};

/// The operands of a `keyed_reduce`.
struct Items {
  Index count;
  /// Yields the key, unless `isKeyless`, and then the item's row of the data.
  ItemFn item;
  function_ref<Value(Index row, Index column)> load;
  Grouping grouping = {};
  bool isKeyless = false;
};

/// Makes a result of `numKeys` rows of `width` for each of `elements`.
Values emitReduce(Emitter &e, const Aggregate &aggregate, const Items &items,
                  TypeRange elements, Index numKeys, Index width);

/// Likewise, into matrices whose elements are not read.
Values emitReduceInto(Emitter &e, const Aggregate &aggregate,
                      const Items &items, ValueRange dests);

/// Updates the matrix `dest` in place.
Value emitUpdate(Emitter &e, const Aggregate &aggregate, const Items &items,
                 Value dest);

/// Returns the offsets, and then `dests` filled. `value` is told which of them
/// it is filling, or which run of them if `destsPerValue` is the number of
/// keys.
Values emitGroupBy(
    Emitter &e, Index numItems, Index numKeys, ArrayRef<Value> dests,
    ItemFn item,
    function_ref<Value(size_t dest, Index column, ValueRange scalars)> value,
    size_t destsPerValue = 1);

} // namespace mlir::segops

#endif // SEGOPS_LIB_DIALECT_TRANSFORMS_DECOMPOSE_PRIMITIVES_H
