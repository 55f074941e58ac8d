//===- Reduction.h - A keyed_reduce, as its lowerings see it ----*- C++ -*-===//

#ifndef SEGOPS_LIB_SUPPORT_REDUCTION_H
#define SEGOPS_LIB_SUPPORT_REDUCTION_H

#include "Dialect/Internal/Internal.h"
#include "Support/Combiner.h"
#include "Support/Regions.h"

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
class Reduction {
public:
  Reduction(Emitter &e, KeyedReduceOp op);

  ArrayRef<Accumulator> get(Part part) const;

  /// Without a key in the op, that of the result is null.
  Item emitItem(Index number, Checks checks = Checks::Keep) const;
  /// The state of an item alone. The part per row needs no `column`.
  Values emitValue(Part part, Index column, ValueRange scalars) const;
  /// The part per row needs only that part of its operands.
  Values emitCombine(Part part, ArrayRef<Value> earlier,
                     ArrayRef<Value> later) const;
  /// Both parts of it.
  Values emitCombine(ArrayRef<Value> earlier, ArrayRef<Value> later) const;
  /// What to store in each destination. For an update, `dest` holds the old
  /// element.
  Values emitFinish(ArrayRef<Value> state, Index key, Index column,
                    Value dest) const;

  /// Whether items can be combined straight into the destination.
  bool accumulatesInDest() const { return op.getFinish().empty(); }

  /// For a grouping: the number of the item at `position`.
  Index emitItemNumber(Index position) const;
  /// Whether the op has a grouping that is valid.
  Bool emitIsGrouped() const;

  Emitter &e;
  /// A handle, whose accessors are not `const`.
  mutable KeyedReduceOp op;
  SmallVector<Accumulator> accumulators;
  Index numItems, numKeys, width;

private:
  Values inlinePart(Part part, Region &region, ArrayRef<Value> arguments) const;
};

/// One state from its two parts.
Values mergeParts(ArrayRef<Value> perColumn, ArrayRef<Value> perRow);

/// The first of `[begin, end)` for which `holds`, or `end`. It must hold for
/// all the later ones too.
Index emitBinarySearch(Emitter &e, Index begin, Index end,
                       function_ref<Bool(Index)> holds);

} // namespace mlir::segops

#endif // SEGOPS_LIB_SUPPORT_REDUCTION_H
