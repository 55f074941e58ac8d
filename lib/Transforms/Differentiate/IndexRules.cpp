//===- IndexRules.cpp - Gradients of the other public ops -----------------===//

#include "Rules.h"

#include "Builder/Tensors.h"
#include "Dialect/Internal/Internal.h"
#include "Transforms/Decompose/Indices.h"
#include "Transforms/EntryPoints/Variables.h"

#include "mlir/IR/TypeUtilities.h"

using namespace mlir;
using namespace mlir::segops;

using Scalars = ArrayRef<Scalar>;

/// An element of a tensor that had `element`s before it was made signless.
static Index toIndex(Scalar x, Type element) {
  return element.isUnsignedInteger() ? x.e->unsignedIndex(x) : x.asIndex();
}

/// The rows that a gather or a scatter names, after its `mode`.
static SegmentIds getRows(Backward &b, IndexedOpInterface op) {
  Index numRows = b.getSize(op.getTable(), 0);
  Value indices = b.getPrimal(op.getIndices());
  if (op.getMode() != IndexMode::Error)
    indices = emitRowNumbers(b.e, indices, numRows, op.getMode());
  return {b.e, indices, numRows};
}

static void addRowGradients(Backward &b, GatherOp op) {
  Emitter &e = b.e;
  Value table = op.getParams();
  SmallVector<Index> sizes = b.getSizes(table);
  Value gradient =
      emitWithElements(e, b.getGradient(op), getElementTypeOrSelf(table));
  Value matrix = emitToMatrix(e, gradient, getRank(op.getIndices()));
  Backward::Rows &rows = b.rowGradients[table];
  Value numbers =
      emitRowNumbers(e, b.getPrimal(op.getIndices()), sizes[0], op.getMode());
  rows.numbers.push_back(emitFlatten(e, numbers));
  rows.gradients.push_back(
      emitFromMatrix(e, matrix, ArrayRef(sizes).drop_front()));
}

void segops::differentiate(Backward &b, GatherOp op) {
  if (isTable(op.getParams()) && b.isActive(op.getParams()))
    return addRowGradients(b, op);
  b.addGradient(op.getParams(), [&] {
    return getRows(b, op).reduce(ReductionKind::Sum, b.getGradient(op));
  });
}

namespace {
/// What `ref` and the updates get. The updates get a row for each index.
struct ScatterGradients {
  Value ofRef, ofUpdates;
};
} // namespace

/// The old element and the updates that equal the new one share equally.
static ScatterGradients emitOfExtremum(Backward &b, ScatterOpInterface op,
                                       const SegmentIds &rows, Value gradient) {
  Emitter &e = b.e;
  Value ref = b.getPrimal(op.getTable());
  Value updates = b.getPrimal(op.getUpdates());
  Value result = b.getPrimal(op->getResult(0)), extremes = rows.spread(result);
  Value wins = emitMap(e, {extremes, updates},
                       [](Scalars x) { return emitIndicator(x[0] == x[1]); });
  Value ties = rows.reduce(ReductionKind::Sum, wins);
  Value shares = emitMap(e, {gradient, ties, ref, result}, [&](Scalars x) {
    Index stays = e.select(emitIsExtreme(x[2], x[3]), 1, 0);
    return emitShare(x[0], x[1].asIndex() + stays);
  });
  return {.ofRef = emitMap(e, {shares, ref, result},
                           [](Scalars x) {
                             return x[0].where(emitIsExtreme(x[1], x[2]), 0);
                           }),
          .ofUpdates =
              emitMap(e, {rows.spread(shares), extremes, updates},
                      [](Scalars x) { return x[0].where(x[1] == x[2], 0); })};
}

/// The last update of a row gets it all.
static ScatterGradients emitOfOverwrite(const SegmentIds &rows,
                                        Value gradient) {
  Emitter &e = rows.e;
  Value positions = emitPositions(e, e.dims(rows.ids));
  Value last = rows.reduce(ReductionKind::ArgMax, positions);
  Value ofRef = emitMap(e, {gradient, last}, [](Scalars x) {
    return x[0].where(x[1].asIndex() < 0, 0);
  });
  return {.ofRef = ofRef,
          .ofUpdates =
              emitMap(e, {rows.spread(gradient), rows.spread(last), positions},
                      [](Scalars x) {
                        return x[0].where(x[1].asIndex() == x[2].asIndex(), 0);
                      })};
}

void segops::differentiate(Backward &b, ScatterOpInterface op) {
  SegmentIds rows = getRows(b, op);
  Value gradient = b.getGradient(op->getResult(0)), updates = op.getUpdates();
  ScatterGradients found =
      isa<ScatterAddOp>(op) ? ScatterGradients{gradient, rows.spread(gradient)}
      : isa<ScatterUpdateOp>(op) ? emitOfOverwrite(rows, gradient)
                                 : emitOfExtremum(b, op, rows, gradient);
  b.addGradient(op.getTable(), [&] { return found.ofRef; });
  b.addGradient(updates, [&] {
    int64_t numRepeated = getRank(found.ofUpdates) - getRank(updates);
    return emitSum(b.e, found.ofUpdates,
                   llvm::to_vector(llvm::seq(numRepeated)));
  });
}

void segops::differentiate(Backward &b, SparseBincountOp op) {
  if (op.getBinaryOutput())
    return;
  b.addGradient(op.getWeights(), [&] {
    Emitter &e = b.e;
    Value gradient = b.getGradient(op), indices = b.getPrimal(op.getIndices());
    Value values = emitSignless(e, b.getPrimal(op.getValues()));
    Index size = e.index(b.getPrimal(op.getSize()));
    // There may be no weights, though there are entries.
    Value dest = emitEmpty(e, e.getI64Type(), b.getSize(op.getWeights(), 0));
    Value keys = emitGenerate(e, dest, [&](ArrayRef<Index> at) {
      Index bin = toIndex({&e, e.load(values, {at[0]})},
                          getElementTypeOrSelf(op.getValues()));
      Index row = getRank(gradient) == 1
                      ? e.index(0)
                      : e.loadIndex(indices, {at[0], e.index(0)});
      return e.integer(e.getI64Type(),
                       e.select(bin.isBelow(size), row * size + bin, -1));
    });
    Value bins = emitFlatten(e, gradient);
    return SegmentIds{e, keys, e.dim(bins, 0)}.spread(bins);
  });
}

/// To split the entries' positions tells where each value of a slice came from.
void segops::differentiate(Backward &b, SparseSplitOp op) {
  b.addGradient(op.getValues(), [&] {
    Emitter &e = b.e;
    auto count = static_cast<int64_t>(op.getNumSplit());
    Index numEntries = b.getSize(op.getValues(), 0);
    Values operands = {
        b.getPrimal(op.getSplitDim()), b.getPrimal(op.getIndices()),
        emitPositions(e, numEntries), b.getPrimal(op.getShape())};
    auto split = SparseSplitOp::create(e, operands[0], operands[1], operands[2],
                                       operands[3], count);
    Values positions, gradients;
    for (int64_t number : llvm::seq(count, 2 * count))
      if (Value gradient = b.getGradient(op->getResult(number))) {
        positions.push_back(split->getResult(number));
        gradients.push_back(gradient);
      }
    SegmentIds entries = {e, tensor::ConcatOp::create(e, 0, positions),
                          numEntries};
    return entries.reduce(ReductionKind::Sum,
                          tensor::ConcatOp::create(e, 0, gradients));
  });
}
