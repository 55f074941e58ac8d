//===- RowLanes.cpp - How lanes cover a row -------------------------------===//

#include "KeyedReduce.h"

#include "Builder/Numbers.h"
#include "Builder/Types.h"

using namespace mlir;
using namespace mlir::segops;
using namespace mlir::segops::simt;

RowLanes::RowLanes(const Reduction &reduction, ArrayRef<Accumulator> held,
                   int64_t vectorLength)
    : e(reduction.e), reduction(reduction), op(reduction.op), held(held),
      vectorLength(vectorLength), width(reduction.width) {
  Index lastVector = (width / vectorLength).max(1) - 1;
  groupShift = lastVector.getBitWidth().min(kWarpShift);
  numChunks = (lastVector >> kWarpShift) + 1;
}

/// The longest vector that the types of the op allow.
static int64_t getLongestVector(const Reduction &reduction) {
  KeyedReduceOp op = reduction.op;
  auto suitsVectors = [](Value dest) {
    auto type = cast<MemRefType>(dest.getType());
    return fitsInVectors(type.getElementType()) && type.isLastDimUnitStride();
  };
  Values state = op.getInitialState();
  if (!llvm::all_of(op.getDests(), suitsVectors) ||
      !llvm::all_of(ValueRange(state).getTypes(), fitsInVectors))
    return 1;
  return getVectorLength(
      reduction.row.back(), {},
      std::min(kMaxVectorLength,
               kVectorBytes / getElementSize(state[0].getType())));
}

void RowLanes::choose(const Reduction &reduction, ArrayRef<Accumulator> held,
                      function_ref<void(const RowLanes &)> body) {
  Values arrays = getContiguousInputs(reduction);
  llvm::append_range(arrays, reduction.op.getDests());
  chooseVectors(
      reduction.row.back(), arrays, getLongestVector(reduction),
      [&](int64_t length) { body(RowLanes(reduction, held, length)); });
}

Combiner RowLanes::getCombiner() const {
  const std::optional<Combiner> &combiner = held.front().combiner;
  assert(combiner && "only a plain accumulator has atomics");
  return *combiner;
}

Values RowLanes::getElement(ValueRange state, int64_t n) const {
  Values element(reduction.accumulators.size());
  for (size_t number : llvm::seq(state.size() / vectorLength))
    element[number] = state[number * vectorLength + n];
  return element;
}

Values RowLanes::emitIdentity() const {
  Values state;
  for (const Accumulator &each : held)
    state.append(vectorLength, each.initial);
  return state;
}

Values RowLanes::emitCombine(ValueRange earlier, ValueRange later,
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

Values RowLanes::inlineValues(Index column, ValueRange scalars) const {
  Values wanted = getYielded(op.getValue()).take_front(held.size());
  SmallVector<Values> columns =
      emitColumns(reduction, column, scalars, wanted, vectorLength);
  Values state;
  for (const Accumulator &each : held)
    for (const Values &values : columns)
      state.push_back(values[each.number]);
  return state;
}

Values RowLanes::load(Value matrix, Index row, Index column) const {
  return emitVectorLoad(e, matrix, {row, column}, vectorLength);
}

void RowLanes::store(ValueRange elements, Value matrix, Index row,
                     Index column) const {
  emitVectorStore(e, elements, matrix, {row, column});
}

void RowLanes::finish(ValueRange state, Index key, Index column) const {
  SmallVector<Values> results(op.getDests().size());
  for (int64_t n : llvm::seq(vectorLength))
    for (auto [result, element] : llvm::zip_equal(
             results, reduction.emitFinish(getElement(state, n), key,
                                           column + n, op.getDest())))
      result.push_back(element);
  for (auto [result, dest] : llvm::zip_equal(results, op.getDests()))
    store(result, dest, key, column);
}

void RowLanes::launchEach(StringRef name, Index count,
                          function_ref<void(Index, Index)> body) const {
  Index perRow = width / vectorLength;
  simt::launchEach(e, name, count * perRow, [&](Index number) {
    Index row = number / perRow;
    body(row, (number - row * perRow) * vectorLength);
  });
}
