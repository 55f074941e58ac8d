//===- Groupings.cpp - Making and checking offsets and orders -------------===//

#include "Groupings.h"
#include "Preconditions.h"
#include "Primitives.h"

#include "Builder/Generics.h"
#include "Builder/KeyOrder.h"
#include "Builder/Numbers.h"
#include "Target/Common/Reduction.h"

#include "mlir/Dialect/Linalg/IR/Linalg.h"
#include "mlir/IR/TypeUtilities.h"
#include "llvm/ADT/MapVector.h"

using namespace mlir;
using namespace mlir::segops;

/// A narrower row is cheaper to combine where it lies than to fetch in order.
static constexpr int64_t kLeastSharedWidth = 16;

/// A result with fewer elements stays in cache, so its rows need no order.
static constexpr int64_t kLeastSharedElements = 128 << 10;

const Grouping *Groupings::find(const Known &known, Operands key, Emitter &e) {
  auto found = known.find(key);
  return found != known.end() && found->second.scope->findAncestorOpInBlock(
                                     *e.getInsertionPoint())
             ? &found->second
             : nullptr;
}

Grouping Groupings::remember(Known &known, Operands key, Emitter &e,
                             Grouping grouping) {
  grouping.scope = e.getBlock();
  return known.insert_or_assign(key, grouping).first->second;
}

//===----------------------------------------------------------------------===//
// From ids
//===----------------------------------------------------------------------===//

/// The offsets and the order. That has `numIds` elements, of which only those
/// up to the last offset are set.
static std::pair<Value, Value> emitSorted(const Indices &ids, Index numIds,
                                          Index numSegments, Type position) {
  Emitter &e = ids.e;
  Values grouped = emitGroupBy(
      e, numIds, numSegments, {.inOrder = {ids.vector}},
      emitEmpty(e, position, {numIds, e.index(1)}),
      [&](Index i) {
        return Values{ids.checkSegment(ids.load(i), numSegments).key.max(-1),
                      i};
      },
      [&](size_t, Index, ValueRange scalars) {
        return emitConverted(e, scalars[0], position);
      });
  return {grouped[0], emitFlatten(e, grouped[1])};
}

Values Groupings::emitGroup(const Indices &ids, Index numIds,
                            Index numSegments) {
  Emitter &e = ids.e;
  Type i64 = e.getI64Type();
  auto [offsets, order] = emitSorted(ids, numIds, numSegments, i64);
  order = emitRows(e, order, e.index(0), e.loadIndex(offsets, {numSegments}));
  Value converted = emitWithElements(e, offsets, i64);
  remember(checked, {skipCasts(converted), skipCasts(order)}, e,
           {offsets, order, numIds});
  return {converted, order};
}

Values segops::decompose(Emitter &e, GroupOp op, Groupings &groupings) {
  Index numSegments = e.index(op.getNumSegments());
  Index numIds = e.product(e.dims(op.getSegmentIds()));
  Preconditions checks(e);
  checks.require(numSegments >= 0, "num_segments {0} is negative", numSegments);
  checks.require(numSegments.canMultiply(16), "num_segments {0} is too large",
                 numSegments);
  checks.requireShape(op->getResult(0), numSegments + 1);
  checks.guard({&numIds, &numSegments});
  Values results =
      groupings.emitGroup(Indices(e, op.getSegmentIds()), numIds, numSegments);
  checks.requireShape(op->getResult(1), e.dim(results[1], 0));
  checks.guard({});
  return results;
}

/// Whether the rows of a reduction by ids may be wide, as far as its types say.
static bool mayBeWide(ReductionOpInterface op) {
  ArrayRef<int64_t> row =
      getTensorType(op.getData()).getShape().drop_front(op.getRowRank());
  return ShapedType::isDynamicShape(row) ||
         ShapedType::getNumElements(row) >= kLeastSharedWidth;
}

void Groupings::planSharing(Block &block) {
  DenseMap<Operands, Operation *> first;
  for (auto op : block.getOps<ReductionOpInterface>()) {
    if (!op.getSegmentIds() || !mayBeWide(op))
      continue;
    auto [entry, isNew] =
        first.try_emplace({op.getSegmentIds(), op.getNumSegments()}, op);
    if (!isNew)
      sharers.insert_range(std::array<Operation *, 2>{entry->second, op});
  }
}

std::optional<Grouping> Groupings::emitShared(ReductionOpInterface op,
                                              const Indices &ids, Index numIds,
                                              Index numSegments, Index width) {
  if (!sharers.erase(op))
    return std::nullopt;
  Emitter &e = ids.e;
  Operands key = {op.getSegmentIds(), op.getNumSegments()};
  if (const Grouping *known = find(shared, key, e))
    return *known;
  Bool isLarge = (width >= kLeastSharedWidth) &
                 (numSegments * width > kLeastSharedElements);
  if (isLarge.getConstant() == false)
    return std::nullopt;
  // Ids that are in order are as good as a grouping. They are sampled in an op
  // of its own, which runs where they are.
  Value sample = emitGenerate(
      e, emitEmpty(e, e.getIndexType(), {}), [&](ArrayRef<Index>) -> Value {
        KeyOrder order = emitSampledOrder(e, numIds, numSegments,
                                          [&](Index i) { return ids.load(i); });
        return e.select(order.ascends, 1, 0);
      });
  Bool pays = isLarge & (e.loadIndex(sample, {}) == 0);
  auto [offsets, order] =
      emitSorted(ids, e.select(pays, numIds, 0), e.select(pays, numSegments, 0),
                 e.getIndexType());
  return remember(shared, key, e, {offsets, order, numIds, pays});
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

static std::string describeEnd(const Twine &end, Value order,
                               StringRef dataName) {
  return ("offsets ends with " + end + ", but " +
          (order ? "order has length {1}" : dataName.str() + " has {1} rows"))
      .str();
}

void Groupings::emitChecks(Emitter &e, StringRef part, ArrayRef<Value> vectors,
                           function_ref<void(ValueRange)> body) const {
  Operation *loop = emitForEach(e, vectors, body);
  if (marksChecks)
    loop->setAttr(kChecksGroupingAttrName, e.getStringAttr(part));
}

void Groupings::checkOffsets(const Indices &offsets, Index numSegments,
                             Value order, Index numRows,
                             StringRef dataName) const {
  Emitter &e = offsets.e;
  std::string first = offsets.getPlaceholder(0);
  Index length = order ? e.dim(order, 0) : numRows;
  // These are checked where they lie, so that a GPU need not be waited for.
  Values ends = {emitRows(e, offsets.vector, numSegments.min(0), e.index(1)),
                 emitRows(e, offsets.vector, numSegments, e.index(1))};
  emitChecks(e, "offsets", ends, [&](ValueRange pair) {
    Index start = offsets.convert(pair[0]), last = offsets.convert(pair[1]);
    e.check(start == 0,
            "offsets starts with " + first + ", but must start with 0", start);
    e.check(last == length, describeEnd(first, order, dataName),
            {last, length});
  });
  Values neighbours = {emitRows(e, offsets.vector, e.index(0), numSegments),
                       emitRows(e, offsets.vector, e.index(1), numSegments)};
  emitChecks(e, "offsets", neighbours, [&](ValueRange pair) {
    Index begin = offsets.convert(pair[0]), end = offsets.convert(pair[1]);
    e.check(offsets.isUnsigned ? !end.isBelow(begin) : end >= begin,
            "offsets decreases from " + first + " to " +
                offsets.getPlaceholder(1) + " in segment {2}",
            {begin, end, e.index(linalg::IndexOp::create(e, 0))});
  });
}

void Groupings::checkOrder(const Indices &order, Index numRows,
                           StringRef dataName) const {
  Emitter &e = order.e;
  emitChecks(e, "order", order.vector, [&](ValueRange element) {
    Index row = order.convert(element[0]);
    e.check(row.isBelow(numRows),
            "order names row " + order.getPlaceholder(0) + ", but " + dataName +
                " has {1} rows",
            {row, numRows});
  });
}

Grouping Groupings::emitShortcut(Emitter &e, Value offsets, Value order,
                                 Index numRows) {
  Value starts = emitSigned(e, Indices(e, offsets));
  return {starts, emitSigned(e, Indices(e, order)), numRows};
}

Grouping Groupings::emitChecked(Emitter &e, Value offsets, Value order,
                                Index numSegments, Index numRows,
                                StringRef dataName) {
  Operands key = {skipCasts(offsets), skipCasts(order)};
  if (const Grouping *known = find(checked, key, e)) {
    // What is left to ask is whether this op's data has rows enough.
    Index before = e.index(known->numRows);
    if (order)
      e.when(numRows < before,
             [&] { checkOrder(Indices(e, order), numRows, dataName); });
    else
      e.check(before == numRows, describeEnd("{0}", order, dataName),
              {before, numRows});
    return *known;
  }
  Indices starts(e, offsets);
  checkOffsets(starts, numSegments, order, numRows, dataName);
  if (order) {
    Indices rows(e, order);
    checkOrder(rows, numRows, dataName);
    order = emitSigned(e, rows);
  }
  return remember(checked, key, e, {emitSigned(e, starts), order, numRows});
}
