//===- SegmentOps.cpp - Decompositions of the segment reductions ----------===//

#include "Aggregates.h"
#include "Groupings.h"

#include "Support/Numbers.h"
#include "Support/Types.h"

#include "mlir/IR/TypeUtilities.h"

using namespace mlir;
using namespace mlir::segops;

/// Reduces the matrix `rows` into `numKeys` rows of each of `results`.
static Values emitSegments(Emitter &e, Operation *op, const Segments &segments,
                           Value rows, TypeRange results, Index numKeys) {
  auto item = [&](Index i) -> Values {
    if (!segments.ids)
      return {i};
    return {
        segments.ids->checkSegment(segments.ids->load(i), segments.numSegments),
        i};
  };
  auto load = [&](Index row, Index column) {
    return e.load(rows, {row, column});
  };
  Value order = segments.grouping.order;
  Items items = {.count = !segments.ids && order ? e.dim(order, 0)
                                                 : segments.numRows,
                 .item = item,
                 .load = load,
                 .grouping = segments.grouping,
                 .isKeyless = !segments.ids};
  return emitReduce(e, getAggregate(e, op), items, results, numKeys,
                    segments.width);
}

/// A reduction, and then a pointwise op that can fuse into whatever reads it.
static Value emitSoftmax(Emitter &e, Operation *op, Segments &segments,
                         Value rows) {
  Value dest = emitEmpty(e, getElementTypeOrSelf(rows),
                         {segments.numRows, segments.width});
  if (!segments.ids) {
    segments.ids.emplace(e, emitIdsOfRows(e, segments));
    segments.numRows = e.dim(segments.ids->vector, 0);
  }
  Type element = getElementTypeOrSelf(rows), real = getArithmeticType(element);
  // There is a row for a dropped id to read, even if there are no segments.
  Index numKeys = segments.numSegments.max(1);
  Values factors = emitSegments(e, op, segments, rows, {real, real}, numKeys);
  return emitGenerate(e, dest, [&](ArrayRef<Index> at) {
    Index id = segments.ids->load(at[0]);
    Values where = {id.apply<arith::MinUIOp>(numKeys - 1), at[1]};
    Value x = emitConverted(e, e.load(rows, getValues(at)), real);
    x = emitExp(e, arith::SubFOp::create(e, x, e.load(factors[0], where)));
    x = arith::MulFOp::create(e, x, e.load(factors[1], where));
    return emitConverted(e, emitSelect(id >= 0, x, e.constant(real, 0)),
                         element);
  });
}

Values segops::decomposeReduction(Emitter &e, Operation *op, Grouping *shared) {
  Segments segments(e, op, "data");
  if (shared && !shared->offsets)
    *shared = emitSharedGrouping(e, segments);
  if (shared)
    segments.grouping = *shared;
  Value rows = segments.toRows(emitSignless(e, op->getOperand(0)));
  if (getReductionKind(op) == ReductionKind::Softmax)
    return {segments.fromRows(emitSoftmax(e, op, segments, rows))};
  Type result = getSignless(getElementTypeOrSelf(op->getResult(0)));
  Value matrix =
      emitSegments(e, op, segments, rows, result, segments.numSegments)[0];
  return {emitFromMatrix(e, matrix, segments.rowSizes)};
}
