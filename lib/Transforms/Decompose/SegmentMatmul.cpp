//===- SegmentMatmul.cpp - Decompositions of products by segment ----------===//

#include "Preconditions.h"
#include "Segments.h"

#include "Builder/Generics.h"
#include "Builder/Products.h"
#include "Builder/Types.h"

#include "mlir/IR/TypeUtilities.h"

using namespace mlir;
using namespace mlir::segops;

/// A narrower outer product is cheaper to add where it is computed.
static constexpr int64_t kLeastGroupedWidth = 16;

/// Adds the product to zeros of `sizes`.
static Value emitGroupedProduct(Emitter &e, Value lhs, Value rhs, Value offsets,
                                Value order, ArrayRef<Index> sizes) {
  Value zeros = emitFilled(e, e.constant(getElementTypeOrSelf(lhs), 0), sizes);
  return GroupedProductOp::create(e, zeros.getType(), lhs, rhs, zeros, offsets,
                                  order)
      .getResult(0);
}

namespace {
/// The checked factors of either op, in the type of their sums.
struct Factors {
  Factors(Emitter &e, Operation *op, Value data, Value matrices,
          function_ref<void(Preconditions &, Factors &)> checkSegments);

  /// A plain loop nest, for any back end. An id out of range gives zeros.
  Value emitLoops(Value ids) const;
  Value emitGrouped(Value offsets, Value order) const {
    return emitGroupedProduct(e, data, matrices, offsets, order, {numRows, n});
  }

  Emitter &e;
  Value data, matrices;
  Index numRows, numSegments, n;
};
} // namespace

Factors::Factors(Emitter &e, Operation *op, Value data, Value matrices,
                 function_ref<void(Preconditions &, Factors &)> checkSegments)
    : e(e), numRows(e.dim(data, 0)), numSegments(e.dim(matrices, 0)),
      n(e.dim(matrices, 2)) {
  Preconditions checks(e);
  checks.requireEqual(e.dim(matrices, 1), "dimension 1 of matrices",
                      e.dim(data, 1), "that of data");
  checkSegments(checks, *this);
  checks.requireShape(op->getResult(0), {numRows, n});
  checks.require(numRows.canMultiply(n),
                 "a result of {0} rows of {1} elements is too large",
                 {numRows, n});
  checks.require(numSegments.canMultiply(16), "{0} matrices are too many",
                 numSegments);
  checks.guard({&numRows, &numSegments, &n});
  Type wide = getArithmeticType(getElementTypeOrSelf(data));
  this->data = emitWithElements(e, data, wide);
  this->matrices = emitWithElements(e, matrices, wide);
}

Value Factors::emitLoops(Value ids) const {
  Type element = getElementTypeOrSelf(data);
  AffineMap all = e.getMultiDimIdentityMap(3);
  GenericBuilder generic(e);
  Value x = generic.read({data, all.dropResult(1)});
  Value sum = generic.update(
      {emitFilled(e, e.constant(element, 0), {numRows, n}), all.dropResult(2)});
  Indices reader(e, ids);
  generic.emitInBody(3, [&](ArrayRef<Index> at) {
    Index id = reader.load(at[0]);
    auto multiply = [&] {
      Scalar weight = {&e, e.load(matrices, {id, at[2], at[1]})};
      return Values{weight * Scalar{&e, x}};
    };
    Values term = e.choose(id.isBelow(numSegments), multiply,
                           [&] { return Values{e.constant(element, 0)}; });
    sum = Scalar{&e, sum} + Scalar{&e, term[0]};
  });
  return generic.finish(sum).front();
}

Values segops::decompose(Emitter &e, SegmentMatmulOp op, Groupings &groupings,
                         bool asGroupedProduct) {
  Factors factors(e, op, op.getData(), op.getMatrices(),
                  [&](Preconditions &checks, Factors &own) {
                    checks.requireEqual(own.numRows, "dimension 0 of data",
                                        e.dim(op.getSegmentIds(), 0),
                                        "that of segment_ids");
                  });
  Indices ids(e, op.getSegmentIds());
  Value result;
  if (asGroupedProduct) {
    Values grouping =
        groupings.emitGroup(ids, factors.numRows, factors.numSegments);
    result = factors.emitGrouped(grouping[0], grouping[1]);
  } else {
    emitForEach(e, ids.vector, [&](ValueRange id) {
      ids.checkSegment(ids.convert(id[0]), factors.numSegments);
    });
    result = factors.emitLoops(op.getSegmentIds());
  }
  return {emitWithElements(e, result, getElementTypeOrSelf(op.getData()))};
}

Values segops::decompose(Emitter &e, GroupedMatmulOp op, Groupings &groupings,
                         bool asGroupedProduct) {
  Factors factors(e, op, op.getData(), op.getMatrices(),
                  [&](Preconditions &checks, Factors &own) {
                    checks.requireEqual(
                        e.dim(op.getOffsets(), 0), "the length of offsets",
                        own.numSegments + 1, "one more than that of matrices");
                  });
  Value offsets = groupings
                      .emitChecked(e, op.getOffsets(), /*order=*/nullptr,
                                   factors.numSegments, factors.numRows, "data")
                      .getOffsets();
  Value result;
  if (asGroupedProduct) {
    result = factors.emitGrouped(offsets, /*order=*/nullptr);
  } else {
    // Rows without elements may be countless, and need no ids.
    Value dest = emitEmpty(e, e.getIndexType(),
                           e.select(factors.n == 0, 0, factors.numRows));
    result = factors.emitLoops(emitGenerate(e, dest, [&](ArrayRef<Index> at) {
      return emitSegmentAt(offsets, factors.numSegments, at[0]);
    }));
  }
  return {emitWithElements(e, result, getElementTypeOrSelf(op.getData()))};
}

bool segops::suitsGroupedProduct(ReductionOpInterface op) {
  RankedTensorType type = getTensorType(op.getData());
  auto isWide = [](int64_t size) {
    return ShapedType::isDynamic(size) || size >= kLeastGroupedWidth;
  };
  return op.getKind() == ReductionKind::Sum && !op.getFillValueAttr() &&
         op.getRowRank() == 1 && !op.getOrder() &&
         isa<Float32Type, Float64Type>(type.getElementType()) &&
         matchOuterProducts(op.getData()) &&
         llvm::all_of(type.getShape().drop_front(), isWide);
}

Values segops::decomposeToGroupedProduct(Emitter &e, ReductionOpInterface op,
                                         Groupings &groupings) {
  auto [lhs, rhs] = *matchOuterProducts(op.getData());
  Segments segments(e, op, op.getOffsets() ? &groupings : nullptr);
  Values grouping = {nullptr, nullptr};
  if (segments.ids)
    grouping = groupings.emitGroup(*segments.ids, segments.numRows,
                                   segments.numSegments);
  else
    grouping[0] = segments.grouping->getOffsets();
  return {emitGroupedProduct(
      e, emitToMatrix(e, lhs, 1), emitToMatrix(e, rhs, 1), grouping[0],
      grouping[1],
      {segments.numSegments, segments.rowSizes[0], segments.rowSizes[1]})};
}
