//===- Preconditions.h - Run-time checks of an op's operands ----*- C++ -*-===//

#ifndef SEGOPS_LIB_TRANSFORMS_DECOMPOSE_PRECONDITIONS_H
#define SEGOPS_LIB_TRANSFORMS_DECOMPOSE_PRECONDITIONS_H

#include "Builder/Emitter.h"

namespace mlir::segops {

/// Emits a chain of checks. Each one's condition includes those before it, so a
/// value forwarded by the last is guarded by them all. A check is held back
/// until it is known what it forwards, so end with a call to `guard`.
class Preconditions {
public:
  explicit Preconditions(Emitter &e) : e(e), holds(e.boolean(true)) {}

  void require(Bool condition, const Twine &message, ArrayRef<Index> arguments);
  /// "`what` is `found`, but `why` is `expected`".
  void requireEqual(Index found, const Twine &what, Index expected,
                    const Twine &why);
  /// That `sizes` agree with the static sizes of `result`.
  void requireShape(OpResult result, ArrayRef<Index> sizes);

  /// Makes `sizes`, unless they are constants, depend on the checks so far.
  void guard(ArrayRef<Index *> sizes);
  /// `vector[position]`, where the checks so far put `position` in range.
  Index read(Value vector, Index position);

private:
  SmallVector<Index> emit(ArrayRef<Index> forwarded);

  Emitter &e;
  Bool holds;
  std::string lastMessage;
  SmallVector<Index> lastArguments;
  bool heldBack = false;
};

} // namespace mlir::segops

#endif // SEGOPS_LIB_TRANSFORMS_DECOMPOSE_PRECONDITIONS_H
