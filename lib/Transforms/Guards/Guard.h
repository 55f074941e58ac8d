//===- Guard.h - The checks of one upstream op ------------------*- C++ -*-===//

#ifndef SEGOPS_LIB_TRANSFORMS_GUARDS_GUARD_H
#define SEGOPS_LIB_TRANSFORMS_GUARDS_GUARD_H

#include "Builder/Emitter.h"

namespace mlir::segops {

/// Emits checks before an op, whose name starts each of their messages.
class Guard {
public:
  explicit Guard(Operation *op);

  void check(Bool condition, const Twine &message, ArrayRef<Index> arguments);
  /// Likewise, and makes the op take the integer `operand` from the check. So
  /// no pass can run the op, or fold it, before that.
  void check(Bool condition, const Twine &message, ArrayRef<Index> arguments,
             OpOperand &operand);
  void checkSize(Index found, Index expected);
  /// That `index`, the op's operand, names one of `size` elements.
  void checkIndex(OpOperand &index, Index size);
  SmallVector<Index> getIndices(ArrayRef<OpFoldResult> numbers);

  Emitter e;
  std::string prefix;
};

// Each emits the guard of `op` and returns true, if it is of that family.

/// Integer divisions, and the steps of loops.
bool guardArithmetic(Operation *op);
/// Accesses to elements, slices, reshapes, concatenation and padding.
bool guardArrayOp(Operation *op);
bool guardLinalgOp(Operation *op);
/// Accesses to memory by vectors, with or without masks, and to their lanes.
bool guardVectorOp(Operation *op);

} // namespace mlir::segops

#endif // SEGOPS_LIB_TRANSFORMS_GUARDS_GUARD_H
