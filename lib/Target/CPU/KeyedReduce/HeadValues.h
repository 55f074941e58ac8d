//===- HeadValues.h - What an item computes for each head -------*- C++ -*-===//

#ifndef SEGOPS_LIB_TARGET_CPU_KEYEDREDUCE_HEADVALUES_H
#define SEGOPS_LIB_TARGET_CPU_KEYEDREDUCE_HEADVALUES_H

#include "Builder/ItemReader.h"

namespace mlir::segops::cpu {

/// The costly values that all the columns of a head share, such as the weights
/// of attention. They are computed for all the heads at once, in vectors, and
/// kept on the stack.
class HeadValues {
public:
  explicit HeadValues(const ItemReader &reader);

  /// Returns a buffer for each value.
  Values emit(ValueRange scalars) const;
  /// Maps each to what it is at `column`.
  IRMapping load(ValueRange buffers, const Column &column) const;

private:
  const ItemReader &reader;
  /// The shape of a row, but for its last dimension.
  ArrayRef<Index> shape;
  int64_t numHeads = 1;
  /// In the op's `value` region.
  Values values;
};

} // namespace mlir::segops::cpu

#endif // SEGOPS_LIB_TARGET_CPU_KEYEDREDUCE_HEADVALUES_H
