//===- ItemReader.h - How every lowering reads items ------------*- C++ -*-===//

#ifndef SEGOPS_LIB_BUILDER_ITEMREADER_H
#define SEGOPS_LIB_BUILDER_ITEMREADER_H

#include "Columns.h"
#include "Dialect/Internal/Internal.h"
#include "Regions.h"

namespace mlir::segops {

/// Emits the reads and the `value` region of a `map_items` or a `keyed_reduce`.
class ItemReader {
public:
  ItemReader(Emitter &e, StructuredOpInterface op);

  /// Without a key in the op, that of the result is null.
  Item emitItem(Index number, Checks checks = Checks::Keep) const {
    return inlineItem(e, structured.getItem(), number, checks);
  }

  /// Where `input` is read. A scalar that its access lacks may be null.
  Values getIndices(const ItemInput &input, const Column &column,
                    ValueRange scalars) const;

  /// Computes `wanted`, which are among what `value` yields, and reads only the
  /// inputs that they need. If they are the same all along the row, `column`
  /// may be null. `load`, if given, reads the input of that number. `known` is
  /// as for `inlineSlice`.
  Values emitValues(const Column &column, ValueRange scalars,
                    ArrayRef<Value> wanted,
                    function_ref<Value(size_t input)> load = nullptr,
                    const IRMapping &known = {}) const;

  /// For a `map_items` with a sum: its element of `dest` for one `head` of an
  /// item, plus the values along the last dimension of the row.
  Value emitRowSum(Index number, ValueRange scalars, ArrayRef<Index> head,
                   Loop hint) const;

  Emitter &e;
  /// A handle, whose accessors are not `const`.
  mutable StructuredOpInterface structured;
  /// The shape of an item's row, which has a dimension at least.
  SmallVector<Index> row;
  SmallVector<ItemInput> inputs;
};

/// The sizes of a `row` operand; or, if it is empty, the width of `dest`.
SmallVector<Index> getRowShape(Emitter &e, ValueRange row, Value dest);

/// `initial` plus the sum of `length` terms, of which `addUp` sums a range. It
/// gets at most `mostTerms` of `f32`, whose sums are added in `f64`, so that
/// the total does not drift.
Value emitLongSum(Emitter &e, Value initial, Index length, int64_t mostTerms,
                  function_ref<Value(Index begin, Index end)> addUp);

/// The result of `op`, which is on tensors, by a `linalg.generic`.
Value emitAsGeneric(Emitter &e, MapItemsOp op);

} // namespace mlir::segops

#endif // SEGOPS_LIB_BUILDER_ITEMREADER_H
