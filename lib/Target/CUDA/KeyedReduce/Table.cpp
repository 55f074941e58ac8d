//===- Table.cpp - Each combiner as native atomics ------------------------===//

#include "KeyedReduce.h"

#include "mlir/Dialect/Complex/IR/Complex.h"
#include "mlir/IR/TypeUtilities.h"

using namespace mlir;
using namespace mlir::segops;
using namespace mlir::segops::simt;
using Kind = arith::AtomicRMWKind;

/// Floats that are not negative compare as their bits do, signed; negative ones
/// the other way round, unsigned. Either comparison also gets mixed signs
/// right, but it would replace a NaN, and one zero by the other. `value` is a
/// NaN only if that should win, and then becomes the one that does.
static void emitFloatExtremum(Emitter &e, const Combiner &combiner, Value value,
                              Value matrix, ValueRange cell) {
  Type integer = e.getIntegerType(value.getType().getIntOrFloatBitWidth());
  Value bits = arith::BitcastOp::create(e, integer, value);
  bool isMax = combiner.isMax();
  if (combiner.keepsNaN()) {
    unsigned width = integer.getIntOrFloatBitWidth();
    Value winner = arith::ConstantOp::create(
        e, e.getIntegerAttr(integer, isMax ? APInt::getSignedMaxValue(width)
                                           : APInt::getAllOnes(width)));
    bits = arith::SelectOp::create(
        e, arith::CmpFOp::create(e, arith::CmpFPredicate::UNO, value, value),
        winner, bits);
  }
  auto update = [&](Kind kind) {
    return [&, kind] { AtomicOp::create(e, kind, bits, matrix, cell); };
  };
  e.when(e.index(bits) < 0, update(isMax ? Kind::minu : Kind::maxu),
         update(isMax ? Kind::maxs : Kind::mins));
}

void Table::combine(const Rows &rows, Index row, Index column,
                    ValueRange elements) const {
  Emitter &e = rows.e;
  Combiner combiner = rows.getCombiner();
  Kind kind = combiner.getReductionKind();
  Values start = {row, column};
  if (isa<ComplexType>(combiner.type)) {
    Values parts = {complex::ReOp::create(e, elements[0]),
                    complex::ImOp::create(e, elements[0])};
    AtomicOp::create(e, Kind::addf, emitPacked(e, parts), values, start);
    return;
  }
  Value packed = emitPacked(e, elements);
  bool isFloat = isa<FloatType>(combiner.type);
  if (combiner.kind == Combiner::Add ||
      (!isFloat && combiner.type.getIntOrFloatBitWidth() >= 32)) {
    AtomicOp::create(e, kind, packed, values, start);
    return;
  }

  auto update = [&](size_t n) {
    Values cell = {row, column + static_cast<int64_t>(n)};
    if (isFloat)
      emitFloatExtremum(e, combiner, elements[n], values, cell);
    else
      AtomicOp::create(e, kind, elements[n], values, cell);
  };
  // A block's own table starts from the identity, so it has nothing to protect.
  if (cast<MemRefType>(values.getType()).getMemorySpace()) {
    llvm::for_each(llvm::seq(elements.size()), update);
    return;
  }
  // An extremum only ever improves, so a value that loses to a stale read is
  // not needed. That also spares short types most of their compare-and-swap
  // loops.
  Values seen =
      emitUnpacked(e, AtomicLoadOp::create(e, packed.getType(), values, start));
  for (size_t n : llvm::seq(elements.size()))
    e.when(combiner.emitImproves(e, seen[n], elements[n]), [&] { update(n); });
}

void Table::addCount(Emitter &e, Index row, Index count) const {
  Type type = getElementTypeOrSelf(counts);
  AtomicOp::create(e, Kind::addi,
                   type.isIndex() ? count.value : e.integer(type, count),
                   counts, row.value);
}
