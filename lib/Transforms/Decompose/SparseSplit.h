//===- SparseSplit.h - The slices of a sparse_split -------------*- C++ -*-===//

#ifndef SEGOPS_LIB_TRANSFORMS_DECOMPOSE_SPARSESPLIT_H
#define SEGOPS_LIB_TRANSFORMS_DECOMPOSE_SPARSESPLIT_H

#include "Builder/Strings.h"
#include "Dialect/Internal/Internal.h"

namespace mlir::segops {

/// The entries of a `sparse_split`, checked and sorted by slice. A slice's
/// results are views of them, so its number may be one that a loop computes.
class Slices {
public:
  /// If `areApart`, they are tensors of their own instead, which takes one more
  /// pass over the entries. Only `getResult` gives those.
  Slices(Emitter &e, SparseSplitOp op, bool areApart = false);

  Index getCount(Index slice) const;
  Value getIndices(Index slice) const;
  /// For values that are not strings.
  Value getValues(Index slice) const;
  Packed getStrings(Index slice) const;
  Value getShape(Index slice) const;

  /// What stands for result `number` of the op.
  Value getResult(int64_t number) const;

private:
  void checkDeclaredSizes(SparseSplitOp op) const;

  Emitter &e;
  int64_t numSlices;
  Index rank;
  /// Where each slice's entries start.
  Value offsets;
  Value indices, values, shapes;
  /// If the slices are apart, the indices of each and then the values of each.
  Values parts;
  /// In place of `values`.
  std::optional<Packed> strings;
};

} // namespace mlir::segops

#endif // SEGOPS_LIB_TRANSFORMS_DECOMPOSE_SPARSESPLIT_H
