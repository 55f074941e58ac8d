//===- ResultShape.h - Where a result's sizes come from ---------*- C++ -*-===//

#ifndef SEGOPS_DIALECT_IR_RESULTSHAPE_H
#define SEGOPS_DIALECT_IR_RESULTSHAPE_H

#include "mlir/IR/BuiltinTypeInterfaces.h"
#include "mlir/IR/Value.h"

namespace mlir::segops {

/// One size of a result, in terms of an operand, if the op does not fail.
struct ResultSize {
  enum class Kind : uint8_t {
    /// It is dimension `dim` of `source`.
    Dimension,
    /// It is `source`, an index.
    Operand,
    /// It is the number of elements of `source`.
    Count,
    /// It is element 0 of `source`, a vector.
    FirstElement,
    /// It depends on the data, and is at most the number of elements of
    /// `source`, if that is not null.
    Data,
  };

  Kind kind;
  Value source = {};
  int64_t dim = 0;
  /// What is added to that.
  int64_t offset = 0;
  /// The size, if types and constants give it.
  int64_t known = ShapedType::kDynamic;
};

struct ResultShape {
  Type elementType;
  SmallVector<ResultSize> sizes = {};
  /// False if the operands leave the rank open.
  bool hasRank = true;
};

} // namespace mlir::segops

#endif // SEGOPS_DIALECT_IR_RESULTSHAPE_H
