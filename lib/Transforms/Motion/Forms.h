//===- Forms.h - What the rewrites of dense ops look for --------*- C++ -*-===//
//
// An *item* is a row of what a gather gives, or of what a segment op reduces.
// Each rule is a pattern of its own. A rule keeps every error: a gather that it
// replaces stays in its place, where only its check will run.
//
//===----------------------------------------------------------------------===//

#ifndef SEGOPS_LIB_TRANSFORMS_MOTION_FORMS_H
#define SEGOPS_LIB_TRANSFORMS_MOTION_FORMS_H

#include "Builder/Generics.h"
#include "Dialect/Internal/Internal.h"

#include "mlir/IR/PatternMatch.h"

namespace mlir::segops {

/// This bounds the searches along chains of pointwise ops.
inline constexpr size_t kMostSteps = 64;

void populateProductPatterns(RewritePatternSet &patterns);
void populateSlicePatterns(RewritePatternSet &patterns);
void populateSumPatterns(RewritePatternSet &patterns);

/// Whether one op alone reads the elements of `tensor`, and of its casts.
bool isReadOnce(Value tensor);

bool isZeros(Value tensor);

/// Whether `tensor` is gathered, through steps that would fuse with the gather.
bool isGathered(Value tensor);

/// Replaces `op` with `tensor`, which may have other static sizes.
void replaceWithCast(PatternRewriter &rewriter, Emitter &e, Operation *op,
                     Value tensor);

/// A matrix, or its transpose.
struct Factor {
  int64_t getSize(int64_t dim) const;

  Value matrix;
  bool isTransposed = false;
};

/// `init + lhs x rhs`, of `f32` or `f64`.
struct Product {
  static std::optional<Product> match(Value tensor);
  /// A null `init` is zeros.
  Value emit(Emitter &e) const;

  Factor lhs, rhs;
  Value init = {};
};

/// Whether it pays to multiply `rows` rows of `k` by a matrix in place of
/// `items` of them, and to gather or to sum `moved` elements for each item in
/// place of `spared`. Both widths must be static.
bool isCheaperOnRows(double items, double rows, int64_t k, int64_t n,
                     int64_t moved, int64_t spared);

/// A linear step on two matrices of one shape, or on a matrix and a vector.
struct Linear {
  enum Kind : uint8_t {
    Add,
    Subtract,
    /// `second` has a number for each row of `first`.
    Scale,
    /// `second` is one row, which is added to each of `first`.
    Bias,
  };
  static std::optional<Linear> match(Value tensor);
  /// Sums and differences of other ranks too.
  static std::optional<Linear> matchAnyRank(Value tensor);
  Value emit(Emitter &e) const;

  Kind kind;
  Value first, second;
};

/// The gather that gives `tensor`, if it has a vector of indices and drops
/// none.
GatherOp matchGather(Value tensor);

/// What `gather` would read of `table`, which has as many rows as its own. That
/// has checked the indices.
Value emitGatherLike(Emitter &e, GatherOp gather, Value table);

/// `op` on other data, with as many items.
Value emitReductionLike(Emitter &e, ReductionOpInterface op, Value data);

/// `matrix` with zeros in the rows whose element of `counts` is 0. An infinity
/// or a NaN that meets no item must not reach a result.
Value emitMasked(Emitter &e, Value matrix, Value counts);

} // namespace mlir::segops

#endif // SEGOPS_LIB_TRANSFORMS_MOTION_FORMS_H
