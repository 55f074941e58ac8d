//===- Loops.h - The loops of a linalg op, for its kernels ------*- C++ -*-===//

#ifndef SEGOPS_LIB_TARGET_CUDA_DENSE_LOOPS_H
#define SEGOPS_LIB_TARGET_CUDA_DENSE_LOOPS_H

#include "Target/CUDA/Kernels.h"

namespace mlir::segops::simt {

/// With so many threads, there are enough loads in flight for any device.
inline constexpr int64_t kEnoughThreads = 1 << 18;

/// Fewer terms than this are not worth a thread of their own.
inline constexpr int64_t kLeastTerms = 32;

/// A *point* has an index for each loop.
struct Loops {
  Loops(Emitter &e, linalg::LinalgOp op);

  /// The number of iterations of these loops.
  Index count(ArrayRef<unsigned> dims) const;
  /// Gives those loops their indices in the iteration of this number. The op's
  /// last loop takes steps of `vectorLength`.
  void setIndices(Values &point, ArrayRef<unsigned> dims, Index number,
                  int64_t vectorLength = 1) const;

  Emitter &e;
  SmallVector<Index> sizes;
  SmallVector<unsigned> parallel, serial;
  /// That of the parallel loops, or 0 if any loop is empty.
  Index numPoints;
};

/// Whether `op` only combines terms into its results, in a way that does not
/// depend on their order but for rounding.
bool canReduceInParts(linalg::LinalgOp op);
void emitInParts(Emitter &e, linalg::LinalgOp op);

} // namespace mlir::segops::simt

#endif // SEGOPS_LIB_TARGET_CUDA_DENSE_LOOPS_H
