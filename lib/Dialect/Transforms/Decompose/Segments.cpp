//===- Segments.cpp - The operands of a segment op ------------------------===//

#include "Segments.h"
#include "Groupings.h"
#include "Preconditions.h"

using namespace mlir;
using namespace mlir::segops;

Segments::Segments(Emitter &e, Operation *op, StringRef dataName)
    : e(e), dataSizes(e.dims(op->getOperand(0))) {
  bool isGrouped = isa<GroupedReduceOp, GroupedJoinOp>(op);
  Preconditions checks(e);
  if (isGrouped) {
    rowRank = 1;
    numRows = dataSizes[0];
    numSegments = e.dim(op->getOperand(1), 0) - 1;
    checks.require(numSegments >= 0, "offsets is empty, but must start with 0",
                   {});
  } else {
    SmallVector<Index> idsSizes = e.dims(op->getOperand(1));
    rowRank = std::ssize(idsSizes);
    numRows = e.product(idsSizes);
    numSegments = e.index(op->getOperand(2));
    checks.require(numSegments >= 0, "num_segments {0} is negative",
                   numSegments);
    for (auto [dim, size] : llvm::enumerate(idsSizes))
      checks.requireEqual(dataSizes[dim],
                          "dimension " + Twine(dim) + " of " + dataName, size,
                          "that of segment_ids");
  }
  rowSizes.assign(dataSizes.begin() + rowRank, dataSizes.end());
  width = e.product(rowSizes);

  SmallVector<Index> resultSizes = {numSegments};
  llvm::append_range(resultSizes, rowSizes);
  bool keepsShape = getReductionKind(op) == ReductionKind::Softmax;
  checks.requireShape(op->getResult(0), keepsShape ? dataSizes : resultSizes);
  // Half the range, so that there is room to count one past the last row.
  checks.require(numSegments.canMultiply(width * 2),
                 "a result of {0} rows of {1} elements is too large",
                 {numSegments, width});
  checks.guard({&numRows, &numSegments, &width});

  if (isGrouped)
    grouping = emitCheckedGrouping(e, op->getOperand(1),
                                   op->getNumOperands() > 2 ? op->getOperand(2)
                                                            : Value(),
                                   numSegments, numRows, dataName);
  else
    ids.emplace(e, op->getOperand(1));
}

Value Segments::fromRows(Value matrix) const {
  if (rowRank == 1)
    return emitFromMatrix(e, matrix, rowSizes);
  return emitUnflatten(e, emitFlatten(e, matrix), dataSizes);
}
