//===- Primitives.cpp - Verifiers and effects of the primitives -----------===//

#include "segops/Dialect/IR/Segops.h"

#include "mlir/IR/Matchers.h"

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

Type KeyedReduceOp::getAccumulatorType() {
  return getYielded(getValue()).front().getType();
}

bool KeyedReduceOp::needsCounts() {
  return !getFinish().empty() && !getFinish().getArgument(1).use_empty();
}

LogicalResult KeyedReduceOp::verifyRegions() {
  Type element = getDest().getType().getElementType();
  if (getFinish().empty() || getYielded(getValue()).empty())
    return verifyKeyedRegions(getItem(), getValue(), element);
  if (!getFresh())
    return emitOpError("expected `fresh` with a `finish` region");
  if (failed(verifyKeyedRegions(getItem(), getValue(), getAccumulatorType())))
    return failure();
  SmallVector<Type> arguments(getFinish().getNumArguments() > 2 ? 4 : 2,
                              IndexType::get(getContext()));
  arguments[0] = getAccumulatorType();
  return verifyRegion(getFinish(), "finish", arguments, element);
}

LogicalResult GroupByOp::verifyRegions() {
  if (getDests().empty() || getValues().size() != getDests().size())
    return emitOpError() << "expected one or more destinations with a `value` "
                            "region each, but found "
                         << getDests().size() << " and " << getValues().size();
  for (auto [value, dest] : llvm::zip_equal(getValues(), getDests()))
    if (failed(verifyKeyedRegions(
            getItem(), value,
            cast<ShapedType>(dest.getType()).getElementType())))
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
