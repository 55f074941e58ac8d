//===- Node.h - An op of another framework's --------------------*- C++ -*-===//
//
// Such ops are unregistered here, and known by name. Nothing has verified them,
// so an importer checks all that it relies on.
//
//===----------------------------------------------------------------------===//

#ifndef SEGOPS_LIB_FRONTEND_NODE_H
#define SEGOPS_LIB_FRONTEND_NODE_H

#include "Support/Emitter.h"

#include "llvm/ADT/StringSet.h"

namespace mlir::segops {

/// Newer exports have properties where older ones have attributes.
Attribute findAttribute(Operation *op, StringRef key);

/// One op, with the operands that it has after the import.
struct Node {
  /// An error that names the op.
  InFlightDiagnostic refuse() const {
    return op->emitOpError("cannot be imported: ");
  }

  bool is(StringRef wanted, size_t numOperands) const {
    return name == wanted && operands.size() == numOperands;
  }
  /// Null, or 0, if it is missing.
  Attribute getAttribute(StringRef key);
  int64_t getInteger(StringRef key);
  /// Refuses the op if it has an attribute that nothing has asked for, unless
  /// that has a dialect's prefix: those are hints, which may be dropped.
  LogicalResult checkAllAttributesAreRead() const;

  /// The elements of an operand that is a scalar, or a vector of a static
  /// length, of integers.
  std::optional<SmallVector<Index>> getIndices(unsigned operand) const;
  std::optional<SmallVector<int64_t>> getConstants(unsigned operand) const;

  Emitter &e;
  Operation *op;
  /// Without its dialect.
  StringRef name;
  Values operands;
  llvm::StringSet<> readAttributes = {};
};

/// An op's results; or failure, which has been reported.
using Results = FailureOr<Values>;

/// `tensor` in the shape `sizes`, in a form that fusion sees through if it can.
Value emitReshape(Emitter &e, Value tensor, ArrayRef<Index> sizes);

} // namespace mlir::segops

#endif // SEGOPS_LIB_FRONTEND_NODE_H
