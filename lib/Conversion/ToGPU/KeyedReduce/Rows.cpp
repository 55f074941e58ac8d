//===- Rows.cpp - How lanes cover a row -----------------------------------===//

#include "KeyedReduce.h"

#include "segops/Codegen/Types.h"

#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/Dialect/Vector/IR/VectorOps.h"
#include "mlir/IR/IRMapping.h"
#include "mlir/IR/TypeUtilities.h"

#include <numeric>

using namespace mlir;
using namespace mlir::segops;
using namespace mlir::segops::simt;

/// Each element has its own accumulators, and most have their own atomics.
static constexpr int64_t kMaxVectorLength = 4;

static bool fitsInVectors(Type type) {
  return type.isIntOrFloat() && type.getIntOrFloatBitWidth() >= 8;
}

/// Whether `op`, in a `value` region, reads consecutive elements for
/// consecutive columns.
static bool readsAlongRow(Operation &op) {
  auto load = dyn_cast<memref::LoadOp>(op);
  Region *region = op.getParentRegion();
  Value column = region->getArgument(0);
  if (!load || load.getIndices().empty() ||
      load.getIndices().back() != column || !fitsInVectors(load.getType()) ||
      !load.getMemRefType().isLastDimUnitStride())
    return false;
  return llvm::all_of(load->getOperands().drop_back(), [&](Value operand) {
    return operand != column &&
           (isa<BlockArgument>(operand) || operand.getParentRegion() != region);
  });
}

static llvm::Align getAlignment(Value memref, int64_t length) {
  return llvm::Align(std::min(
      kVectorBytes, length * getElementSize(getElementTypeOrSelf(memref))));
}

static Values emitLoad(Emitter &e, Value memref, ArrayRef<Value> indices,
                       int64_t length) {
  if (length == 1)
    return {e.load(memref, indices)};
  return emitUnpacked(
      e, vector::LoadOp::create(
             e, VectorType::get(length, getElementTypeOrSelf(memref)), memref,
             indices, /*nontemporal=*/false, getAlignment(memref, length)));
}

Value simt::emitPacked(Emitter &e, ValueRange elements) {
  if (elements.size() == 1)
    return elements[0];
  return vector::FromElementsOp::create(
      e, VectorType::get(std::ssize(elements), elements[0].getType()),
      elements);
}

Values simt::emitUnpacked(Emitter &e, Value packed) {
  if (!isa<VectorType>(packed.getType()))
    return {packed};
  return vector::ToElementsOp::create(e, packed).getResults();
}

Rows::Rows(Emitter &e, KeyedReduceOp op, int64_t vectorLength)
    : e(e), op(op), combiner(op), vectorLength(vectorLength),
      width(e.dim(op.getDest(), 1)) {
  Index lastVector = (width / vectorLength).max(1) - 1;
  groupShift = lastVector.getBitWidth().min(kWarpShift);
  numChunks = (lastVector >> kWarpShift) + 1;
}

void Rows::choose(Emitter &e, KeyedReduceOp op,
                  function_ref<void(const Rows &)> body) {
  auto destType = cast<MemRefType>(op.getDest().getType());
  Type accumulator = op.getAccumulatorType();
  Index width = e.dim(op.getDest(), 1);
  int64_t length = 1;
  if (fitsInVectors(accumulator) && fitsInVectors(destType.getElementType()) &&
      destType.isLastDimUnitStride())
    length = std::gcd(
        width.getConstant().value_or(0),
        std::min(kMaxVectorLength, kVectorBytes / getElementSize(accumulator)));
  if (length == 1)
    return body(Rows(e, op, 1));

  Bool isAligned = width % length == 0;
  isAligned = emitIsAligned(e, op.getDest(), length) & isAligned;
  for (Operation &inner : op.getValue().front())
    if (readsAlongRow(inner))
      isAligned = emitIsAligned(e, inner.getOperand(0), length) & isAligned;
  e.when(
      isAligned, [&] { body(Rows(e, op, length)); },
      [&] { body(Rows(e, op, 1)); });
}

Values Rows::emitCombine(ValueRange accumulators, ValueRange values,
                         Bool condition) const {
  Values results;
  for (auto [old, value] : llvm::zip_equal(accumulators, values))
    results.push_back(e.createOrFold<arith::SelectOp>(
        condition.value, combiner.emitCombine(e, old, value), old));
  return results;
}

Values Rows::inlineValues(Index column, ValueRange scalars) const {
  Region &region = op.getValue();
  SmallVector<IRMapping> mappings(vectorLength);
  for (auto [n, mapping] : llvm::enumerate(mappings)) {
    mapping.map(region.getArgument(0),
                (column + static_cast<int64_t>(n)).value);
    mapping.map(region.getArguments().drop_front(), scalars);
  }
  for (Operation &inner : region.front().without_terminator()) {
    if (!readsAlongRow(inner)) {
      for (IRMapping &mapping : mappings)
        e.clone(inner, mapping);
      continue;
    }
    Values operands = llvm::map_to_vector(inner.getOperands(), [&](Value v) {
      return mappings[0].lookupOrDefault(v);
    });
    Values elements =
        emitLoad(e, operands[0], ArrayRef(operands).drop_front(), vectorLength);
    for (auto [mapping, element] : llvm::zip_equal(mappings, elements))
      mapping.map(inner.getResult(0), element);
  }
  return llvm::map_to_vector(mappings, [&](const IRMapping &mapping) {
    return mapping.lookupOrDefault(getYielded(region).front());
  });
}

Values Rows::load(Value matrix, Index row, Index column) const {
  return emitLoad(e, matrix, {row, column}, vectorLength);
}

void Rows::store(ValueRange elements, Value matrix, Index row,
                 Index column) const {
  if (vectorLength == 1)
    return e.store(elements[0], matrix, {row, column});
  vector::StoreOp::create(e, emitPacked(e, elements), matrix,
                          ValueRange{row, column}, /*nontemporal=*/false,
                          getAlignment(matrix, vectorLength));
}

void Rows::finish(Values accumulators, Index count, Index key,
                  Index column) const {
  for (auto [n, element] : llvm::enumerate(accumulators))
    element = inlineFinish(e, op.getFinish(), element, count, key,
                           column + static_cast<int64_t>(n));
  store(accumulators, op.getDest(), key, column);
}

void Rows::launchEach(StringRef name, Index count,
                      function_ref<void(Index, Index)> body) const {
  Index perRow = width / vectorLength;
  simt::launchEach(e, name, count * perRow, [&](Index number) {
    Index row = number / perRow;
    body(row, (number - row * perRow) * vectorLength);
  });
}
