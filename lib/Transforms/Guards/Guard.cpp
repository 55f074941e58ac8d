//===- Guard.cpp - The checks of one upstream op --------------------------===//

#include "Guard.h"

#include "Dialect/Internal/Internal.h"

#include "mlir/Dialect/Arith/Utils/Utils.h"
#include "mlir/Dialect/SCF/IR/SCF.h"

using namespace mlir;
using namespace mlir::segops;

Guard::Guard(Operation *op)
    : e(op), prefix((op->getName().getStringRef() + ": ").str()) {
  // The terminator of an `scf.forall` can hold nothing but its insertions.
  if (isa<scf::InParallelOp>(op->getParentOp()))
    e.setInsertionPoint(op->getParentOp());
}

void Guard::check(Bool condition, const Twine &message,
                  ArrayRef<Index> arguments) {
  e.check(condition, prefix + message, arguments);
}

void Guard::check(Bool condition, const Twine &message,
                  ArrayRef<Index> arguments, OpOperand &operand) {
  if (condition.getConstant() == true)
    return;
  Value integer = operand.get();
  operand.set(CheckOp::create(e, integer.getType(), condition,
                              e.getStringAttr(prefix + message),
                              getValues(arguments), integer)
                  .getResult(0));
}

void Guard::checkSize(Index found, Index expected) {
  check(found == expected, "expected size {0}, but found {1}",
        {expected, found});
}

void Guard::checkIndex(OpOperand &index, Index size) {
  Index position = e.index(index.get());
  check(position.isBelow(size), "index {0} is not in [0, {1})",
        {position, size}, index);
}

SmallVector<Index> Guard::getIndices(ArrayRef<OpFoldResult> numbers) {
  return llvm::map_to_vector(numbers, [&](OpFoldResult number) {
    return e.index(getValueOrCreateConstantIndexOp(e, e.getLoc(), number));
  });
}
