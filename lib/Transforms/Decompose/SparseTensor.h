//===- SparseTensor.h - Checking a sparse tensor ----------------*- C++ -*-===//

#ifndef SEGOPS_LIB_TRANSFORMS_DECOMPOSE_SPARSETENSOR_H
#define SEGOPS_LIB_TRANSFORMS_DECOMPOSE_SPARSETENSOR_H

#include "Preconditions.h"

namespace mlir::segops {

/// The checked operands that make a sparse tensor.
class SparseTensor {
public:
  /// `knownRank` is for a rank that the caller has required already.
  SparseTensor(Emitter &e, Preconditions &checks, Value indices, Value values,
               Value shape, StringRef shapeName,
               std::optional<int64_t> knownRank = std::nullopt);

  /// Checks every coordinate of `entry`, and forwards `key`.
  Index checkEntry(Index entry, Index key) const;

  Value indices;
  Index numEntries;
  Index rank;

private:
  /// Up to this static rank, all the checks of an entry are unrolled. Otherwise
  /// two are, so that matrices skip the loop.
  static constexpr int64_t kMaxUnrolledRank = 8;

  Emitter &e;
  Value shape;
  /// The first dimensions, with their dense sizes.
  SmallVector<std::pair<Index, Index>> unrolled;
  bool isFullyUnrolled;
};

} // namespace mlir::segops

#endif // SEGOPS_LIB_TRANSFORMS_DECOMPOSE_SPARSETENSOR_H
