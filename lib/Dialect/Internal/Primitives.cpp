//===- Primitives.cpp - Verifiers and effects of the primitives -----------===//

#include "Internal.h"

#include "mlir/IR/Matchers.h"
#include "mlir/IR/TypeUtilities.h"

using namespace mlir;
using namespace mlir::segops;

void segops::detail::getPrimitiveEffects(
    Operation *op, SmallVectorImpl<MemoryEffects::EffectInstance> &effects) {
  for (OpOperand &operand : op->getOpOperands()) {
    if (!isa<MemRefType>(operand.get().getType()))
      continue;
    effects.emplace_back(MemoryEffects::Read::get(), &operand);
    if (cast<DestinationStyleOpInterface>(op).isDpsInit(&operand))
      effects.emplace_back(MemoryEffects::Write::get(), &operand);
  }
}

/// Any region may follow any other, and no value flows along these edges.
void segops::detail::getPrimitiveSuccessors(
    Operation *op, SmallVectorImpl<RegionSuccessor> &successors) {
  for (Region &region : op->getRegions())
    if (!region.empty())
      successors.emplace_back(&region);
  successors.emplace_back(op, op->getResults().take_front(0));
}

static LogicalResult verifyRegion(Region &region, StringRef name,
                                  TypeRange arguments, TypeRange yields) {
  auto expected = FunctionType::get(region.getContext(), arguments, yields);
  auto found = FunctionType::get(region.getContext(), region.getArgumentTypes(),
                                 getYielded(region).getTypes());
  if (found != expected)
    return region.getParentOp()->emitOpError()
           << "expected the `" << name << "` region to have type " << expected
           << ", but found " << found;
  return success();
}

/// Verifies an `item` region that yields a key and further scalars, and a
/// `value` region that maps a column and those scalars to an `element`.
static LogicalResult verifyKeyedRegions(Region &item, Region &value,
                                        Type element) {
  Type index = IndexType::get(item.getContext());
  SmallVector<Type> scalars = {index};
  if (!getYielded(item).empty())
    llvm::append_range(scalars, getYielded(item).drop_front().getTypes());
  if (failed(verifyRegion(item, "item", index, scalars)))
    return failure();
  return verifyRegion(value, "value", scalars, element);
}

SetVector<Operation *> segops::getNeededOps(Region &region, ValueRange values) {
  SetVector<Operation *> needed;
  auto add = [&](Value value) {
    Operation *source = value.getDefiningOp();
    if (source && source->getParentRegion() == &region)
      needed.insert(source);
  };
  llvm::for_each(values, add);
  for (size_t next = 0; next < needed.size(); ++next)
    needed[next]->walk(
        [&](Operation *inner) { llvm::for_each(inner->getOperands(), add); });
  return needed;
}

bool segops::dependsOn(Value value, BlockArgument argument) {
  Region &region = *argument.getParentRegion();
  SetVector<Operation *> needed = getNeededOps(region, value);
  return value == argument ||
         llvm::any_of(argument.getUsers(), [&](Operation *user) {
           return needed.contains(region.findAncestorOpInRegion(*user));
         });
}

SmallVector<Value> KeyedReduceOp::getInitialState() {
  return llvm::to_vector(llvm::concat<Value>(getPerColumn(), getPerRow()));
}

static LogicalResult verifyOperands(KeyedReduceOp op) {
  if (op.getDests().empty() || (!op.getFresh() && op.getDests().size() > 1))
    return op.emitOpError(
        "expected one destination, or with `fresh` one or more");
  if (op.getInitialState().empty())
    return op.emitOpError("expected at least one accumulator");
  if ((op.getKeyless() || op.getOrder()) && !op.getOffsets())
    return op.emitOpError("expected `offsets` with `keyless` or an `order`");
  if (op.getGroupedIf() && (op.getKeyless() || !op.getOffsets()))
    return op.emitOpError("expected keys and `offsets` with `grouped_if`");
  if (op.getOffsets() && !op.getFresh())
    return op.emitOpError("expected `fresh` with `offsets`");
  return success();
}

/// Back ends update an accumulator of the whole row once, outside the loop over
/// the columns.
static LogicalResult verifyRowAccumulators(KeyedReduceOp op) {
  size_t numPerColumn = op.getPerColumn().size();
  size_t size = numPerColumn + op.getPerRow().size();
  Region &value = op.getValue(), &combine = op.getCombine();
  StructuredOpInterface structured = op;
  unsigned rank = structured.getRowRank();
  SmallVector<BlockArgument> ofColumn(value.getArguments().take_front(rank));
  for (const ItemInput &input : structured.getInputs())
    if (llvm::any_of(llvm::seq(rank),
                     [&](unsigned dim) { return input.variesAlong(dim); }))
      ofColumn.push_back(input.element);
  for (size_t number : llvm::seq(numPerColumn, size)) {
    auto usesColumns = [&](BlockArgument argument) {
      return argument.getArgNumber() % size < numPerColumn &&
             dependsOn(getYielded(combine)[number], argument);
    };
    auto isRead = [&](BlockArgument argument) {
      return dependsOn(getYielded(value)[number], argument);
    };
    if (llvm::any_of(ofColumn, isRead) ||
        llvm::any_of(combine.getArguments(), usesColumns))
      return op.emitOpError() << "expected accumulator #" << number
                              << ", which is per row, to be the same for "
                                 "every column";
  }
  return success();
}

/// Verifies that `item` yields `keys` first, and that `value` yields `values`.
static LogicalResult verifyItems(StructuredOpInterface op, TypeRange keys,
                                 TypeRange values) {
  if (failed(verifyInputs(op)))
    return failure();
  auto yielded = llvm::to_vector(keys);
  llvm::append_range(yielded, op.getYieldedScalars().getTypes());
  if (failed(verifyRegion(op.getItem(), "item", IndexType::get(op.getContext()),
                          yielded)))
    return failure();
  return verifyRegion(op.getValue(), "value", op.getValue().getArgumentTypes(),
                      values);
}

LogicalResult MapItemsOp::verifyRegions() {
  Type element = getElementTypeOrSelf(getDest());
  if (getSum() && (getRow().empty() || !element.isIntOrIndexOrFloat()))
    return emitOpError("expected a `row` of integers or floats with `sum`");
  if (!getItem().getOps<CheckOp>().empty())
    return emitOpError("expected no checks, so that it can be fused");
  return verifyItems(*this, {}, element);
}

LogicalResult KeyedReduceOp::verifyRegions() {
  if (failed(verifyOperands(*this)))
    return failure();
  Type index = IndexType::get(getContext());
  auto state = llvm::to_vector(ValueRange(getInitialState()).getTypes());
  auto elements = llvm::map_to_vector(
      getDests(), [](Value dest) { return getElementTypeOrSelf(dest); });
  SmallVector<Type> keys = {index, IntegerType::get(getContext(), 1)};
  keys.resize(getNumKeyValues());
  SmallVector<Type> twoStates = state;
  twoStates.append(state);
  if (failed(verifyItems(*this, keys, state)) ||
      failed(verifyRegion(getCombine(), "combine", twoStates, state)) ||
      failed(verifyRowAccumulators(*this)))
    return failure();

  if (getFinish().empty()) {
    if (state.size() != 1 || !getPerRow().empty() || state != elements)
      return emitOpError("expected a `finish` region, since the state is not "
                         "one element of the destination");
    return success();
  }
  state.append(1 + std::max<size_t>(getFinishRow().size(), 1), index);
  if (!getFresh())
    state.append(elements);
  return verifyRegion(getFinish(), "finish", state, elements);
}

LogicalResult GroupByOp::verifyRegions() {
  int64_t numDests = std::ssize(getDests()),
          numValues = std::ssize(getValues());
  int64_t numOffsets = getOffsets().getType().getDimSize(0);
  bool isPerKey = numOffsets > 1 && numDests % (numOffsets - 1) == 0 &&
                  numDests / (numOffsets - 1) == numValues;
  if (numDests == 0 || (numValues != numDests && !isPerKey))
    return emitOpError() << "expected one or more destinations with a `value` "
                            "region each, but found "
                         << numDests << " and " << numValues;
  for (Region &value : getValues())
    for (Value dest : getDestsOf(value))
      if (failed(
              verifyKeyedRegions(getItem(), value, getElementTypeOrSelf(dest))))
        return failure();
  return success();
}

LogicalResult ScanOp::verifyRegions() {
  Type index = IndexType::get(getContext());
  return verifyRegion(getItem(), "item", index, index);
}

LogicalResult CopySpansOp::verifyRegions() {
  Type index = IndexType::get(getContext());
  return verifyRegion(getItem(), "item", index, {index, index});
}

LogicalResult GroupSpansOp::verifyRegions() {
  Type index = IndexType::get(getContext());
  return verifyRegion(getItem(), "item", index, {index, index, index});
}

LogicalResult CheckOp::canonicalize(CheckOp op, PatternRewriter &rewriter) {
  if (!matchPattern(op.getCondition(), m_One()))
    return rewriter.notifyMatchFailure(op, "the check can fail");
  rewriter.replaceOp(op, op.getForwarded());
  return success();
}

void GroupedProductOp::getEffects(
    SmallVectorImpl<MemoryEffects::EffectInstance> &effects) {
  detail::getPrimitiveEffects(*this, effects);
}

LogicalResult GroupedProductOp::verify() {
  auto rhs = cast<ShapedType>(getRhs().getType());
  auto dest = cast<ShapedType>(getDest().getType());
  Type element = getLhs().getType().getElementType();
  if (rhs.getElementType() != element || dest.getElementType() != element)
    return emitOpError("expected `lhs`, `rhs` and `dest` of one element type");
  if (rhs.getRank() * dest.getRank() != 2 * 3 || rhs.getRank() > 3 ||
      dest.getRank() > 3)
    return emitOpError("expected `rhs` and `dest` to have the ranks 2 and 3");
  return success();
}
