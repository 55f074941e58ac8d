//===- Rows.cpp - How lanes cover a row -----------------------------------===//

#include "KeyedReduce.h"

#include "Support/Numbers.h"
#include "Support/Types.h"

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

Rows::Rows(const Reduction &reduction, ArrayRef<Accumulator> held,
           int64_t vectorLength)
    : e(reduction.e), reduction(reduction), op(reduction.op), held(held),
      vectorLength(vectorLength), width(reduction.width) {
  Index lastVector = (width / vectorLength).max(1) - 1;
  groupShift = lastVector.getBitWidth().min(kWarpShift);
  numChunks = (lastVector >> kWarpShift) + 1;
}

/// The longest vector that the types of the op allow.
static int64_t getVectorLength(const Reduction &reduction) {
  KeyedReduceOp op = reduction.op;
  auto suitsVectors = [](Value dest) {
    auto type = cast<MemRefType>(dest.getType());
    return fitsInVectors(type.getElementType()) && type.isLastDimUnitStride();
  };
  Values state = op.getInitialState();
  if (!llvm::all_of(op.getDests(), suitsVectors) ||
      !llvm::all_of(ValueRange(state).getTypes(), fitsInVectors))
    return 1;
  return std::gcd(reduction.width.getConstant().value_or(0),
                  std::min(kMaxVectorLength,
                           kVectorBytes / getElementSize(state[0].getType())));
}

void Rows::choose(const Reduction &reduction, ArrayRef<Accumulator> held,
                  function_ref<void(const Rows &)> body) {
  Emitter &e = reduction.e;
  int64_t length = getVectorLength(reduction);
  if (length == 1)
    return body(Rows(reduction, held, 1));

  Bool isAligned = reduction.width % length == 0;
  for (Value dest : reduction.op.getDests())
    isAligned = emitIsAligned(e, dest, length) & isAligned;
  for (Operation &inner : reduction.op.getValue().front())
    if (readsAlongRow(inner))
      isAligned = emitIsAligned(e, inner.getOperand(0), length) & isAligned;
  e.when(
      isAligned, [&] { body(Rows(reduction, held, length)); },
      [&] { body(Rows(reduction, held, 1)); });
}

Combiner Rows::getCombiner() const {
  const std::optional<Combiner> &combiner = held.front().combiner;
  assert(combiner && "only a plain accumulator has atomics");
  return *combiner;
}

Values Rows::getElement(ValueRange state, int64_t n) const {
  Values element(reduction.accumulators.size());
  for (size_t number : llvm::seq(state.size() / vectorLength))
    element[number] = state[number * vectorLength + n];
  return element;
}

Values Rows::emitIdentity() const {
  Values state;
  for (const Accumulator &each : held)
    state.append(vectorLength, each.initial);
  return state;
}

Values Rows::emitCombine(ValueRange earlier, ValueRange later,
                         Bool condition) const {
  bool holdsAll = held.size() == reduction.accumulators.size();
  Values state(earlier.size());
  for (int64_t n : llvm::seq(vectorLength)) {
    Values old = getElement(earlier, n), added = getElement(later, n);
    Values both = holdsAll ? reduction.emitCombine(old, added)
                           : reduction.emitCombine(Part::PerColumn, old, added);
    for (const Accumulator &each : held)
      state[each.number * vectorLength + n] =
          emitSelect(condition, both[each.number], old[each.number]);
  }
  return state;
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
  Values state;
  for (const Accumulator &each : held)
    for (const IRMapping &mapping : mappings)
      state.push_back(mapping.lookupOrDefault(getYielded(region)[each.number]));
  return state;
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

void Rows::finish(ValueRange state, Index key, Index column) const {
  SmallVector<Values> results(op.getDests().size());
  for (int64_t n : llvm::seq(vectorLength))
    for (auto [result, element] : llvm::zip_equal(
             results, reduction.emitFinish(getElement(state, n), key,
                                           column + n, op.getDest())))
      result.push_back(element);
  for (auto [result, dest] : llvm::zip_equal(results, op.getDests()))
    store(result, dest, key, column);
}

void Rows::launchEach(StringRef name, Index count,
                      function_ref<void(Index, Index)> body) const {
  Index perRow = width / vectorLength;
  simt::launchEach(e, name, count * perRow, [&](Index number) {
    Index row = number / perRow;
    body(row, (number - row * perRow) * vectorLength);
  });
}
