//===- Inputs.h - How a primitive reads its inputs --------------*- C++ -*-===//

#ifndef SEGOPS_LIB_DIALECT_INTERNAL_INPUTS_H
#define SEGOPS_LIB_DIALECT_INTERNAL_INPUTS_H

#include "mlir/IR/OpImplementation.h"

namespace mlir::segops {

/// What indexes one dimension of an input: a scalar of the item, or the place
/// in the row's dimensions from `first` up to `last`, in row-major order.
struct Subscript {
  static Subscript getScalar(int64_t number) { return {number, kNoDimension}; }
  /// Scalar 0 is the item's own number.
  static Subscript getItem() { return getScalar(0); }
  static Subscript getRun(int64_t first, int64_t last) { return {first, last}; }
  /// The place in no dimensions.
  static Subscript getZero() { return {0, 0}; }

  bool isScalar() const { return last == kNoDimension; }
  int64_t getScalarNumber() const { return first; }
  bool hasDimension(int64_t dim) const { return first <= dim && dim < last; }
  bool operator==(const Subscript &) const = default;

  int64_t first, last;
  static constexpr int64_t kNoDimension = -1;
};

/// One input of a `map_items` or a `keyed_reduce`.
struct ItemInput {
  Value getArray() const { return operand->get(); }

  /// Whether item `i` reads its row `i`.
  bool isPerItem() const {
    return !access.empty() && access.front() == Subscript::getItem();
  }
  /// Whether a scalar that `item` computes picks the element.
  bool isGathered() const;
  /// Whether the element changes along dimension `dim` of the row.
  bool variesAlong(int64_t dim) const;
  /// Whether neighbours along that dimension are neighbours in the array too.
  bool isContiguousAlong(int64_t dim) const;

  OpOperand *operand;
  SmallVector<Subscript> access;
  BlockArgument element;
};

/// The custom directive for `ins(%x[item, row 0] : type, ...)`.
ParseResult parseInputs(OpAsmParser &parser,
                        SmallVectorImpl<OpAsmParser::UnresolvedOperand> &arrays,
                        SmallVectorImpl<Type> &types, ArrayAttr &accesses);
void printInputs(OpAsmPrinter &printer, Operation *op, OperandRange arrays,
                 TypeRange types, ArrayAttr accesses);

class StructuredOpInterface;

/// Verifies the accesses, and that `value` takes what they give.
LogicalResult verifyInputs(StructuredOpInterface op);

} // namespace mlir::segops

#endif // SEGOPS_LIB_DIALECT_INTERNAL_INPUTS_H
