//===- Groupings.cpp - Making and checking offsets and orders -------------===//

#include "Groupings.h"
#include "Preconditions.h"
#include "Primitives.h"

#include "Support/KeyOrder.h"
#include "Support/Numbers.h"
#include "Support/Reduction.h"

#include "mlir/Dialect/Linalg/IR/Linalg.h"
#include "mlir/IR/TypeUtilities.h"
#include "llvm/ADT/MapVector.h"

using namespace mlir;
using namespace mlir::segops;

/// A narrower row is cheaper to combine where it lies than to fetch in order.
static constexpr int64_t kLeastSharedWidth = 16;

/// A result with fewer elements stays in cache, so its rows need no order.
static constexpr int64_t kLeastSharedElements = 128 << 10;

//===----------------------------------------------------------------------===//
// From ids
//===----------------------------------------------------------------------===//

/// The order has `numIds` elements, of which only those up to the last offset
/// are set.
static Grouping emitGrouping(Emitter &e, const Indices &ids, Index numIds,
                             Index numSegments, Type position) {
  Values grouped = emitGroupBy(
      e, numIds, numSegments, emitEmpty(e, position, {numIds, e.index(1)}),
      [&](Index i) {
        return Values{ids.checkSegment(ids.load(i), numSegments), i};
      },
      [&](size_t, Index, ValueRange scalars) {
        return emitConverted(e, scalars[0], position);
      });
  return {.offsets = grouped[0], .order = emitFlatten(e, grouped[1])};
}

Values segops::decompose(Emitter &e, GroupOp op) {
  Index numSegments = e.index(op.getNumSegments());
  Index numIds = e.product(e.dims(op.getSegmentIds()));
  Preconditions checks(e);
  checks.require(numSegments >= 0, "num_segments {0} is negative", numSegments);
  checks.require(numSegments.canMultiply(16), "num_segments {0} is too large",
                 numSegments);
  checks.requireShape(op->getResult(0), numSegments + 1);
  checks.guard({&numIds, &numSegments});

  Type i64 = e.getI64Type();
  Grouping grouping =
      emitGrouping(e, Indices(e, op.getSegmentIds()), numIds, numSegments, i64);
  Value offsets = emitGenerate(
      e, emitEmpty(e, i64, numSegments + 1), [&](ArrayRef<Index> at) {
        return e.integer(i64, e.loadIndex(grouping.offsets, {at[0]}));
      });
  Index numKept = e.loadIndex(grouping.offsets, {numSegments});
  checks.requireShape(op->getResult(1), numKept);
  checks.guard(&numKept);
  return {offsets, emitRows(e, grouping.order, e.index(0), numKept)};
}

/// Whether the rows of a reduction by ids may be wide, as far as its types say.
static bool mayBeWide(Operation *op) {
  ArrayRef<int64_t> row = getTensorType(op->getOperand(0))
                              .getShape()
                              .drop_front(getRank(op->getOperand(1)));
  return ShapedType::isDynamicShape(row) ||
         ShapedType::getNumElements(row) >= kLeastSharedWidth;
}

SmallVector<SmallVector<Operation *>>
segops::findSharedGroupings(Block &block) {
  llvm::MapVector<std::pair<Value, Value>, SmallVector<Operation *>> byIds;
  for (Operation &op : block)
    if (op.hasTrait<SegmentReduction>() && mayBeWide(&op))
      byIds[{op.getOperand(1), op.getOperand(2)}].push_back(&op);
  return llvm::filter_to_vector(
      llvm::make_second_range(byIds),
      [](ArrayRef<Operation *> reductions) { return reductions.size() > 1; });
}

Grouping segops::emitSharedGrouping(Emitter &e, const Segments &segments) {
  const Indices &ids = *segments.ids;
  Bool isLarge = (segments.width >= kLeastSharedWidth) &
                 (segments.numSegments * segments.width > kLeastSharedElements);
  if (isLarge.getConstant() == false)
    return {};
  // Ids that are in order are as good as a grouping. They are sampled in an op
  // of its own, which runs where they are.
  Value sample = emitGenerate(
      e, emitEmpty(e, e.getIndexType(), {}), [&](ArrayRef<Index>) -> Value {
        KeyOrder order =
            emitSampledOrder(e, segments.numRows, segments.numSegments,
                             [&](Index i) { return ids.load(i); });
        return e.select(order.ascends, 1, 0);
      });
  Bool pays = isLarge & (e.loadIndex(sample, {}) == 0);
  return emitGrouping(e, ids, e.select(pays, segments.numRows, 0),
                      e.select(pays, segments.numSegments, 0),
                      e.getIndexType());
}

//===----------------------------------------------------------------------===//
// From a caller
//===----------------------------------------------------------------------===//

/// A checked element is below 2^63, so only a narrow unsigned one can misread.
static Value emitSigned(Emitter &e, const Indices &indices) {
  if (!indices.isUnsigned || getElementTypeOrSelf(indices.vector).isInteger(64))
    return indices.vector;
  Value dest = emitEmpty(e, e.getIndexType(), e.dim(indices.vector, 0));
  return emitGenerate(e, dest,
                      [&](ArrayRef<Index> at) { return indices.load(at[0]); });
}

Grouping segops::emitCheckedGrouping(Emitter &e, Value offsetsOperand,
                                     Value orderOperand, Index numSegments,
                                     Index numRows, StringRef dataName) {
  Indices offsets(e, offsetsOperand);
  std::string first = offsets.getPlaceholder(0);
  Index length = orderOperand ? e.product(e.dims(orderOperand)) : numRows;
  // These are checked where they lie, so that a GPU need not be waited for.
  Values ends = {emitRows(e, offsets.vector, numSegments.min(0), e.index(1)),
                 emitRows(e, offsets.vector, numSegments, e.index(1))};
  emitForEach(e, ends, [&](ValueRange pair) {
    Index start = offsets.convert(pair[0]), last = offsets.convert(pair[1]);
    e.check(start == 0,
            "offsets starts with " + first + ", but must start with 0", start);
    e.check(last == length,
            "offsets ends with " + first + ", but " +
                (orderOperand ? "order has length {1}"
                              : dataName.str() + " has {1} rows"),
            {last, length});
  });
  Values neighbours = {emitRows(e, offsets.vector, e.index(0), numSegments),
                       emitRows(e, offsets.vector, e.index(1), numSegments)};
  emitForEach(e, neighbours, [&](ValueRange pair) {
    Index begin = offsets.convert(pair[0]), end = offsets.convert(pair[1]);
    e.check(offsets.isUnsigned ? !end.isBelow(begin) : end >= begin,
            "offsets decreases from " + first + " to " +
                offsets.getPlaceholder(1) + " in segment {2}",
            {begin, end, e.index(linalg::IndexOp::create(e, 0))});
  });
  if (!orderOperand)
    return {.offsets = emitSigned(e, offsets)};

  Indices order(e, orderOperand);
  emitForEach(e, order.vector, [&](ValueRange element) {
    Index row = order.convert(element[0]);
    e.check(row.isBelow(numRows),
            "order names row " + order.getPlaceholder(0) + ", but " + dataName +
                " has {1} rows",
            {row, numRows});
  });
  return {.offsets = emitSigned(e, offsets), .order = emitSigned(e, order)};
}

//===----------------------------------------------------------------------===//
// Back to ids
//===----------------------------------------------------------------------===//

Index segops::emitSegmentAt(Emitter &e, const Segments &segments,
                            Index position) {
  return emitBinarySearch(
      e, e.index(0), segments.numSegments, [&](Index segment) {
        return e.loadIndex(segments.grouping.offsets, {segment + 1}) > position;
      });
}

Value segops::emitIdsOfRows(Emitter &e, const Segments &segments) {
  Value order = segments.grouping.order;
  Type i64 = e.getI64Type();
  // Rows without elements may be countless, and need no ids.
  Index numRows = e.select(segments.width == 0, 0, segments.numRows);
  Index numPositions =
      order ? e.select(segments.width == 0, 0, e.dim(order, 0)) : numRows;
  Value idsInOrder =
      emitGenerate(e, emitEmpty(e, i64, numPositions), [&](ArrayRef<Index> at) {
        return e.integer(i64, emitSegmentAt(e, segments, at[0]));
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
  auto item = [&](Index position) {
    return Values{e.loadIndex(order, {position}), position};
  };
  auto load = [&](Index position, Index) {
    return e.load(idsInOrder, {position});
  };
  Value ids = emitFlatten(e, emitReduce(e, inverse, {numPositions, item, load},
                                        i64, numRows, e.index(1))[0]);
  emitForEach(e, ids, [&](ValueRange element) {
    Index id = e.index(element[0]);
    e.check(id >= -1, "order names row {0} {1} times, but softmax allows one",
            {e.index(linalg::IndexOp::create(e, 0)), e.index(0) - id});
  });
  return ids;
}
