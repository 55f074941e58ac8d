//===- Reshapes.h - Reshapes that upstream gets wrong -----------*- C++ -*-===//

#ifndef SEGOPS_LIB_UPSTREAM_RESHAPES_H
#define SEGOPS_LIB_UPSTREAM_RESHAPES_H

#include "mlir/Dialect/Tensor/IR/Tensor.h"

namespace mlir::segops {

/// Makes a `tensor.reshape` of an expansion of one dimension into two dynamic
/// ones, on which upstream's `--expand-strided-metadata` crashes.
void avoidAmbiguousExpansion(tensor::ExpandShapeOp op);

/// Bufferization mistypes a reshape that joins a static 0 with a dynamic size,
/// and makes invalid views for slices and concatenations of empty tensors.
/// There are no elements to keep, so these make such tensors anew.
void populateEmptyReshapePatterns(RewritePatternSet &patterns);

} // namespace mlir::segops

#endif // SEGOPS_LIB_UPSTREAM_RESHAPES_H
