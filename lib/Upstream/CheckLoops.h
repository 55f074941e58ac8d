//===- CheckLoops.h - Keeping the length of a loop of checks ----*- C++ -*-===//

#ifndef SEGOPS_LIB_UPSTREAM_CHECKLOOPS_H
#define SEGOPS_LIB_UPSTREAM_CHECKLOOPS_H

#include "mlir/IR/PatternMatch.h"

namespace mlir::segops {

/// Upstream's fusion can absorb every operand of a loop of checks, which then
/// has no length. So a loop over constant or computed vectors reads them by
/// index, and keeps an operand that holds nothing.
void populateCheckLoopPatterns(RewritePatternSet &patterns);

} // namespace mlir::segops

#endif // SEGOPS_LIB_UPSTREAM_CHECKLOOPS_H
