//===- Importer.h - Rebuilding a function of TensorFlow's -------*- C++ -*-===//
//
// TensorFlow's result types are often unranked, so types are inferred anew from
// the arguments'.
//
//===----------------------------------------------------------------------===//

#ifndef SEGOPS_LIB_FRONTEND_TENSORFLOW_IMPORTER_H
#define SEGOPS_LIB_FRONTEND_TENSORFLOW_IMPORTER_H

#include "Operands.h"

#include "Dialect/Internal/Internal.h"
#include "Frontend/Common/Arithmetic.h"
#include "Frontend/Common/Elementwise.h"

#include "mlir/Dialect/Func/IR/FuncOps.h"

namespace mlir::segops::tensorflow {

/// That of its first result, as segops spells it; null if segops lacks it.
Type getResultElement(const Node &node);

// An importer may assume ranked operands, and results of elements that segops
// has. An operand that is a variable is its latest value.

std::optional<Rule> findElementwiseRule(StringRef name);
ArrayRef<Rule> getCountRules();
ArrayRef<Rule> getReductionRules();
ArrayRef<Rule> getScatterRules();
ArrayRef<Rule> getSegmentRules();
ArrayRef<Rule> getSequenceRules();
ArrayRef<Rule> getShapeRules();
ArrayRef<Rule> getSliceRules();
ArrayRef<Rule> getSparseRules();

/// The next value of the variable that a "ResourceScatter" op updates.
Results emitUpdate(Node &node);

/// `tensor` in a buffer of its own. It has no gradient.
Value emitCopy(Emitter &e, Value tensor);

/// A tensor of `sizes` in which each element is that of `scalar`, of rank 0.
Value emitSplat(Emitter &e, Value scalar, ArrayRef<Index> sizes);

/// A vector of integers whose elements stay known, so that they never go
/// through memory.
Value emitVector(Emitter &e, Type element, ArrayRef<Index> elements,
                 ArrayRef<int64_t> shape);

/// Reports operands that do not fit, for which the op has no results.
template <typename OpTy, typename... Operands>
Results create(Emitter &e, Operands... operands) {
  Operation *op = OpTy::create(e, operands...);
  if (op->getNumResults() == 0)
    return op->emitOpError(
        "cannot be imported: its operands give its result no shape");
  return Values(op->getResults());
}

/// Replaces the ways in which TensorFlow spells out sqrt_n and mean by the
/// pseudo-ops "tf.UnsortedSegmentSqrtN" and "tf.UnsortedSegmentMean". Also
/// leaves out the "tf.Unique" of a lookup, and gives each "tf.Assert" a
/// `message` in place of its data.
void raiseOps(func::FuncOp func);

/// Null for a type that segops lacks.
Type convertElementType(Type type);

} // namespace mlir::segops::tensorflow

#endif // SEGOPS_LIB_FRONTEND_TENSORFLOW_IMPORTER_H
