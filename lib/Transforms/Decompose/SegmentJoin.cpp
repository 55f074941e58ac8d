//===- SegmentJoin.cpp - The decompositions of the joins ------------------===//

#include "Primitives.h"

#include "Builder/Generics.h"
#include "Builder/LoopState.h"
#include "Builder/Strings.h"
#include "Segments.h"

using namespace mlir;
using namespace mlir::segops;

/// `group_spans` is given room for a separator after every string. Up to this
/// length, the excess is at most twice the input's offsets.
static constexpr size_t kMaxReservedSeparator = 16;

static Index emitCheckedId(Emitter &e, const Segments &segments, Index i) {
  Index id = segments.ids->load(i);
  return e.check(id.isBelow(segments.numSegments),
                 "segment id " + segments.ids->getPlaceholder(0) +
                     " is not in [0, {1})",
                 {id, segments.numSegments}, id)[0];
}

namespace {
/// The input strings in the order in which the result holds them: by segment,
/// then by column, then by row. Each is called a piece.
class Pieces {
public:
  Pieces(Emitter &e, const Segments &segments, const Spans &spans);

  struct Piece {
    Index begin, length;
    /// Whether another piece of the same result string follows.
    Bool continues;
  };
  Piece get(Index piece) const;

  /// The first piece of result string `string`, which may be one past the last.
  Index getFirst(Index string) const;

private:
  Emitter &e;
  Index width;
  /// `width`, but safe to divide by.
  Index divisor;
  Index numGroups;
  /// Where each segment's rows start in `grouped`.
  Value offsets;
  /// Per row: its segment, then the begin and the end of each string. One array
  /// costs one cache miss a row when ids are unsorted.
  Value grouped;
};
} // namespace

Pieces::Pieces(Emitter &e, const Segments &segments, const Spans &spans)
    : e(e), width(segments.width), divisor(width.max(1)) {
  Value begins = segments.toRows(spans.begin);
  Value ends = segments.toRows(spans.end);
  // Rows without strings are checked and dropped, so that they cost no memory.
  Bool isEmpty = width == 0;
  numGroups = e.select(isEmpty, 0, segments.numSegments);

  auto getPosition = [&](Index row, Index column) {
    Index string = (column.max(1) - 1) >> 1;
    Index begin = e.loadIndex(begins, {row, string});
    Index end = e.loadIndex(ends, {row, string});
    return e.select((column & 1) == 1, begin, end);
  };
  Index numColumns = width * 2 + 1;

  if (!segments.ids) {
    Value order = segments.grouping->getOrder();
    Value dest =
        emitEmpty(e, e.getIndexType(),
                  {e.select(isEmpty, 0, segments.numRows), numColumns});
    offsets = segments.grouping->getOffsets();
    grouped = emitGenerate(e, dest, [&](ArrayRef<Index> at) {
      Index row = order ? e.loadIndex(order, {at[0]}) : at[0];
      return choose(
          at[1] == 0, [&] { return segments.emitSegmentAt(at[0]); },
          [&] { return getPosition(row, at[1]); });
    });
    return;
  }

  auto item = [&](Index i) -> Values {
    Index id = emitCheckedId(e, segments, i);
    return {e.select(isEmpty, -1, id), i, id};
  };
  auto field = [&](size_t, Index column, ValueRange scalars) -> Value {
    Index position = getPosition(e.index(scalars[0]), column);
    return e.select(column == 0, e.index(scalars[1]), position);
  };
  Value dest = emitEmpty(e, e.getIndexType(), {segments.numRows, numColumns});
  Values results =
      emitGroupBy(e, segments.numRows, numGroups,
                  {{segments.ids->vector}, {begins, ends}}, dest, item, field);
  offsets = results[0];
  grouped = results[1];
}

Pieces::Piece Pieces::get(Index piece) const {
  Index segment = e.loadIndex(grouped, {piece / divisor, e.index(0)});
  Index last = e.loadIndex(offsets, {segment + 1}) - 1;
  Index row = piece, column = e.index(0);
  if (width.getConstant() != 1) {
    Index first = e.loadIndex(offsets, {segment});
    Index count = last + 1 - first;
    Index inSegment = piece - first * width;
    row = first + inSegment % count;
    column = inSegment / count;
  }
  Index begin = e.loadIndex(grouped, {row, column * 2 + 1});
  Index end = e.loadIndex(grouped, {row, column * 2 + 2});
  return {begin, end - begin, row != last};
}

Index Pieces::getFirst(Index string) const {
  Index segment = string / divisor;
  Index first = e.loadIndex(offsets, {segment});
  Index count = e.loadIndex(offsets, {(segment + 1).min(numGroups)}) - first;
  Index column = string % divisor;
  return first * width + column * count;
}

static Value emitJoin(Emitter &e, const Segments &segments, Value inputs,
                      StringRef separator) {
  Spans spans = emitToSpans(e, inputs);
  Pieces pieces(e, segments, spans);

  Packed packed =
      emitPack(e, segments.numRows * segments.width, spans.bytes, separator,
               [&](Index i) -> SpanToPack {
                 Pieces::Piece piece = pieces.get(i);
                 return {piece.begin, piece.length, piece.continues};
               });
  Index numStrings = segments.numSegments * segments.width;
  Value offsets =
      emitGenerate(e, emitEmpty(e, e.getIndexType(), numStrings + 1),
                   [&](ArrayRef<Index> at) {
                     return e.load(packed.offsets, {pieces.getFirst(at[0])});
                   });

  SmallVector<Index> sizes = {segments.numSegments};
  llvm::append_range(sizes, segments.rowSizes);
  return emitFromOffsets(e, {offsets, packed.bytes}, sizes);
}

Values segops::decompose(Emitter &e, UnsortedSegmentJoinOp op) {
  return {emitJoin(e, Segments(e, op), op.getInputs(), op.getSeparator())};
}

Values segops::decompose(Emitter &e, GroupedJoinOp op, Groupings &groupings) {
  Segments segments(e, op, &groupings);
  if (Value order = op.getOrder()) {
    Index length = e.dim(order, 0);
    segments.numRows =
        e.check(length == segments.numRows,
                "order has length {0}, but a join needs all {1} rows of inputs",
                {length, segments.numRows}, segments.numRows)[0];
  }
  return {emitJoin(e, segments, op.getInputs(), op.getSeparator())};
}

/// It takes one string to an id, and must know their total length.
bool segops::suitsGroupSpans(UnsortedSegmentJoinOp op) {
  return op.getType().getRank() == 1 &&
         op.getInputs().getDefiningOp<FromOffsetsOp>() &&
         op.getSeparator().size() <= kMaxReservedSeparator;
}

Values segops::decomposeToGroupSpans(Emitter &e, UnsortedSegmentJoinOp op) {
  Segments segments(e, op);
  auto packed = op.getInputs().getDefiningOp<FromOffsetsOp>();
  auto getStart = [&](Index i) {
    return e.loadIndex(packed.getOffsets(), {i});
  };
  // With no strings, the one offset is not checked, and cancels out.
  Index room = getStart(segments.numRows) - getStart(e.index(0)) +
               segments.numRows * std::ssize(op.getSeparator());
  Value offsets = emitEmpty(e, e.getIndexType(), segments.numSegments + 1);
  // Upstream rejects any slice of a tensor that is statically empty.
  Value bytes = emitEmpty(e, e.getI8Type(), room + 1);
  auto group = GroupSpansOp::create(
      e, TypeRange{offsets.getType(), bytes.getType()}, segments.numRows,
      ValueRange{segments.ids->vector, packed.getOffsets()}, packed.getBytes(),
      offsets, bytes, op.getSeparator());
  e.fillRegion(group.getItem(), e.getIndexType(), [&](ValueRange item) {
    Index i = e.index(item[0]), begin = getStart(i);
    return Values{emitCheckedId(e, segments, i), begin,
                  getStart(i + 1) - begin};
  });
  offsets = group.getResult(0);
  bytes = emitRows(e, group.getResult(1), e.index(0),
                   e.loadIndex(offsets, {segments.numSegments}));
  return {emitFromOffsets(e, {offsets, bytes}, segments.numSegments)};
}
