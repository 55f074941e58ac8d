//===- Segments.cpp - The operands of a segment op ------------------------===//

#include "Segments.h"
#include "Preconditions.h"

using namespace mlir;
using namespace mlir::segops;

Segments::Segments(Emitter &e, Operation *op, StringRef dataName) : e(e) {
  SmallVector<Index> dataSizes = e.dims(op->getOperand(0));
  SmallVector<Index> idsSizes = e.dims(op->getOperand(1));
  idsRank = std::ssize(idsSizes);
  numIds = e.product(idsSizes);
  numSegments = e.index(op->getOperand(2));
  rowSizes.assign(dataSizes.begin() + idsRank, dataSizes.end());
  width = e.product(rowSizes);

  Preconditions checks(e);
  checks.require(numSegments >= 0, "num_segments {0} is negative", numSegments);
  for (auto [dim, size] : llvm::enumerate(idsSizes))
    checks.requireEqual(dataSizes[dim],
                        "dimension " + Twine(dim) + " of " + dataName, size,
                        "that of segment_ids");
  SmallVector<Index> resultSizes = {numSegments};
  llvm::append_range(resultSizes, rowSizes);
  checks.requireShape(op->getResult(0), resultSizes);
  // Half the range, so that there is room to count one past the last row.
  checks.require(numSegments.canMultiply(width * 2),
                 "a result of {0} rows of {1} elements is too large",
                 {numSegments, width});
  checks.guard({&numIds, &numSegments, &width});
  ids = emitFlatten(e, emitSignless(e, op->getOperand(1)));
}
