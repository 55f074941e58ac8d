//===- SparseOps.cpp - TensorFlow's ops on coordinates --------------------===//
//
// Lookups of ragged ids, and those that allow for empty rows, are made of
// these.
//
//===----------------------------------------------------------------------===//

#include "Indices.h"

#include "mlir/IR/TypeUtilities.h"

using namespace mlir;
using namespace mlir::segops;
using namespace mlir::segops::tensorflow;

static Results importWhere(Node &node) {
  Value condition = node.operands[0];
  if (!getElementTypeOrSelf(condition).isIntOrFloat() ||
      getRank(condition) == 0)
    return node.refuse() << "its condition must hold booleans or real numbers, "
                            "and have rank 1 or more";
  return Values{emitCoordinates(node.e, emitNonzero(node.e, condition),
                                node.e.dims(condition))};
}

/// Checks that `values` has an element for each row of the first operand, and
/// that `fill` is one more.
static LogicalResult checkEntries(Node &node, Value values, Value fill) {
  if (getRank(values) != 1 || getRank(fill) != 0 ||
      getElementTypeOrSelf(fill) != getElementTypeOrSelf(values))
    return node.refuse()
           << "its values must be a vector, and its default one of them";
  Index count = node.e.dim(node.operands[0], 0);
  return node.check(node.e.dim(values, 0) == count,
                    "it needs a value for each index");
}

static Results importSparseReshape(Node &node) {
  Emitter &e = node.e;
  FailureOr<SmallVector<Index>> from = getDenseShape(node, 1);
  if (failed(from))
    return failure();
  FailureOr<SmallVector<Index>> to = getNewShape(node, 2, *from);
  if (failed(to))
    return failure();
  return Values{
      emitCoordinates(e, emitPositions(node, node.operands[0], *from), *to),
      emitVector(e, e.getI64Type(), *to, std::ssize(*to))};
}

static Results importSparseToDense(Node &node) {
  Emitter &e = node.e;
  // Indices of a lower rank are those of a vector.
  Value &indices = node.operands[0];
  if (getRank(indices) < 2)
    indices = emitReshape(e, indices, {e.product(e.dims(indices)), e.index(1)});
  Value values = node.operands[2], fill = node.operands[3];
  FailureOr<SmallVector<Index>> shape = getDenseShape(node, 1);
  if (failed(shape))
    return failure();
  Index count = e.dim(indices, 0);
  if (getRank(values) == 0)
    values = emitSplat(e, values, count);
  auto [size, isCountable] = emitCount(e, *shape);
  if (failed(checkEntries(node, values, fill)) ||
      failed(node.check(isCountable, "its shape is too large")))
    return failure();
  Value positions = emitPositions(node, indices, *shape);
  if (node.getAttribute("validate_indices") != e.getBoolAttr(false))
    requireOfEach(node, positions, "its indices are repeated or out of order",
                  [&](Index i, Index position) {
                    Index before = e.loadIndex(positions, {(i - 1).max(0)});
                    return (i == 0) | (position > before);
                  });

  Value dense;
  if (holdsStrings(values.getType())) {
    // Strings cannot be scattered, but their numbers can. -1 is the default's.
    Value numbers = emitPlaced(e, emitIota(e, count), positions, size);
    Value choices =
        tensor::ConcatOp::create(e, 0, {values, emitFlatten(e, fill)});
    auto strings = GatherOp::create(e, choices, numbers);
    strings.setMode(IndexMode::Wrap);
    dense = strings;
  } else {
    dense =
        ScatterUpdateOp::create(e, emitSplat(e, fill, size), positions, values);
  }
  return Values{emitUnflatten(e, dense, *shape)};
}

/// For a matrix of indices, whose first column is the row.
///
///   append an entry for each empty row; sort all stably by row
static Results emitFilledRows(Node &node, Index numRows) {
  Emitter &e = node.e;
  Value indices = node.operands[0], values = node.operands[1],
        fill = node.operands[3];
  if (failed(checkEntries(node, values, fill)))
    return failure();
  auto groupByRow = [&](Value entries) {
    Value rows = emitIndices(e, e.dim(entries, 0), [&](ArrayRef<Index> at) {
      Index row = e.loadIndex(entries, {at[0], e.index(0)});
      node.require(row.isBelow(numRows), "an index is outside the shape");
      return row;
    });
    return emitGroup(e, rows, numRows);
  };
  Value offsets = groupByRow(indices).getOffsets();
  Value isEmpty =
      emitGenerate(e, emitEmpty(e, e.getI1Type(), numRows),
                   [&](ArrayRef<Index> at) -> Value {
                     Index first = e.loadIndex(offsets, {at[0]});
                     return first == e.loadIndex(offsets, {at[0] + 1});
                   });
  Value emptyRows = emitNonzero(e, isEmpty);
  Index numAdded = e.dim(emptyRows, 0);
  Value added =
      emitIndices(e, {numAdded, e.dim(indices, 1)}, [&](ArrayRef<Index> at) {
        return e.select(at[1] == 0, e.loadIndex(emptyRows, {at[0]}), 0);
      });
  Value entries = tensor::ConcatOp::create(e, 0, {indices, added});
  values =
      tensor::ConcatOp::create(e, 0, {values, emitSplat(e, fill, numAdded)});
  Value order = groupByRow(entries).getOrder();
  Value numbers = emitIota(e, e.dim(order, 0));
  Value places = emitPlaced(e, numbers, order, e.dim(indices, 0));
  return Values{GatherOp::create(e, entries, order),
                GatherOp::create(e, values, order), isEmpty, places};
}

static Results importSparseFillEmptyRows(Node &node) {
  FailureOr<SmallVector<Index>> shape = getDenseShape(node, 2);
  if (failed(shape))
    return failure();
  return emitFilledRows(node, shape->front());
}

static Results importRaggedFillEmptyRows(Node &node) {
  Emitter &e = node.e;
  Value &rows = node.operands[0];
  std::optional<Index> numRows = getScalar(node, 2);
  if (!numRows || getRank(rows) != 1 || !holdsIndices(rows))
    return node.refuse() << "it needs a vector of row ids, and a scalar nrows";
  if (failed(node.check(*numRows >= 0, "its nrows is negative")))
    return failure();
  rows = emitReshape(e, rows, {e.dim(rows, 0), e.index(1)});
  Results results = emitFilledRows(node, *numRows);
  if (succeeded(results))
    results->front() = emitFlatten(e, results->front());
  return results;
}

static Results importSparseSplit(Node &node) {
  Emitter &e = node.e;
  std::optional<Index> dim = getScalar(node, 0);
  int64_t count = node.getInteger("num_split");
  if (!dim || getRank(node.operands[3]) != 1 || count < 1 ||
      count > SparseSplitOp::kMaxNumSplit)
    return node.refuse() << "split_dim must be a scalar, shape a vector, and "
                            "num_split in [1, 65536]";
  Index fromEnd = *dim + e.dim(node.operands[3], 0);
  return create<SparseSplitOp>(
      e, e.select((*dim < 0) & (fromEnd >= 0), fromEnd, *dim).value,
      node.operands[1], node.operands[2], node.operands[3], count);
}

ArrayRef<Rule> tensorflow::getSparseRules() {
  static constexpr Rule kRules[] = {
      {"RaggedFillEmptyRows", importRaggedFillEmptyRows, 4, 4},
      {"SparseFillEmptyRows", importSparseFillEmptyRows, 4, 4},
      {"SparseReshape", importSparseReshape, 3, 2},
      {"SparseSplit", importSparseSplit, 4, -1},
      {"SparseToDense", importSparseToDense, 4},
      {"Where", importWhere, 1}};
  return kRules;
}
