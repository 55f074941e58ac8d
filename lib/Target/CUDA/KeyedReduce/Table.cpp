//===- Table.cpp - Each combiner as native atomics ------------------------===//

#include "KeyedReduce.h"

#include "Builder/Numbers.h"
#include "Builder/Types.h"

#include "mlir/Dialect/Complex/IR/Complex.h"
#include "mlir/IR/Matchers.h"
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

/// One atomic for the whole vector, in which an element that would not improve
/// is the identity. That would replace a NaN, so this returns false, and does
/// nothing, if it has `seen` one. No update brings a NaN in later.
static Bool emitPackedExtremum(Emitter &e, const Combiner &combiner,
                               ValueRange seen, ValueRange elements,
                               Value matrix, ValueRange start) {
  Bool isOrdered = e.boolean(true), improves = e.boolean(false);
  Values better;
  for (auto [old, element] : llvm::zip_equal(seen, elements)) {
    Bool wins = combiner.emitImproves(e, old, element);
    isOrdered = isOrdered & !emitIsNaN(e, old);
    improves = improves | wins;
    better.push_back(emitSelect(wins, element, combiner.emitIdentity(e)));
  }
  e.when(isOrdered & improves, [&] {
    AtomicOp::create(e, combiner.isMax() ? Kind::maxnumf : Kind::minnumf,
                     emitPacked(e, better), matrix, start);
  });
  return isOrdered;
}

/// Whether `element` may change a cell that has held `seen`. Where a NaN wins,
/// -0 is also less than +0, so that the order of the items does not matter.
static Bool emitMayChange(Emitter &e, const Combiner &combiner, Value seen,
                          Value element) {
  Bool improves = combiner.emitImproves(e, seen, element);
  if (!combiner.keepsNaN())
    return improves;
  Bool differs = emitDiffers(e, seen, element);
  return improves |
         (emitCompare(e, arith::CmpFPredicate::OEQ, seen, element) & differs);
}

static Values convertAll(Emitter &e, ValueRange elements, Type type) {
  return llvm::map_to_vector(
      elements, [&](Value each) { return emitConverted(e, each, type); });
}

Type Table::getElementType(const RowLanes &lanes, bool isShared) {
  Combiner combiner = lanes.getCombiner();
  // A block counts fewer than 2^31 items.
  if (isShared && combiner.kind == Combiner::Add &&
      combiner.type.isInteger(64) &&
      matchPattern(getYielded(lanes.op.getValue()).front(), m_One()))
    return lanes.e.getI32Type();
  return combiner.isExtremum() ? getArithmeticType(combiner.type)
                               : lanes.held.front().getWideType();
}

void Table::clear(const RowLanes &lanes, Index row, Index column) const {
  lanes.store(
      convertAll(lanes.e, lanes.emitIdentity(), getElementTypeOrSelf(values)),
      values, row, column);
}

Values Table::read(const RowLanes &lanes, Index row, Index column) const {
  return convertAll(lanes.e, lanes.load(values, row, column),
                    lanes.getCombiner().type);
}

Bool simt::emitIsSet(const RowLanes &lanes, Value element) {
  return emitDiffers(lanes.e, element, lanes.held.front().initial);
}

/// Whether a vector of halves is one atomic, which reads the row for itself.
static bool isPacked(const RowLanes &lanes, MemRefType table) {
  Combiner combiner = lanes.getCombiner();
  return combiner.isExtremum() && !combiner.keepsNaN() &&
         lanes.vectorLength > 1 && isa<FloatType>(table.getElementType()) &&
         table.getElementTypeBitWidth() == 16 &&
         !gpu::GPUDialect::hasWorkgroupMemoryAddressSpace(table);
}

/// An atomic on the bits of a float would replace a NaN, and one on a short
/// integer is a loop. A block's own table starts from the identity, so it has
/// nothing to protect.
bool Table::hasFilter(const RowLanes &lanes) const {
  auto type = cast<MemRefType>(values.getType());
  Type element = type.getElementType();
  return lanes.getCombiner().isExtremum() && !isPacked(lanes, type) &&
         (isa<FloatType>(element) || getElementSize(element) < 4) &&
         !gpu::GPUDialect::hasWorkgroupMemoryAddressSpace(type);
}

static Values emitAtomicLoad(Emitter &e, Value matrix, ValueRange start,
                             int64_t length) {
  Type type = getElementTypeOrSelf(matrix);
  return emitUnpacked(e,
                      AtomicLoadOp::create(
                          e, length == 1 ? type : VectorType::get(length, type),
                          matrix, start));
}

/// An extremum only ever improves, so a value that loses to a stale read is not
/// needed.
Values Table::filter(const RowLanes &lanes, Index row, Index column,
                     ValueRange given) const {
  if (!hasFilter(lanes))
    return given;
  Emitter &e = lanes.e;
  Combiner combiner = {lanes.getCombiner().kind, getElementTypeOrSelf(values)};
  Values seen =
      emitAtomicLoad(e, values, Values{row, column}, lanes.vectorLength);
  Values kept;
  for (auto [old, element] : llvm::zip_equal(seen, given))
    kept.push_back(
        emitSelect(emitMayChange(e, combiner, old,
                                 emitConverted(e, element, combiner.type)),
                   element, lanes.held.front().initial));
  return kept;
}

void Table::combine(const RowLanes &lanes, Index row, Index column,
                    ValueRange given) const {
  Emitter &e = lanes.e;
  Combiner combiner = {lanes.getCombiner().kind, getElementTypeOrSelf(values)};
  auto update = [&](size_t n) {
    Value element = emitConverted(e, given[n], combiner.type);
    Values cell = {row, column + static_cast<int64_t>(n)};
    if (isa<ComplexType>(combiner.type)) {
      Values parts = {complex::ReOp::create(e, element),
                      complex::ImOp::create(e, element)};
      AtomicOp::create(e, Kind::addf, emitPacked(e, parts), values, cell);
    } else if (isa<FloatType>(combiner.type) && combiner.isExtremum()) {
      emitFloatExtremum(e, combiner, element, values, cell);
    } else {
      AtomicOp::create(e, combiner.getReductionKind(), element, values, cell);
    }
  };
  if (!isPacked(lanes, cast<MemRefType>(values.getType()))) {
    for (size_t n : llvm::seq(given.size()))
      e.when(emitIsSet(lanes, given[n]), [&] { update(n); });
    return;
  }
  Values start = {row, column};
  Values seen = emitAtomicLoad(e, values, start, lanes.vectorLength);
  e.when(!emitPackedExtremum(e, combiner, seen, given, values, start), [&] {
    for (size_t n : llvm::seq(given.size()))
      e.when(combiner.emitImproves(e, seen[n], given[n]), [&] { update(n); });
  });
}

void Table::addCount(Emitter &e, Index row, Index count) const {
  Type type = getElementTypeOrSelf(counts);
  AtomicOp::create(e, Kind::addi,
                   type.isIndex() ? count.value : e.integer(type, count),
                   counts, row.value);
}
