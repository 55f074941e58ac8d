//===- SegmentOps.cpp - Decompositions of the segment reductions ----------===//

#include "Decompose.h"
#include "Segments.h"

#include "segops/Codegen/Tensors.h"

#include "mlir/Dialect/Complex/IR/Complex.h"
#include "mlir/Dialect/Math/IR/Math.h"
#include "mlir/IR/TypeUtilities.h"

using namespace mlir;
using namespace mlir::segops;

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
