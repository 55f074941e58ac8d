//===- Importer.h - Rebuilding a function of TensorFlow's -------*- C++ -*-===//
//
// TensorFlow's ops are unregistered here, and known by name. Its result types
// are often unranked, so types are inferred anew from the arguments'.
//
//===----------------------------------------------------------------------===//

#ifndef SEGOPS_LIB_FRONTEND_TENSORFLOW_IMPORTER_H
#define SEGOPS_LIB_FRONTEND_TENSORFLOW_IMPORTER_H

#include "Support/Emitter.h"

#include "mlir/Dialect/Func/IR/FuncOps.h"

namespace mlir::segops::tensorflow {

/// Newer exports have properties where older ones have attributes.
Attribute findAttribute(Operation *op, StringRef key);

/// One op, with the operands that it has in the new function.
struct Node {
  /// An error that names the op.
  InFlightDiagnostic refuse() const {
    return op->emitOpError("cannot be imported: ");
  }

  bool is(StringRef wanted, size_t numOperands) const {
    return name == wanted && operands.size() == numOperands;
  }
  /// That of its first result, as segops spells it; null if segops lacks it.
  Type getElementType() const;
  /// Null, or 0, if it is missing.
  Attribute getAttribute(StringRef key) const { return findAttribute(op, key); }
  int64_t getInteger(StringRef attribute) const;
  /// The elements of an operand that is a scalar, or a vector of a static
  /// length, of integers.
  std::optional<SmallVector<Index>> getIndices(unsigned operand) const;
  std::optional<SmallVector<int64_t>> getConstants(unsigned operand) const;

  Emitter &e;
  Operation *op;
  /// Without "tf.".
  StringRef name;
  Values operands;
};

/// An op's results; or failure, which has been reported; or nothing, for an op
/// of another kind.
using Imported = std::optional<FailureOr<Values>>;

Imported importShapeOp(Node &node);
Imported importSegmentOp(Node &node);

/// The scatter whose name ends `node`'s, as in "ResourceScatterMin".
FailureOr<Values> emitScatter(Node &node, Value ref, Value indices,
                              Value updates);

/// Replaces the ways in which TensorFlow spells out sqrt_n and mean by the
/// pseudo-ops "tf.UnsortedSegmentSqrtN" and "tf.UnsortedSegmentMean".
void raiseSegmentOps(func::FuncOp func);

/// Null for a type that segops lacks.
Type convertElementType(Type type);

} // namespace mlir::segops::tensorflow

#endif // SEGOPS_LIB_FRONTEND_TENSORFLOW_IMPORTER_H
