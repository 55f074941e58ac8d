//===- Backward.cpp - A backward function, as it is built -----------------===//

#include "Backward.h"

#include "Builder/Tensors.h"
#include "Builder/Types.h"
#include "Dialect/Internal/Internal.h"
#include "Transforms/EntryPoints/Ties.h"
#include "Transforms/EntryPoints/Variables.h"

#include "mlir/Dialect/Linalg/IR/Linalg.h"
#include "mlir/IR/TypeUtilities.h"
#include "mlir/Transforms/RegionUtils.h"

using namespace mlir;
using namespace mlir::segops;

/// A softmax has a row for each item. From this width on, it is computed again
/// like any other such row.
static constexpr int64_t kWidestSavedSoftmax = 16;

bool segops::canHaveGradient(Type type) {
  return isa<FloatType, ComplexType>(getElementTypeOrSelf(type));
}

SetVector<Value> segops::getInputs(Operation *op) {
  SetVector<Value> inputs(op->operand_begin(), op->operand_end());
  getUsedValuesDefinedAbove(op->getRegions(), inputs);
  return inputs;
}

void segops::propagateActivity(Operation *op, DenseSet<Value> &active) {
  auto isActive = [&](Value value) { return active.contains(value); };
  if (llvm::any_of(getInputs(op), isActive))
    for (Value result : op->getResults())
      if (canHaveGradient(result.getType()))
        active.insert(result);
}

/// Whether `value` takes a pass of its own to compute. Anything else fuses into
/// what reads it, so it is cheaper to compute again than to store.
static bool isCostly(Value value) {
  Operation *op = value.getDefiningOp();
  if (auto linalgOp = dyn_cast_if_present<linalg::LinalgOp>(op))
    return linalgOp.getNumReductionLoops() > 0;
  return op && isSegopsOp(op) && !isa<GatherOp>(op) &&
         !holdsStrings(value.getType());
}

static bool isWorthSaving(Value value) {
  auto op = value.getDefiningOp<ReductionOpInterface>();
  if (!op || op.getKind() != ReductionKind::Softmax)
    return isCostly(value);
  ArrayRef<int64_t> row =
      getTensorType(value).getShape().drop_front(op.getRowRank());
  return ShapedType::isStaticShape(row) &&
         ShapedType::getNumElements(row) <= kWidestSavedSoftmax;
}

/// Whether `value` is a variable or rows of one, which cannot be read again.
static bool isFleeting(Value value) {
  auto gather = value.getDefiningOp<GatherOp>();
  return isVariable(gather ? gather.getParams() : value);
}

/// Whether the result `value` is the new value of a variable, and so lies in
/// it.
static bool updatesVariable(func::FuncOp func, Value value) {
  std::optional<Tie> tie = findTie(func, value);
  return tie && isVariable(func.getArgument(tie->argument));
}

Backward::Backward(func::FuncOp forward, func::FuncOp backward,
                   ArrayRef<unsigned> arguments, bool saves)
    : e(backward.front().getTerminator()), forward(forward), backward(backward),
      saves(saves) {
  for (unsigned number : arguments)
    active.insert(forward.getArgument(number));
  for (Operation &op : forward.front())
    propagateActivity(&op, active);

  for (auto [argument, own] :
       llvm::zip(forward.getArguments(), backward.getArguments()))
    if (!isVariable(argument))
      primals.map(argument, own);
  for (OpOperand &result : forward.front().getTerminator()->getOpOperands())
    if (isFleeting(result.get()) ||
        (isCostly(result.get()) && !updatesVariable(forward, result.get())))
      primals.map(result.get(),
                  backward.getArgument(forward.getNumArguments() +
                                       result.getOperandNumber()));
}

Backward::Size Backward::findSize(Value tensor, int64_t dim) {
  while (getTensorType(tensor).isDynamicDim(dim)) {
    auto result = dyn_cast<OpResult>(tensor);
    if (!result)
      return {tensor, dim};
    Operation *op = result.getOwner();
    if (auto writer = dyn_cast<DestinationStyleOpInterface>(op)) {
      tensor = writer.getTiedOpOperand(result)->get();
      continue;
    }
    if (isa<tensor::CastOp, tensor::BitcastOp>(op) &&
        isa<RankedTensorType>(op->getOperand(0).getType())) {
      tensor = op->getOperand(0);
      continue;
    }
    OpBuilder b(op->getNextNode());
    FailureOr<OpFoldResult> size =
        reifyDimOfResult(b, op, static_cast<int>(result.getResultNumber()),
                         static_cast<int>(dim));
    if (failed(size))
      return {tensor, dim};
    auto value = dyn_cast<Value>(*size);
    auto read = value ? value.getDefiningOp<tensor::DimOp>() : nullptr;
    if (!read || !read.getConstantIndex() ||
        !read.getSource().getType().hasRank())
      return {*size};
    if (read.getSource().getDefiningOp() == op)
      return {tensor, dim};
    tensor = read.getSource();
    dim = *read.getConstantIndex();
  }
  return {e.getIndexAttr(getTensorType(tensor).getDimSize(dim))};
}

Index Backward::getSize(Value tensor, int64_t dim) {
  Size size = findSize(tensor, dim);
  if (std::optional<int64_t> number = getConstantIntValue(size.source))
    return e.index(*number);
  auto source = cast<Value>(size.source);
  auto argument = dyn_cast<BlockArgument>(source);
  source = argument ? backward.getArgument(argument.getArgNumber())
                    : getPrimal(source);
  return source.getType().isIndex() ? e.index(source) : e.dim(source, size.dim);
}

SmallVector<Index> Backward::getSizes(Value tensor) {
  return llvm::map_to_vector(llvm::seq(getRank(tensor)),
                             [&](int64_t dim) { return getSize(tensor, dim); });
}

/// Makes `value` a result of the forward function and an argument of the
/// backward one.
Value Backward::save(Value value, DictionaryAttr attributes) {
  unsigned number = forward.getNumResults();
  forward.front().getTerminator()->insertOperands(number, value);
  (void)forward.insertResult(number, value.getType(), attributes);
  number += forward.getNumArguments();
  (void)backward.insertArgument(number, value.getType(), /*argAttrs=*/{},
                                value.getLoc());
  return backward.getArgument(number);
}

/// A caller must be able to tell the sizes of what is saved by choice.
Value Backward::trySave(Value value) {
  if (isFleeting(value))
    return save(value, /*attributes=*/{});
  if (!saves || !isWorthSaving(value))
    return nullptr;
  SmallVector<int64_t> sources;
  for (int64_t dim : llvm::seq(getRank(value))) {
    if (!getTensorType(value).isDynamicDim(dim))
      continue;
    Size size = findSize(value, dim);
    auto source = dyn_cast_if_present<BlockArgument>(
        dyn_cast_if_present<Value>(size.source));
    if (!source)
      return nullptr;
    sources.append({source.getArgNumber(), size.dim});
  }
  NamedAttribute sizes(kSizesAttrName, e.getDenseI64ArrayAttr(sources));
  return save(value, e.getDictionaryAttr(sizes));
}

Value Backward::getPrimal(Value value) {
  if (Value known = primals.lookupOrNull(value))
    return known;
  Operation *op = value.getDefiningOp();
  if (auto read = dyn_cast_if_present<tensor::DimOp>(op);
      read && read.getConstantIndex() && read.getSource().getType().hasRank()) {
    primals.map(value,
                getSize(read.getSource(), *read.getConstantIndex()).value);
  } else if (Value saved = trySave(value)) {
    primals.map(value, saved);
  } else {
    for (Value input : getInputs(op))
      getPrimal(input);
    e.clone(*op, primals);
  }
  return primals.lookup(value);
}

Value Backward::getGradientOrZeros(Value tensor) {
  Value gradient = getGradient(tensor);
  return gradient ? gradient : emitZeroGradient(tensor);
}

Value Backward::emitZeroGradient(Value tensor) {
  Value zero = e.constant(getArithmeticType(getElementTypeOrSelf(tensor)), 0);
  return emitCast(e, emitFilled(e, zero, getSizes(tensor)),
                  getTensorType(tensor).getShape());
}

void Backward::addGradient(Value tensor, function_ref<Value()> emit) {
  if (!isActive(tensor))
    return;
  Value term = emitWithElements(
      e, emit(), getArithmeticType(getElementTypeOrSelf(tensor)));
  if (Value before = getGradient(tensor))
    term = emitMap(e, {before, term},
                   [](ArrayRef<Scalar> x) { return x[0] + x[1]; });
  gradients[tensor] = emitCast(e, term, getTensorType(tensor).getShape());
}
