//===- Operands.h - Reading and checking an op's operands -------*- C++ -*-===//

#ifndef SEGOPS_LIB_FRONTEND_TENSORFLOW_OPERANDS_H
#define SEGOPS_LIB_FRONTEND_TENSORFLOW_OPERANDS_H

#include "Frontend/Common/Node.h"

namespace mlir::segops::tensorflow {

/// Refuses the op unless its operands and its first result hold numbers or
/// booleans.
LogicalResult checkNumbers(const Node &node);

/// False if it is missing.
bool getFlag(Node &node, StringRef key);

/// Whether it holds `i32` or `i64`.
bool holdsIndices(Value tensor);

/// An operand of rank 0 that holds an index.
std::optional<Index> getScalar(const Node &node, unsigned operand);

/// `axis`, counted from the end if it is negative, if that is within `rank`.
std::optional<int64_t> findAxis(int64_t axis, int64_t rank);

/// Likewise for the one element of a constant operand.
std::optional<int64_t> getAxis(const Node &node, unsigned operand,
                               int64_t rank);

/// An operand that gives sizes.
FailureOr<SmallVector<Index>> getShape(const Node &node, unsigned operand);

/// Likewise, for the coordinates in the first operand.
FailureOr<SmallVector<Index>> getDenseShape(const Node &node, unsigned operand);

/// Likewise, for as many elements as `from` has. A -1 stands for the rest.
FailureOr<SmallVector<Index>> getNewShape(const Node &node, unsigned operand,
                                          ArrayRef<Index> from);

/// The product of `sizes`, and whether all are sizes and it does not overflow.
std::pair<Index, Bool> emitCount(Emitter &e, ArrayRef<Index> sizes);

Bool emitSameShape(Emitter &e, Value lhs, Value rhs);

} // namespace mlir::segops::tensorflow

#endif // SEGOPS_LIB_FRONTEND_TENSORFLOW_OPERANDS_H
