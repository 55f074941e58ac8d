//===- Reduction.h - A keyed_reduce, as its lowerings see it ----*- C++ -*-===//

#ifndef SEGOPS_LIB_TARGET_COMMON_REDUCTION_H
#define SEGOPS_LIB_TARGET_COMMON_REDUCTION_H

#include "Builder/Combiner.h"
#include "Builder/ItemReader.h"
#include "Dialect/Internal/Internal.h"

namespace mlir::segops {

struct Accumulator {
  /// Whether it is a sum in `f32`, which drifts if it has very many terms.
  bool mayDrift() const;
  /// The type in which such a sum does not drift; for any other, its own.
  Type getWideType() const;

  /// Its place in a state.
  size_t number;
  Type type;
  Value initial;
  bool isPerRow;
  /// Set if it is combined on its own, in a plain way.
  std::optional<Combiner> combiner;
  /// Whether it is the number of the key's items.
  bool isCount;
};

/// The accumulators that exist for each column, or those for the whole row.
enum class Part : uint8_t { PerColumn, PerRow };

/// A state is `Values`, with one for each accumulator. The methods that take a
/// `Part` compute only that part, and leave the other null.
class Reduction : public ItemReader {
public:
  Reduction(Emitter &e, KeyedReduceOp op);

  ArrayRef<Accumulator> get(Part part) const;

  /// The state of an item alone. The part per row needs no `column`.
  Values emitValue(Part part, const Column &column, ValueRange scalars,
                   const IRMapping &known = {}) const;
  /// The part per row needs only that part of its operands.
  Values emitCombine(Part part, ArrayRef<Value> earlier,
                     ArrayRef<Value> later) const;
  /// Both parts of it.
  Values emitCombine(ArrayRef<Value> earlier, ArrayRef<Value> later) const;
  /// What to store in each destination. For an update, `dest` holds the old
  /// element.
  Values emitFinish(ArrayRef<Value> state, Index key, const Column &column,
                    Value dest) const;

  /// Whether items can be combined straight into the destination.
  bool accumulatesInDest() const { return op.getFinish().empty(); }

  /// For a grouping: the number of the item at `position`.
  Index emitItemNumber(Index position) const;
  /// Whether the op has a grouping that is valid.
  Bool emitIsGrouped() const;

  /// A handle, whose accessors are not `const`.
  mutable KeyedReduceOp op;
  SmallVector<Accumulator> accumulators;
  Index numItems, numKeys, width;
  /// The shape in which `finish` takes a row.
  SmallVector<Index> finishRow;

private:
  /// A state with what `emit` makes of those values that `region` yields for
  /// `part`.
  Values emitPart(Part part, Region &region,
                  function_ref<Values(ArrayRef<Value>)> emit) const;
};

/// One state from its two parts.
Values mergeParts(ArrayRef<Value> perColumn, ArrayRef<Value> perRow);

} // namespace mlir::segops

#endif // SEGOPS_LIB_TARGET_COMMON_REDUCTION_H
