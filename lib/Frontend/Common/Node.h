//===- Node.h - An op of another framework's --------------------*- C++ -*-===//
//
// Such ops are unregistered here, and known by name. Nothing has verified them,
// so an importer checks all that it relies on.
//
//===----------------------------------------------------------------------===//

#ifndef SEGOPS_LIB_FRONTEND_COMMON_NODE_H
#define SEGOPS_LIB_FRONTEND_COMMON_NODE_H

#include "Builder/Emitter.h"

#include "llvm/ADT/StringSet.h"

namespace mlir::segops {

/// Newer exports have properties where older ones have attributes.
Attribute findAttribute(Operation *op, StringRef key);

struct Node;

/// An op's results; or failure, which has been reported.
using Results = FailureOr<Values>;

/// How to import the ops of one name. `import` may assume these counts, of
/// which -1 stands for any.
struct Rule {
  StringLiteral name;
  Results (*import)(Node &);
  int numOperands, numResults = 1, numRegions = 0;
};

std::optional<Rule> lookUpRule(ArrayRef<ArrayRef<Rule>> tables, StringRef name);

/// Fails unless `ops` is empty. One error names them all, so that a user learns
/// at once what is in the way.
LogicalResult refuseMissingOps(ArrayRef<Operation *> ops);

/// One op, with the operands that it has after the import.
struct Node {
  /// An error that names the op.
  InFlightDiagnostic refuse() const {
    return op->emitOpError("cannot be imported: ");
  }

  /// Refuses the op, now if it can and else at run time, unless `condition`
  /// holds.
  LogicalResult check(Bool condition, StringRef problem) const;
  /// Likewise, but always at run time: a loop's body may never run.
  void require(Bool condition, StringRef problem) const;
  LogicalResult checkCounts(const Rule &rule) const;
  /// Applies `rule` where the emitter is. Upstream's verifiers then find the
  /// static sizes that do not fit.
  Results apply(const Rule &rule) {
    return apply(rule.import, op->getNumResults());
  }
  Results apply(Results (*import)(Node &), size_t numResults);

  bool is(StringRef wanted, size_t numOperands) const {
    return name == wanted && operands.size() == numOperands;
  }
  /// Null, or 0, if it is missing.
  Attribute getAttribute(StringRef key);
  int64_t getInteger(StringRef key);
  /// All of them, which does not count as reading them.
  SmallVector<NamedAttribute> getAttributes() const;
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

/// Whether segops has tensors of this shape, and of these numbers or booleans.
bool isSupported(Type type);

/// A check at run time, unless `condition` is known to hold.
void require(Bool condition, const Twine &message);

/// Whether two sizes are known to be equal.
bool isSameSize(Index lhs, Index rhs);

/// Whether it was read from a tensor, and so is not negative.
bool isSizeOfTensor(Index size);

/// `tensor` in the shape `sizes`, which must have as many elements, in a form
/// that fusion sees through if it can.
Value emitReshape(Emitter &e, Value tensor, ArrayRef<Index> sizes);

} // namespace mlir::segops

#endif // SEGOPS_LIB_FRONTEND_COMMON_NODE_H
