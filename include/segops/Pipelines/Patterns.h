//===- Patterns.h - The lowering, for a pass of your own --------*- C++ -*-===//
//
// What the patterns make is internal, and may change; the pipelines of
// Pipelines.h accept it as input.
//
//===----------------------------------------------------------------------===//

#ifndef SEGOPS_PIPELINES_PATTERNS_H
#define SEGOPS_PIPELINES_PATTERNS_H

namespace mlir {
class RewritePatternSet;
} // namespace mlir

namespace mlir::segops {

/// Rewrites each public op into checks and a few primitives, on tensors. The
/// pass must depend on the segops, arith, complex, linalg, math, scf and tensor
/// dialects.
void populateDecompositionPatterns(RewritePatternSet &patterns);

/// Rewrites those primitives into sequential loops, in the same dialects.
void populatePrimitivesToLoopsPatterns(RewritePatternSet &patterns);

} // namespace mlir::segops

#endif // SEGOPS_PIPELINES_PATTERNS_H
