//===- Casts.h - Keeping a static size behind its check ---------*- C++ -*-===//

#ifndef SEGOPS_LIB_UPSTREAM_CASTS_H
#define SEGOPS_LIB_UPSTREAM_CASTS_H

#include "mlir/Dialect/Tensor/IR/Tensor.h"
#include "mlir/IR/PatternMatch.h"

namespace mlir::segops {

/// Whether `op` claims a size that its source does not have statically. That is
/// true only where it stands, since a check before it may be what makes it so.
inline bool isNarrowing(tensor::CastOp op) {
  return !tensor::preservesStaticInformation(op.getType(),
                                             op.getSource().getType());
}

/// Changes upstream's patterns on tensors so that none carries the claim of a
/// narrowing cast, or of an expansion, to an op that runs before its check.
/// Every pass that canonicalises guarded tensors must call this.
void keepCastsBehindChecks(RewritePatternSet &patterns);

} // namespace mlir::segops

#endif // SEGOPS_LIB_UPSTREAM_CASTS_H
