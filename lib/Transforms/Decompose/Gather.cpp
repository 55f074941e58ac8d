//===- Gather.cpp - The decomposition of gather ---------------------------===//

#include "Decompose.h"
#include "Indices.h"
#include "Preconditions.h"

#include "Builder/Generics.h"
#include "Builder/Numbers.h"
#include "Builder/Strings.h"
#include "Primitives.h"

#include "mlir/IR/TypeUtilities.h"

using namespace mlir;
using namespace mlir::segops;

/// `rows`, or if it has none, a row of any values for dropped indices to read.
static Value emitReadableRows(Emitter &e, Value rows, Index numIndices) {
  SmallVector<int64_t> shape(getTensorType(rows).getShape());
  shape[0] = ShapedType::kDynamic;
  Values readable = e.choose(
      e.dim(rows, 0) > 0, [&] { return Values{emitCast(e, rows, shape)}; },
      [&] {
        Value blank = emitEmpty(e, getElementTypeOrSelf(rows),
                                {numIndices.min(1), e.dim(rows, 1)});
        return Values{emitCast(e, blank, shape)};
      });
  return readable.front();
}

/// The indices are checked by a loop of their own. What reads the rows then has
/// no effects, so it can fuse into a later op, and the errors stay where they
/// were.
Values segops::decompose(Emitter &e, GatherOp op) {
  IndexMode mode = op.getMode();
  bool drops = mode == IndexMode::Drop;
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
  if (!drops)
    checks.require((numRows > 0) | (count == 0),
                   "params has no rows, but there are {0} indices", count);
  checks.guard(&count);

  Indices indices(e, op.getIndices());
  if (canFail(mode))
    emitForEach(e, indices.vector, [&](ValueRange index) {
      indices.checkRow(indices.convert(index[0]), numRows, mode);
    });

  auto take = [&](Value params) {
    Value rows = emitToMatrix(e, params, 1);
    Type element = getElementTypeOrSelf(rows);
    if (drops)
      rows = emitReadableRows(e, rows, count);
    Index lastRow = numRows.max(1) - 1;
    auto item = [&](Index i) {
      Index row = indices.getRow(indices.load(i), numRows, mode);
      // In range even if some pass moves this above the check.
      Values scalars = {row.apply<arith::MinUIOp>(lastRow)};
      if (drops)
        scalars.push_back(row >= 0);
      return scalars;
    };
    auto value = [&](ValueRange scalars, ValueRange x) -> Value {
      if (!drops)
        return x[0];
      Attribute fill = op.getFillValue();
      Value other = fill ? emitNumber(e, fill) : e.constant(element, 0);
      return emitSelect({&e, scalars[1]}, x[0], other);
    };
    Value taken = emitMapItems(e, count, width, element, indices.vector, item,
                               MappedRows{rows, /*scalar=*/1}, value);
    return emitFromMatrix(e, taken, sizes, getRank(op.getIndices()));
  };
  if (!holdsStrings(op.getType()))
    return {take(emitSignless(e, op.getParams()))};
  Spans spans = emitToSpans(e, op.getParams());
  Value begin = take(spans.begin);
  return {emitFromSpans(e, {begin, take(spans.end), spans.bytes})};
}
