//===- Segments.cpp - The operands of a segment op ------------------------===//

#include "Segments.h"
#include "Builder/Generics.h"
#include "Preconditions.h"
#include "Primitives.h"

using namespace mlir;
using namespace mlir::segops;

Segments::Segments(Emitter &e, SegmentOpInterface op, Groupings *groupings,
                   bool prefersIds)
    : e(e), dataSizes(e.dims(op.getData())), rowRank(op.getRowRank()) {
  auto reduction = dyn_cast<ReductionOpInterface>(*op);
  StringRef dataName = reduction ? "data" : "inputs";
  Preconditions checks(e);
  Value offsets = op.getOffsets(), linkedIds;
  if (auto link = offsets ? offsets.getDefiningOp<OffsetsOfOp>() : nullptr) {
    offsets = link.getOffsets();
    if (prefersIds && op.getOrder())
      linkedIds = link.getIds();
  }
  if (offsets) {
    numRows = dataSizes[0];
    numSegments = e.dim(offsets, 0) - 1;
    checks.require(numSegments >= 0, "offsets is empty, but must start with 0",
                   {});
    if (linkedIds)
      checks.requireEqual(numRows, "dimension 0 of data",
                          e.product(e.dims(linkedIds)),
                          "the number of the grouping's ids");
  } else {
    SmallVector<Index> idsSizes = e.dims(op.getSegmentIds());
    numRows = e.product(idsSizes);
    numSegments = e.index(op.getNumSegments());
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
  bool keepsShape = reduction && reduction.getKind() == ReductionKind::Softmax;
  checks.requireShape(op->getResult(0), keepsShape ? dataSizes : resultSizes);
  // Half the range, so that there is room to count one past the last row.
  checks.require(numSegments.canMultiply(width * 2),
                 "a result of {0} rows of {1} elements is too large",
                 {numSegments, width});
  checks.guard({&numRows, &numSegments, &width});

  if (linkedIds) {
    ids.emplace(e, linkedIds);
    grouping = Groupings::emitShortcut(e, offsets, op.getOrder(), numRows);
    return;
  }
  if (offsets) {
    grouping = groupings->emitChecked(e, offsets, op.getOrder(), numSegments,
                                      numRows, dataName);
    return;
  }
  ids.emplace(e, op.getSegmentIds());
  if (reduction && groupings)
    grouping =
        groupings->emitShared(reduction, *ids, numRows, numSegments, width);
}

Index segops::emitSegmentAt(Value offsets, Index numSegments, Index position) {
  Emitter &e = *position.e;
  return emitBinarySearch(e, e.index(0), numSegments, [&](Index segment) {
    return e.loadIndex(offsets, {segment + 1}) > position;
  });
}

Value Segments::emitIdsOfRows() const {
  Value order = grouping->getOrder();
  Type i64 = e.getI64Type();
  // Rows without elements may be countless, and need no ids.
  Index numIds = e.select(width == 0, 0, numRows);
  Index numPositions =
      order ? e.select(width == 0, 0, e.dim(order, 0)) : numIds;
  Value idsInOrder =
      emitGenerate(e, emitEmpty(e, i64, numPositions), [&](ArrayRef<Index> at) {
        return e.integer(i64, emitSegmentAt(at[0]));
      });
  if (!order)
    return idsInOrder;

  // A row that is named `count` times gets `-count`, unless that is once.
  Aggregate inverse = Aggregate::get(e, {Combiner::Max, i64});
  inverse.addCount(e);
  inverse.finish = [&](ValueRange state, Index, Value) {
    Index count = e.index(state[1]);
    Index id =
        e.select(count == 1, e.index(state[0]), e.index(0) - count.max(1));
    return Values{e.integer(i64, id)};
  };
  auto getKey = [&](Index position) {
    return Key{e.loadIndex(order, {position})};
  };
  ReducedItems items = {numPositions, idsInOrder, {order}, getKey};
  Value found =
      emitFlatten(e, emitReduce(e, inverse, items, i64, numIds, e.index(1))[0]);
  emitForEach(e, found, [&](ValueRange element) {
    Index id = e.index(element[0]);
    e.check(id >= -1, "order names row {0} {1} times, but softmax allows one",
            {e.index(linalg::IndexOp::create(e, 0)), e.index(0) - id});
  });
  return found;
}
