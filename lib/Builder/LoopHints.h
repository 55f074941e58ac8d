//===- LoopHints.h - What later passes may make of a loop -------*- C++ -*-===//

#ifndef SEGOPS_LIB_BUILDER_LOOPHINTS_H
#define SEGOPS_LIB_BUILDER_LOOPHINTS_H

#include "mlir/IR/Operation.h"

namespace mlir::segops {

/// Left alone, LLVM unrolls every loop and gives it several remainders, which
/// is most of its compile time.
enum class Loop : uint8_t {
  Plain,
  /// Neither unrolled nor vectorised.
  Rolled,
  /// Vectorised by as many lanes as LLVM likes, but not unrolled.
  OneVectorWide,
  /// Likewise by 16 lanes. LLVM would take only as many as a register has of
  /// indices, though most keys are narrower.
  SixteenWide,
  /// It runs over the columns of a row, and `--segops-vectorize-rows` widens
  /// it. Its iterations are independent, but for a sum that it carries, which
  /// may be taken in any order.
  AlongRow,
};

/// `loop` is an `scf` loop, or the branch that closes one.
void setHint(Operation *loop, Loop hint);

bool isAlongRow(Operation *loop);

} // namespace mlir::segops

#endif // SEGOPS_LIB_BUILDER_LOOPHINTS_H
