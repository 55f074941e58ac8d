//===- Importer.h - Rebuilding a function of TensorFlow's -------*- C++ -*-===//
//
// TensorFlow's result types are often unranked, so types are inferred anew from
// the arguments'.
//
//===----------------------------------------------------------------------===//

#ifndef SEGOPS_LIB_FRONTEND_TENSORFLOW_IMPORTER_H
#define SEGOPS_LIB_FRONTEND_TENSORFLOW_IMPORTER_H

#include "Frontend/Node.h"

#include "mlir/Dialect/Func/IR/FuncOps.h"

namespace mlir::segops::tensorflow {

/// That of its first result, as segops spells it; null if segops lacks it.
Type getResultElement(const Node &node);

/// Nothing, for an op of another kind.
using Imported = std::optional<Results>;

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
