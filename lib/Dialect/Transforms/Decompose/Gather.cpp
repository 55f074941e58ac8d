//===- Gather.cpp - The decomposition of gather ---------------------------===//

#include "Decompose.h"
#include "Preconditions.h"

#include "segops/Codegen/Strings.h"
#include "segops/Codegen/Tensors.h"

#include "mlir/IR/TypeUtilities.h"

using namespace mlir;
using namespace mlir::segops;

/// The indices are checked by a loop of their own. What reads the rows then has
/// no effects, so it can fuse into a later op, and the errors stay where they
/// were.
Values segops::decompose(Emitter &e, GatherOp op) {
  SmallVector<Index> paramsSizes = e.dims(op.getParams());
  SmallVector<Index> sizes = e.dims(op.getIndices());
  Index numRows = paramsSizes[0], count = e.product(sizes);
  Index width = e.product(ArrayRef(paramsSizes).drop_front());
  llvm::append_range(sizes, llvm::drop_begin(paramsSizes));

  Preconditions checks(e);
  checks.requireShape(op->getResult(0), sizes);
  checks.require(count.canMultiply(width),
                 "a result of {0} rows of {1} elements is too large",
                 {count, width});
  checks.require((numRows > 0) | (count == 0),
                 "params has no rows, but there are {0} indices", count);
  checks.guard(&count);

  Value indices = emitFlatten(e, op.getIndices());
  emitForEach(e, indices, [&](ValueRange index) {
    Index row = e.index(index[0]);
    e.check(row.isBelow(numRows), "index {0} is not in [0, {1})",
            {row, numRows});
  });

  auto take = [&](Value params) {
    Value rows = emitToMatrix(e, params, 1);
    Value dest = emitEmpty(e, getElementTypeOrSelf(rows), {count, width});
    Value taken = emitGenerate(e, dest, [&](ArrayRef<Index> at) {
      // In range even if some pass moves this above the check.
      Index row =
          e.loadIndex(indices, {at[0]}).apply<arith::MinUIOp>(numRows - 1);
      return e.load(rows, {row, at[1]});
    });
    if (getRank(op.getIndices()) == 1)
      return emitFromMatrix(e, taken, ArrayRef(sizes).drop_front());
    return emitUnflatten(e, emitFlatten(e, taken), sizes);
  };
  if (!holdsStrings(op.getType()))
    return {take(emitSignless(e, op.getParams()))};
  Spans spans = emitToSpans(e, op.getParams());
  Value begin = take(spans.begin);
  return {emitFromSpans(e, {begin, take(spans.end), spans.bytes})};
}
