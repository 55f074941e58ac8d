//===- Counts.h - A sum that counts its items too ---------------*- C++ -*-===//

#ifndef SEGOPS_LIB_TRANSFORMS_DECOMPOSE_COUNTS_H
#define SEGOPS_LIB_TRANSFORMS_DECOMPOSE_COUNTS_H

#include "mlir/IR/Operation.h"

namespace mlir::segops {

/// Other languages spell a mean or a `sqrt_n` as two sums, one of them of ones.
/// For rows of a single float, that doubles the work. So this decomposes each
/// such pair within `root` into one reduction.
void decomposeSumsWithCounts(Operation *root);

} // namespace mlir::segops

#endif // SEGOPS_LIB_TRANSFORMS_DECOMPOSE_COUNTS_H
