//===- SegmentOps.cpp - Decompositions of the segment reductions ----------===//

#include "Aggregates.h"
#include "Attention.h"

#include "Builder/Numbers.h"
#include "Builder/Scalar.h"
#include "Builder/Types.h"
#include "Segments.h"

#include "mlir/IR/TypeUtilities.h"

using namespace mlir;
using namespace mlir::segops;

/// Reduces the matrix `rows` into `numKeys` rows of each of `results`. A sum
/// may have a matrix of `logits`.
static Values emitSegments(Emitter &e, ReductionOpInterface op,
                           const Segments &segments, Value rows,
                           TypeRange results, Index numKeys,
                           Value logits = {}) {
  auto getKey = [&](Index i) { return segments.emitKey(i); };
  ReducedItems items = {.count = segments.numRows,
                        .data = rows,
                        .grouping = segments.grouping,
                        .logits = logits};
  if (segments.ids) {
    items.inOrder = {segments.ids->vector};
    items.getKey = getKey;
    // A softmax has a key even where there is no segment.
    if (segments.grouping)
      items.groupedIf = segments.grouping->getCondition()
                            ? segments.grouping->getCondition()
                            : (segments.numSegments == numKeys).value;
  } else if (Value order = segments.grouping->getOrder()) {
    items.count = e.dim(order, 0);
  }
  return emitReduce(e,
                    logits ? getAttentionAggregate(e, op) : getAggregate(e, op),
                    items, results, numKeys, segments.width);
}

/// A reduction, and then a pointwise op that can fuse into whatever reads it.
static Value emitSoftmax(Emitter &e, ReductionOpInterface op,
                         Segments &segments, Value rows) {
  Index numRows = segments.numRows;
  if (!segments.ids) {
    segments.ids.emplace(e, segments.emitIdsOfRows());
    segments.numRows = e.dim(segments.ids->vector, 0);
  }
  Type element = getElementTypeOrSelf(rows), real = getArithmeticType(element);
  // There is a row for a dropped id to read, even if there are no segments.
  Index numKeys = segments.numSegments.max(1);
  Values factors = emitSegments(e, op, segments, rows, {real, real}, numKeys);
  auto item = [&](Index i) {
    Index id = segments.ids->load(i);
    return Values{id.apply<arith::MinUIOp>(numKeys - 1), id >= 0};
  };
  auto value = [&](ValueRange scalars, ValueRange x) {
    Scalar logit = Scalar{&e, x[0]}.as(real), shift = {&e, x[1]},
           scale = {&e, x[2]};
    Scalar weight = Scalar{&e, emitExp(e, logit - shift)} * scale;
    return weight.where({&e, scalars[1]}, 0).as(element);
  };
  return emitMapItems(e, numRows, segments.width, element, segments.ids->vector,
                      item, {{rows, 0}, {factors[0], 1}, {factors[1], 1}},
                      value);
}

Values segops::decompose(Emitter &e, ReductionOpInterface op,
                         Groupings &groupings, bool prefersIds) {
  Value logits = findUnpackedLogits(op);
  Segments segments(e, op, &groupings, prefersIds);
  Value rows = segments.toRows(emitSignless(e, op.getData()));
  if (op.getKind() == ReductionKind::Softmax)
    return {segments.fromRows(emitSoftmax(e, op, segments, rows))};
  if (logits)
    logits = segments.toRows(logits);
  Type result = getSignless(getElementTypeOrSelf(op->getResult(0)));
  Value matrix = emitSegments(e, op, segments, rows, result,
                              segments.numSegments, logits)[0];
  return {emitFromMatrix(e, matrix, segments.rowSizes)};
}
