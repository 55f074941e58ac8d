//===- Attention.h - Sums that a softmax weighs -----------------*- C++ -*-===//

#ifndef SEGOPS_LIB_TRANSFORMS_DECOMPOSE_ATTENTION_H
#define SEGOPS_LIB_TRANSFORMS_DECOMPOSE_ATTENTION_H

#include "Dialect/Internal/Internal.h"

namespace mlir::segops {

/// If `op` is `sum(softmax(logits) * x)`, twice over the same segments, gives
/// it `x` for its data, and keeps the logits beside that. The softmax stays for
/// its checks. `op` is then right only once it has been decomposed.
void unpackAttention(ReductionOpInterface op);

/// Those logits, in the shape of the data; or null for any other op. Nothing
/// may have been emitted in front of `op`.
Value findUnpackedLogits(ReductionOpInterface op);

} // namespace mlir::segops

#endif // SEGOPS_LIB_TRANSFORMS_DECOMPOSE_ATTENTION_H
