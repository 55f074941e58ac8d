//===- Indices.h - Reading ids and indices of any type ----------*- C++ -*-===//

#ifndef SEGOPS_LIB_TRANSFORMS_DECOMPOSE_INDICES_H
#define SEGOPS_LIB_TRANSFORMS_DECOMPOSE_INDICES_H

#include "Builder/Emitter.h"
#include "Dialect/Internal/Internal.h"

namespace mlir::segops {

/// An item's key, as the `item` region of a `keyed_reduce` yields it.
struct Key {
  Index key;
  DropRule drops = DropRule::None;
  /// For `DropRule::Masked`.
  Value isKept = {};
  /// Whether every key fits in 32 bits.
  bool isNarrow = false;
};

/// A tensor of any integer type and rank, read in row-major order.
class Indices {
public:
  Indices(Emitter &e, Value tensor);

  /// An element of `vector` as an index. An unsigned one of 2^63 or more reads
  /// as negative, so compare with `isBelow`.
  Index convert(Value element) const;
  Index load(Index position) const {
    return convert(e.load(vector, {position}));
  }
  /// What prints an element as argument `number` of a check's message.
  std::string getPlaceholder(int number) const;

  /// Whether every element is a signed number of 32 bits.
  bool isNarrow() const;

  /// The segment that `id` names, unless it is negative. Checks that it is
  /// below `numSegments`.
  Key checkSegment(Index id, Index numSegments) const;

  /// The row that `index` names under `mode`, or -1 if it is dropped. In a mode
  /// that can fail, it is valid only if `checkRow` passes.
  Index getRow(Index index, Index numRows, IndexMode mode) const;
  /// Likewise, but checked.
  Key checkRow(Index index, Index numRows, IndexMode mode) const;

  Emitter &e;
  /// Signless.
  Value vector;
  bool isUnsigned;
};

/// The rows that `indices` name under `mode`, as `i64` in their shape; -1 for
/// one that is dropped.
Value emitRowNumbers(Emitter &e, Value indices, Index numRows, IndexMode mode);

inline bool canFail(IndexMode mode) {
  return mode == IndexMode::Error || mode == IndexMode::Wrap;
}

} // namespace mlir::segops

#endif // SEGOPS_LIB_TRANSFORMS_DECOMPOSE_INDICES_H
