//===- Combiner.h - The arithmetic of keyed_reduce --------------*- C++ -*-===//
//
// Internal.
//
//===----------------------------------------------------------------------===//

#ifndef SEGOPS_CODEGEN_COMBINER_H
#define SEGOPS_CODEGEN_COMBINER_H

#include "segops/Codegen/Emitter.h"
#include "segops/Dialect/IR/Segops.h"

namespace mlir::segops {

struct Combiner {
  explicit Combiner(KeyedReduceOp op)
      : kind(op.getCombiner()), type(op.getAccumulatorType()),
        isFresh(op.getFresh()) {}

  /// The upstream reduction that has the same identity.
  arith::AtomicRMWKind getReductionKind() const;
  Value emitIdentity(Emitter &e) const;
  /// For a minimum or a maximum: whether `value` would replace `accumulator`.
  Bool emitImproves(Emitter &e, Value accumulator, Value value) const;
  Value emitCombine(Emitter &e, Value accumulator, Value value) const;

  /// Whether combining runs of values first, and then their results in order,
  /// gives the same bits wherever the runs are cut.
  bool isExact() const { return isExtremum() || type.isInteger(); }
  bool isExtremum() const {
    return kind != CombinerKind::Add && kind != CombinerKind::Mul;
  }
  bool isMax() const {
    return kind == CombinerKind::Max || kind == CombinerKind::UnsignedMax ||
           kind == CombinerKind::Maximum;
  }
  bool keepsNaN() const {
    return kind == CombinerKind::Minimum || kind == CombinerKind::Maximum;
  }

  CombinerKind kind;
  Type type;
  bool isFresh;
};

} // namespace mlir::segops

#endif // SEGOPS_CODEGEN_COMBINER_H
