//===- Reduction.cpp - A keyed_reduce, as its lowerings see it ------------===//

#include "Support/Reduction.h"

#include "Support/LoopState.h"

#include "mlir/IR/Matchers.h"

using namespace mlir;
using namespace mlir::segops;

bool Accumulator::mayDrift() const {
  auto complexType = dyn_cast<ComplexType>(type);
  return combiner && combiner->kind == Combiner::Add &&
         (complexType ? complexType.getElementType() : type).isF32();
}

Type Accumulator::getWideType() const {
  if (!mayDrift())
    return type;
  Type wide = Float64Type::get(type.getContext());
  return isa<ComplexType>(type) ? ComplexType::get(wide) : wide;
}

Reduction::Reduction(Emitter &e, KeyedReduceOp op)
    : e(e), op(op), numItems(e.index(op.getNumItems())),
      numKeys(e.dim(op.getDest(), 0)), width(e.dim(op.getDest(), 1)) {
  Values state = op.getInitialState();
  Region &combine = op.getCombine();
  for (auto [number, initial] : llvm::enumerate(state)) {
    bool isPerRow = number >= op.getPerColumn().size();
    std::optional<Combiner> combiner = Combiner::recognize(
        getYielded(combine)[number], combine.getArgument(number),
        combine.getArgument(state.size() + number));
    bool isCount = isPerRow && combiner && combiner->kind == Combiner::Add &&
                   matchPattern(initial, m_Zero()) &&
                   matchPattern(getYielded(op.getValue())[number], m_One());
    accumulators.push_back(
        {number, initial.getType(), initial, isPerRow, combiner, isCount});
  }
}

ArrayRef<Accumulator> Reduction::get(Part part) const {
  size_t numPerColumn = op.getPerColumn().size();
  return part == Part::PerColumn
             ? ArrayRef(accumulators).take_front(numPerColumn)
             : ArrayRef(accumulators).drop_front(numPerColumn);
}

Item Reduction::emitItem(Index number, Checks checks) const {
  if (!op.getKeyless())
    return inlineItem(e, op.getItem(), number, checks);
  return {Index(), inlineRegion(e, op.getItem(), number.value, checks)};
}

Values Reduction::inlinePart(Part part, Region &region,
                             ArrayRef<Value> arguments) const {
  Values wanted = llvm::map_to_vector(get(part), [&](const Accumulator &each) {
    return getYielded(region)[each.number];
  });
  Values state(accumulators.size());
  for (auto [each, result] :
       llvm::zip_equal(get(part), inlineSlice(e, region, arguments, wanted)))
    state[each.number] = result;
  return state;
}

Values Reduction::emitValue(Part part, Index column, ValueRange scalars) const {
  Values arguments = {column};
  llvm::append_range(arguments, scalars);
  return inlinePart(part, op.getValue(), arguments);
}

Values Reduction::emitCombine(Part part, ArrayRef<Value> earlier,
                              ArrayRef<Value> later) const {
  Values arguments(earlier);
  llvm::append_range(arguments, later);
  return inlinePart(part, op.getCombine(), arguments);
}

Values Reduction::emitCombine(ArrayRef<Value> earlier,
                              ArrayRef<Value> later) const {
  Values arguments(earlier);
  llvm::append_range(arguments, later);
  return inlineRegion(e, op.getCombine(), arguments);
}

Values Reduction::emitFinish(ArrayRef<Value> state, Index key, Index column,
                             Value dest) const {
  Value old = op.getFresh() ? Value() : e.load(dest, {key, column});
  if (accumulatesInDest())
    return old ? emitCombine(old, state) : Values(state);
  Values arguments(state);
  arguments.append({key, column});
  if (old)
    arguments.push_back(old);
  return inlineRegion(e, op.getFinish(), arguments);
}

Index Reduction::emitItemNumber(Index position) const {
  return op.getOrder() ? e.loadIndex(op.getOrder(), {position}) : position;
}

Bool Reduction::emitIsGrouped() const {
  if (op.getKeyless() || !op.getOffsets())
    return e.boolean(op.getKeyless());
  return e.dim(op.getOffsets(), 0) == numKeys + 1;
}

Values segops::mergeParts(ArrayRef<Value> perColumn, ArrayRef<Value> perRow) {
  Values state;
  for (auto [ofColumn, ofRow] : llvm::zip_equal(perColumn, perRow))
    state.push_back(ofColumn ? ofColumn : ofRow);
  return state;
}

Index segops::emitBinarySearch(Emitter &e, Index begin, Index end,
                               function_ref<Bool(Index)> holds) {
  struct Range {
    Index low, high;
    auto fields() { return std::tie(low, high); }
  };
  auto isOpen = [](const Range &range) { return range.low < range.high; };
  auto halve = [&](const Range &range) {
    Index middle = (range.low + range.high) >> 1;
    Bool found = holds(middle);
    return Range{.low = e.select(found, range.low, middle + 1),
                 .high = e.select(found, middle, range.high)};
  };
  return repeat(e, Range{begin, end}, isOpen, halve).low;
}
