//===- SegmentOps.cpp - Decompositions of the unsorted_segment ops --------===//

#include "Decompose.h"
#include "Preconditions.h"

#include "segops/Codegen/Strings.h"
#include "segops/Codegen/Tensors.h"

#include "mlir/Dialect/Complex/IR/Complex.h"
#include "mlir/Dialect/Math/IR/Math.h"
#include "mlir/IR/TypeUtilities.h"

using namespace mlir;
using namespace mlir::segops;

namespace {
/// The checked operands of a segment op: data, ids and `num_segments`.
struct Segments {
  Segments(Emitter &e, Operation *op, StringRef dataName);

  /// The data, or anything of its shape, with one row per id.
  Value toRows(Value data) const { return emitToMatrix(e, data, idsRank); }

  Emitter &e;
  int64_t idsRank;
  /// A signless vector.
  Value ids;
  Index numIds;
  Index numSegments;
  SmallVector<Index> rowSizes;
  Index width;
};
} // namespace

Segments::Segments(Emitter &e, Operation *op, StringRef dataName) : e(e) {
  SmallVector<Index> dataSizes = e.dims(op->getOperand(0));
  SmallVector<Index> idsSizes = e.dims(op->getOperand(1));
  idsRank = std::ssize(idsSizes);
  numIds = e.product(idsSizes);
  numSegments = e.index(op->getOperand(2));
  rowSizes.assign(dataSizes.begin() + idsRank, dataSizes.end());
  width = e.product(rowSizes);

  Preconditions checks(e);
  checks.require(numSegments >= 0, "num_segments {0} is negative", numSegments);
  for (auto [dim, size] : llvm::enumerate(idsSizes))
    checks.requireEqual(dataSizes[dim],
                        "dimension " + Twine(dim) + " of " + dataName, size,
                        "that of segment_ids");
  SmallVector<Index> resultSizes = {numSegments};
  llvm::append_range(resultSizes, rowSizes);
  checks.requireShape(op->getResult(0), resultSizes);
  // Half the range, so that there is room to count one past the last row.
  checks.require(numSegments.canMultiply(width * 2),
                 "a result of {0} rows of {1} elements is too large",
                 {numSegments, width});
  checks.guard({&numIds, &numSegments, &width});
  ids = emitFlatten(e, emitSignless(e, op->getOperand(1)));
}

//===----------------------------------------------------------------------===//
// The reductions
//===----------------------------------------------------------------------===//

/// `sum / max(count, 1)` or `sum / sqrt(max(count, 1))`, for a real or a
/// complex sum.
static Value emitScaled(Emitter &e, Value sum, Index count, bool byRoot) {
  auto complexType = dyn_cast<ComplexType>(sum.getType());
  Type real = complexType ? complexType.getElementType() : sum.getType();
  Value divisor =
      arith::SIToFPOp::create(e, real, e.integer(e.getI64Type(), count.max(1)));
  if (byRoot)
    divisor = math::SqrtOp::create(e, divisor);
  if (!complexType)
    return arith::DivFOp::create(e, sum, divisor);
  Value re = arith::DivFOp::create(e, complex::ReOp::create(e, sum), divisor);
  Value im = arith::DivFOp::create(e, complex::ImOp::create(e, sum), divisor);
  return complex::CreateOp::create(e, complexType, re, im);
}

/// `adjust`, if given, maps a segment's total and its size to its result.
static Values
emitReduction(Emitter &e, Operation *op, CombinerKind combiner,
              function_ref<Value(Value, Index)> adjust = nullptr) {
  Segments segments(e, op, "data");
  Value rows = segments.toRows(emitSignless(e, op->getOperand(0)));
  Type element = getElementTypeOrSelf(rows);
  bool isHalf =
      (element.isF16() || element.isBF16()) &&
      (combiner == CombinerKind::Add || combiner == CombinerKind::Mul);
  bool hasUnsignedIds =
      getElementTypeOrSelf(op->getOperand(1)).isUnsignedInteger();

  auto item = [&](Index i) -> Values {
    Value raw = e.load(segments.ids, {i});
    Index bound = segments.numSegments;
    if (hasUnsignedIds) {
      Index id =
          e.index(arith::IndexCastUIOp::create(e, e.getIndexType(), raw));
      return {e.check(id.isBelow(bound),
                      "segment id {0:u} is not below num_segments, {1}",
                      {id, bound}, id)[0],
              i};
    }
    Index id = e.index(raw);
    return {e.check(id < bound, "segment id {0} is not below num_segments, {1}",
                    {id, bound}, id.max(-1))[0],
            i};
  };
  auto value = [&](Index column, ValueRange row) -> Value {
    Value x = e.load(rows, {row[0], column});
    return isHalf ? arith::ExtFOp::create(e, e.getF32Type(), x) : x;
  };
  auto finish = [&](Value sum, Index count) -> Value {
    Value x = adjust ? adjust(sum, count) : sum;
    return isHalf ? arith::TruncFOp::create(e, element, x) : x;
  };
  Value dest = emitEmpty(e, element, {segments.numSegments, segments.width});
  Reduction reduction = {combiner, segments.numIds, dest, /*fresh=*/true, item,
                         value};
  if (adjust || isHalf)
    reduction.finish = finish;
  return {emitFromMatrix(e, emitKeyedReduce(e, reduction), segments.rowSizes)};
}

/// The identity of floats is infinite, where TensorFlow has a finite value.
static Values emitExtremum(Emitter &e, Operation *op, bool isMax) {
  using Kind = CombinerKind;
  Type element = getElementTypeOrSelf(op->getOperand(0));
  if (element.isUnsignedInteger())
    return emitReduction(e, op, isMax ? Kind::UnsignedMax : Kind::UnsignedMin);
  auto real = dyn_cast<FloatType>(element);
  if (!real)
    return emitReduction(e, op, isMax ? Kind::Max : Kind::Min);
  return emitReduction(
      e, op, isMax ? Kind::Maximum : Kind::Minimum,
      [&](Value found, Index count) -> Value {
        Value limit = arith::ConstantFloatOp::create(
            e, real,
            APFloat::getLargest(real.getFloatSemantics(), /*Negative=*/isMax));
        return arith::SelectOp::create(e, count == 0, limit, found);
      });
}

Values segops::decompose(Emitter &e, UnsortedSegmentSumOp op) {
  return emitReduction(e, op, CombinerKind::Add);
}

Values segops::decompose(Emitter &e, UnsortedSegmentProdOp op) {
  return emitReduction(e, op, CombinerKind::Mul);
}

Values segops::decompose(Emitter &e, UnsortedSegmentMeanOp op) {
  return emitReduction(e, op, CombinerKind::Add, [&](Value sum, Index count) {
    return emitScaled(e, sum, count, /*byRoot=*/false);
  });
}

Values segops::decompose(Emitter &e, UnsortedSegmentSqrtNOp op) {
  return emitReduction(e, op, CombinerKind::Add, [&](Value sum, Index count) {
    return emitScaled(e, sum, count, /*byRoot=*/true);
  });
}

Values segops::decompose(Emitter &e, UnsortedSegmentMinOp op) {
  return emitExtremum(e, op, /*isMax=*/false);
}

Values segops::decompose(Emitter &e, UnsortedSegmentMaxOp op) {
  return emitExtremum(e, op, /*isMax=*/true);
}

//===----------------------------------------------------------------------===//
// unsorted_segment_join
//===----------------------------------------------------------------------===//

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

  auto item = [&](Index i) -> Values {
    Index id = e.loadIndex(segments.ids, {i});
    id = e.check(id.isBelow(segments.numSegments),
                 "segment id {0} is not in [0, {1})",
                 {id, segments.numSegments}, id)[0];
    return {e.select(isEmpty, -1, id), i, id};
  };
  auto field = [&](size_t, Index column, ValueRange scalars) -> Value {
    Index string = (column.max(1) - 1) >> 1;
    Index begin = e.loadIndex(begins, {scalars[0], string});
    Index end = e.loadIndex(ends, {scalars[0], string});
    Index position = e.select((column & 1) == 1, begin, end);
    return e.select(column == 0, e.index(scalars[1]), position);
  };
  Value dest = emitEmpty(e, e.getIndexType(), {segments.numIds, width * 2 + 1});
  Values results =
      emitGroupBy(e, segments.numIds, numGroups, dest, item, field);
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

Values segops::decompose(Emitter &e, UnsortedSegmentJoinOp op) {
  Segments segments(e, op, "inputs");
  Spans spans = emitToSpans(e, op.getInputs());
  Pieces pieces(e, segments, spans);

  Packed packed =
      emitPack(e, segments.numIds * segments.width, spans.bytes,
               op.getSeparator(), [&](Index i) -> SpanToPack {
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
  return {emitFromOffsets(e, {offsets, packed.bytes}, sizes)};
}
