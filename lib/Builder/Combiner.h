//===- Combiner.h - The plain ways to combine two numbers -------*- C++ -*-===//

#ifndef SEGOPS_LIB_BUILDER_COMBINER_H
#define SEGOPS_LIB_BUILDER_COMBINER_H

#include "Emitter.h"

namespace mlir::segops {

/// Up to this many terms, the relative error of a sum in `f32` is below 1e-4.
/// It must be a power of two.
inline constexpr int64_t kMostNarrowTerms = 1024;

/// Decompositions build `combine` regions from these, and back ends recognise
/// them there, to use an atomic or a wider sum.
struct Combiner {
  enum Kind : uint8_t {
    Add,
    Mul,
    /// These replace the earlier number only if the later one compares strictly
    /// less or greater. So they skip a later NaN, and keep an earlier one.
    Min,
    Max,
    UnsignedMin,
    UnsignedMax,
    /// For floats: these give NaN if either number is.
    Minimum,
    Maximum,
  };

  /// The combiner that computes `result` from just these two, if there is one.
  static std::optional<Combiner> recognize(Value result, Value earlier,
                                           Value later);

  /// The upstream reduction that has the same identity.
  arith::AtomicRMWKind getReductionKind() const;
  /// That of a sum of floats is +0.
  Value emitIdentity(Emitter &e) const;
  /// Likewise, but -0, which leaves the sign of a zero as it is.
  Value emitExactIdentity(Emitter &e) const;
  Value emitCombine(Emitter &e, Value earlier, Value later) const;
  /// For a minimum or a maximum: whether `later` may replace `earlier`.
  Bool emitImproves(Emitter &e, Value earlier, Value later) const;

  bool isExtremum() const { return kind != Add && kind != Mul; }
  bool isMax() const {
    return kind == Max || kind == UnsignedMax || kind == Maximum;
  }
  bool keepsNaN() const { return kind == Minimum || kind == Maximum; }

  Kind kind;
  Type type;
};

} // namespace mlir::segops

#endif // SEGOPS_LIB_BUILDER_COMBINER_H
