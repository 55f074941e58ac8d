//===- Reduction.cpp - A keyed_reduce, as its lowerings see it ------------===//

#include "Reduction.h"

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
    : ItemReader(e, op), op(op), numItems(e.index(op.getNumItems())),
      numKeys(e.dim(op.getDest(), 0)), width(e.dim(op.getDest(), 1)),
      finishRow(getRowShape(e, op.getFinishRow(), op.getDest())) {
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

Values Reduction::emitPart(Part part, Region &region,
                           function_ref<Values(ArrayRef<Value>)> emit) const {
  Values wanted = llvm::map_to_vector(get(part), [&](const Accumulator &each) {
    return getYielded(region)[each.number];
  });
  Values state(accumulators.size());
  for (auto [each, result] : llvm::zip_equal(get(part), emit(wanted)))
    state[each.number] = result;
  return state;
}

Values Reduction::emitValue(Part part, const Column &column, ValueRange scalars,
                            const IRMapping &known) const {
  return emitPart(part, op.getValue(), [&](ArrayRef<Value> wanted) {
    return emitValues(column, scalars, wanted, /*load=*/nullptr, known);
  });
}

Values Reduction::emitCombine(Part part, ArrayRef<Value> earlier,
                              ArrayRef<Value> later) const {
  Values arguments(earlier);
  llvm::append_range(arguments, later);
  return emitPart(part, op.getCombine(), [&](ArrayRef<Value> wanted) {
    return inlineSlice(e, op.getCombine(), arguments, wanted);
  });
}

Values Reduction::emitCombine(ArrayRef<Value> earlier,
                              ArrayRef<Value> later) const {
  Values arguments(earlier);
  llvm::append_range(arguments, later);
  return inlineRegion(e, op.getCombine(), arguments);
}

Values Reduction::emitFinish(ArrayRef<Value> state, Index key,
                             const Column &column, Value dest) const {
  Value old = op.getFresh() ? Value() : e.load(dest, {key, column});
  if (accumulatesInDest())
    return old ? emitCombine(old, state) : Values(state);
  Values arguments(state);
  arguments.push_back(key);
  arguments.append(getValues(column.getIndices(finishRow)));
  if (old)
    arguments.push_back(old);
  return inlineRegion(e, op.getFinish(), arguments);
}

Index Reduction::emitItemNumber(Index position) const {
  return op.getOrder() ? e.loadIndex(op.getOrder(), {position}) : position;
}

Bool Reduction::emitIsGrouped() const {
  return op.getGroupedIf() ? Bool{&e, op.getGroupedIf()}
                           : e.boolean(op.getOffsets() != nullptr);
}

Values segops::mergeParts(ArrayRef<Value> perColumn, ArrayRef<Value> perRow) {
  Values state;
  for (auto [ofColumn, ofRow] : llvm::zip_equal(perColumn, perRow))
    state.push_back(ofColumn ? ofColumn : ofRow);
  return state;
}
