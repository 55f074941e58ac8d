//===- Scalars.h - TensorFlow's arithmetic on single elements ---*- C++ -*-===//

#ifndef SEGOPS_LIB_FRONTEND_TENSORFLOW_SCALARS_H
#define SEGOPS_LIB_FRONTEND_TENSORFLOW_SCALARS_H

#include "Importer.h"

namespace mlir::segops::tensorflow {

/// An elementwise op.
struct Spelling {
  StringLiteral name;
  int arity;
  /// For `emitArithmetic` or `emitComparison`; empty if it takes more.
  StringLiteral operation = "";
};

/// Null if segops has no such op.
const Spelling *findSpelling(StringRef name);

/// The op of `node`, on an element of each operand. Null if segops lacks it for
/// these types.
Value emitElement(const Node &node, ValueRange x);

} // namespace mlir::segops::tensorflow

#endif // SEGOPS_LIB_FRONTEND_TENSORFLOW_SCALARS_H
