//===- RowLanes.cpp - How lanes cover a row -------------------------------===//

#include "KeyedReduce.h"

#include "Builder/Numbers.h"
#include "Builder/Types.h"

#include "mlir/IR/TypeUtilities.h"

using namespace mlir;
using namespace mlir::segops;
using namespace mlir::segops::simt;

/// Each element has its own accumulators, and most have their own atomics.
static constexpr int64_t kMaxVectorLength = 4;

/// Of 64 registers, these are left beside those of addresses and loops.
static constexpr int64_t kMostDataRegisters = 36;

bool simt::hasPlainState(const Reduction &reduction) {
  ArrayRef<Accumulator> perColumn = reduction.get(Part::PerColumn);
  return perColumn.size() == 1 && perColumn.front().combiner &&
         llvm::all_of(reduction.get(Part::PerRow),
                      std::mem_fn(&Accumulator::isCount));
}

RowLanes::RowLanes(const Reduction &reduction, ArrayRef<Accumulator> held,
                   int64_t vectorLength)
    : e(reduction.e), reduction(reduction), op(reduction.op), held(held),
      vectorLength(vectorLength), width(reduction.width) {
  Index lastVector = (width / vectorLength).max(1) - 1;
  groupShift = lastVector.getBitWidth().min(kWarpShift);
  numChunks = (lastVector >> kWarpShift) + 1;
}

int64_t RowLanes::getLongestVector(const Reduction &reduction, bool isOrdered) {
  KeyedReduceOp op = reduction.op;
  auto suitsVectors = [](Value dest) {
    auto type = cast<MemRefType>(dest.getType());
    return fitsInVectors(type.getElementType()) && type.isLastDimUnitStride();
  };
  Values state = op.getInitialState();
  if (!llvm::all_of(op.getDests(), suitsVectors) ||
      !llvm::all_of(ValueRange(state).getTypes(), fitsInVectors))
    return 1;
  // These atomics are in `f64`, and single elements make a warp's neighbours.
  if (!isOrdered && reduction.accumulators.front().mayDrift())
    return 1;
  int64_t size = getElementSize(state[0].getType());
  // Halves fill a whole access if they have one small accumulator, and need no
  // atomic each. A dynamic width would more often be left with no vectors.
  Values inputs = getContiguousInputs(reduction);
  bool hasManyHalves =
      !inputs.empty() && hasPlainState(reduction) &&
      reduction.row.back().getConstant() &&
      llvm::all_of(inputs,
                   [](Value input) {
                     Type element = getElementTypeOrSelf(input);
                     return element.isF16() || element.isBF16();
                   }) &&
      (isOrdered ? size <= 4 : size == 2 && !op.getFresh());
  return getVectorLength(reduction.row.back(), {},
                         hasManyHalves
                             ? kVectorBytes / 2
                             : std::min(kMaxVectorLength, kVectorBytes / size));
}

void RowLanes::choose(const Reduction &reduction, bool isOrdered,
                      function_ref<void(const RowLanes &)> body) {
  Values arrays = getContiguousInputs(reduction);
  llvm::append_range(arrays, reduction.op.getDests());
  ArrayRef<Accumulator> held = hasPlainState(reduction)
                                   ? reduction.get(Part::PerColumn)
                                   : ArrayRef(reduction.accumulators);
  chooseVectors(
      reduction.row.back(), arrays, getLongestVector(reduction, isOrdered),
      [&](int64_t length) { body(RowLanes(reduction, held, length)); });
}

bool RowLanes::isLight(int64_t numStates) const {
  Type type = held.front().type;
  // Halves are unpacked for each step.
  if (!hasPlainState(reduction) || isa<ComplexType>(type) ||
      getArithmeticType(type) != type)
    return false;
  int64_t bytes = numStates * getElementSize(type) * vectorLength;
  for (const ItemInput &input : reduction.inputs)
    bytes +=
        kBatchSize * getElementSize(input.element.getType()) *
        (input.variesAlong(std::ssize(reduction.row) - 1) ? vectorLength : 1);
  return bytes <= kMostDataRegisters * 4;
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

void RowLanes::finish(Values state, Index key, Index column,
                      function_ref<Index()> countItems) const {
  for (const Accumulator &count :
       llvm::drop_begin(reduction.accumulators, held.size()))
    state.append(vectorLength, e.integer(count.type, countItems()));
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
