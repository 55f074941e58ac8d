//===- Consumers.cpp - Fusing into a reduction's write --------------------===//

#include "Fusion.h"

#include "Support/Regions.h"
#include "Support/Tensors.h"

#include "mlir/Dialect/Arith/Utils/Utils.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"
#include "mlir/Dialect/UB/IR/UBOps.h"
#include "mlir/Transforms/RegionUtils.h"

using namespace mlir;
using namespace mlir::segops;

static Operation *getOnlyReader(Value tensor) {
  SetVector<Operation *> readers;
  for (Operation *user : tensor.getUsers())
    if (!isa<tensor::DimOp>(user))
      readers.insert(user);
  return readers.size() == 1 &&
                 readers[0]->getBlock() == tensor.getParentBlock()
             ? readers[0]
             : nullptr;
}

/// Makes `value` available before `op`, if that moves only what reads no
/// memory.
static bool moveAbove(Value value, Operation *op) {
  Operation *source = value.getDefiningOp();
  if (!source || source->getBlock() != op->getBlock() ||
      source->isBeforeInBlock(op))
    return true;
  bool isCheap = isa<arith::ConstantOp, tensor::CastOp, tensor::CollapseShapeOp,
                     tensor::DimOp>(source);
  // The sizes of an expansion are checked after `op`, unless they only add
  // ones.
  if (auto expand = dyn_cast<tensor::ExpandShapeOp>(source))
    isCheap =
        llvm::all_of(expand.getOutputShape(),
                     [&](Value size) {
                       auto dim = size.getDefiningOp<tensor::DimOp>();
                       return dim && dim.getSource() == expand.getSrc();
                     }) &&
        llvm::count(expand.getResultType().getShape(), 1) -
                llvm::count(expand.getSrcType().getShape(), 1) ==
            expand.getResultType().getRank() - expand.getSrcType().getRank();
  if (!isCheap || !llvm::all_of(source->getOperands(), [&](Value operand) {
        return moveAbove(operand, op);
      }))
    return false;
  source->moveBefore(op);
  return true;
}

/// Whether `consumer` can run in `op`, given that it reads the result as
/// `tensor`.
static bool prepare(linalg::LinalgOp consumer, Value tensor, KeyedReduceOp op) {
  AffineMap output = consumer.getIndexingMapsArray().back();
  SetVector<Value> needed;
  getUsedValuesDefinedAbove(consumer->getRegions(), needed);
  if (llvm::any_of(needed,
                   [](Value each) { return isa<TensorType>(each.getType()); }))
    return false;
  for (OpOperand &use : consumer->getOpOperands()) {
    AffineMap map = consumer.getMatchingIndexingMap(&use);
    if (use.get() == tensor
            ? map != output
            : !map.isProjectedPermutation(/*allowZeroInResults=*/true))
      return false;
    if (use.get() != tensor && consumer.payloadUsesValueFromOperand(&use))
      needed.insert(use.get());
  }
  return output.isIdentity() &&
         llvm::all_of(needed, [&](Value each) { return moveAbove(each, op); });
}

/// Whether the consumer's other operands have the sizes that it needs. Its own
/// checks of that stay behind the reduction, so that errors keep their order.
static Bool emitFits(Emitter &e, linalg::LinalgOp consumer, Value tensor,
                     ArrayRef<Index> sizes) {
  Bool fits = e.boolean(true);
  for (OpOperand &use : consumer->getOpOperands()) {
    if (use.get() == tensor || !consumer.payloadUsesValueFromOperand(&use))
      continue;
    for (auto [dim, expr] :
         llvm::enumerate(consumer.getMatchingIndexingMap(&use).getResults())) {
      auto loop = dyn_cast<AffineDimExpr>(expr);
      Index found = e.dim(use.get(), static_cast<int64_t>(dim));
      fits = (found >= (loop ? sizes[loop.getPosition()] : e.index(1))) & fits;
    }
  }
  return fits;
}

KeyedReduceOp segops::fuseConsumer(KeyedReduceOp op) {
  if (!op.getFresh() || op.getNumResults() != 1)
    return nullptr;
  SmallVector<Operation *> reshapes;
  Value tensor = op.getResult(0);
  Operation *reader = getOnlyReader(tensor);
  for (; isReshape(reader); reader = getOnlyReader(tensor)) {
    if (!llvm::all_of(reader->getOperands().drop_front(),
                      [&](Value size) { return moveAbove(size, op); }))
      return nullptr;
    reshapes.push_back(reader);
    tensor = reader->getResult(0);
  }
  if (!isPointwise(reader) ||
      !prepare(cast<linalg::LinalgOp>(reader), tensor, op))
    return nullptr;
  auto consumer = cast<linalg::LinalgOp>(reader);
  RankedTensorType resultType = getTensorType(consumer->getResult(0));
  Type element = resultType.getElementType();

  // The sizes before each reshape, and after the last.
  Emitter e(op);
  SmallVector<SmallVector<Index>> shapes = {e.dims(op.getDest())};
  for (Operation *reshape : reshapes) {
    SmallVector<Index> sizes = shapes.back();
    if (auto expand = dyn_cast<tensor::ExpandShapeOp>(reshape))
      sizes =
          llvm::map_to_vector(getValueOrCreateConstantIndexOp(
                                  e, e.getLoc(), expand.getMixedOutputShape()),
                              [&](Value size) { return e.index(size); });
    else if (auto collapse = dyn_cast<tensor::CollapseShapeOp>(reshape))
      sizes = llvm::map_to_vector(
          collapse.getReassociationIndices(), [&](ArrayRef<int64_t> group) {
            return e.product(
                ArrayRef(shapes.back()).slice(group.front(), group.size()));
          });
    shapes.push_back(sizes);
  }
  Bool fits = emitFits(e, consumer, tensor, shapes.back());
  for (auto [from, to] : llvm::zip(shapes, llvm::drop_begin(shapes)))
    fits = (e.product(from) == e.product(to)) & fits;

  Value dest = emitCast(e, emitEmpty(e, element, shapes.front()),
                        getTensorType(op.getDest()).getShape());
  auto fused = KeyedReduceOp::create(
      e, dest.getType(), op.getNumItems(), op.getOffsets(), op.getOrder(),
      op.getPerColumn(), op.getPerRow(), dest, /*fresh=*/true, op.getExact(),
      op.getKeyless(), op.getFused());
  auto types = llvm::to_vector(ValueRange(op.getInitialState()).getTypes());
  types.append(2, e.getIndexType());
  e.fillRegion(fused.getFinish(), types, [&](ValueRange arguments) {
    Value own = op.getFinish().empty()
                    ? arguments.front()
                    : inlineRegion(e, op.getFinish(), arguments).front();
    Values indices = arguments.take_back(2);
    for (auto [n, reshape] : llvm::enumerate(reshapes))
      indices = mapIndices(e, reshape, indices, shapes[n], shapes[n + 1]);
    return e.choose(
        fits,
        [&] { return Values{inlinePoint(e, consumer, indices, tensor, own)}; },
        [&] { return Values{ub::PoisonOp::create(e, element)}; });
  });
  fused.getItem().takeBody(op.getItem());
  fused.getValue().takeBody(op.getValue());
  fused.getCombine().takeBody(op.getCombine());

  // The reshapes now pass on the new elements; only sizes are read of them too.
  IRRewriter rewriter(e);
  rewriter.replaceOp(op, fused);
  for (Operation *reshape : reshapes)
    reshape->getResult(0).setType(
        getTensorType(reshape->getResult(0)).clone(element));
  e.setInsertionPoint(consumer);
  Value result =
      reshapes.empty() ? fused.getResult(0) : reshapes.back()->getResult(0);
  rewriter.replaceOp(consumer, emitCast(e, result, resultType.getShape()));
  return fused;
}
