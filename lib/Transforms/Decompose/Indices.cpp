//===- Indices.cpp - Reading ids and indices of any type ------------------===//

#include "Indices.h"

#include "Builder/Generics.h"

#include "mlir/IR/TypeUtilities.h"

using namespace mlir;
using namespace mlir::segops;

Indices::Indices(Emitter &e, Value tensor)
    : e(e), vector(emitFlatten(e, emitSignless(e, tensor))),
      isUnsigned(getElementTypeOrSelf(tensor).isUnsignedInteger()) {}

Index Indices::convert(Value element) const {
  return isUnsigned ? e.unsignedIndex(element) : e.index(element);
}

std::string Indices::getPlaceholder(int number) const {
  return ("{" + Twine(number) + (isUnsigned ? ":u}" : "}")).str();
}

bool Indices::isNarrow() const {
  Type element = getElementTypeOrSelf(vector);
  return element.isInteger() &&
         element.getIntOrFloatBitWidth() <= (isUnsigned ? 16 : 32);
}

Key Indices::checkSegment(Index id, Index numSegments) const {
  Bool isValid = isUnsigned ? id.isBelow(numSegments) : id < numSegments;
  return {.key = e.check(isValid,
                         "segment id " + getPlaceholder(0) +
                             " is not below num_segments, {1}",
                         {id, numSegments}, id)[0],
          .drops = isUnsigned ? DropRule::None : DropRule::Negative,
          .isNarrow = isNarrow()};
}

Index Indices::getRow(Index index, Index numRows, IndexMode mode) const {
  switch (mode) {
  case IndexMode::Error:
    return index;
  case IndexMode::Wrap:
    return isUnsigned ? index : e.select(index < 0, index + numRows, index);
  case IndexMode::Clamp:
    return (isUnsigned ? index : index.max(0))
        .apply<arith::MinUIOp>(numRows - 1);
  case IndexMode::Drop:
    return e.select(index.isBelow(numRows), index, -1);
  }
  llvm_unreachable("unknown mode");
}

Key Indices::checkRow(Index index, Index numRows, IndexMode mode) const {
  if (mode == IndexMode::Drop)
    return {index, DropRule::Masked, index.isBelow(numRows), isNarrow()};
  Index row = getRow(index, numRows, mode);
  StringRef range = mode == IndexMode::Wrap ? "[-{1}, {1})" : "[0, {1})";
  if (canFail(mode))
    row = e.check(row.isBelow(numRows),
                  "index " + getPlaceholder(0) + " is not in " + range,
                  {index, numRows}, row)[0];
  return {.key = row, .isNarrow = isNarrow() && mode != IndexMode::Wrap};
}

Value segops::emitRowNumbers(Emitter &e, Value indices, Index numRows,
                             IndexMode mode) {
  Indices reader(e, indices);
  return emitMap(e, emitSignless(e, indices), [&](ArrayRef<Scalar> x) -> Value {
    // The Python package wraps ids by these very ops, so that the two merge.
    if (mode == IndexMode::Wrap &&
        getElementTypeOrSelf(indices).isSignlessInteger(64)) {
      Value size = e.integer(e.getI64Type(), numRows);
      Value wrapped = arith::AddIOp::create(e, x[0], size);
      Value isNegative = arith::CmpIOp::create(
          e, arith::CmpIPredicate::slt, x[0], e.constant(size.getType(), 0));
      return arith::SelectOp::create(e, isNegative, wrapped, x[0]);
    }
    return e.integer(e.getI64Type(),
                     reader.getRow(reader.convert(x[0]), numRows, mode));
  });
}
