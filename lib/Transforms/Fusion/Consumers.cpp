//===- Consumers.cpp - Fusing into a reduction's write --------------------===//

#include "Fusion.h"

#include "Builder/Generics.h"
#include "Builder/ItemReader.h"
#include "Domain.h"
#include "Upstream/Casts.h"

#include "mlir/Dialect/Arith/Utils/Utils.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"
#include "mlir/Dialect/UB/IR/UBOps.h"
#include "mlir/Transforms/RegionUtils.h"

using namespace mlir;
using namespace mlir::segops;

/// Makes `value` available before `op`, if that moves only what reads no
/// memory.
static bool moveAbove(Value value, Operation *op) {
  Operation *source = value.getDefiningOp();
  if (!source || source->getBlock() != op->getBlock() ||
      source->isBeforeInBlock(op))
    return true;
  bool isCheap =
      isa<arith::ConstantOp, tensor::CollapseShapeOp, tensor::DimOp>(source);
  if (auto cast = dyn_cast<tensor::CastOp>(source))
    isCheap = !isNarrowing(cast);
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
    if (use.get() == tensor || !consumer.payloadUsesValueFromOperand(&use))
      continue;
    // Such a cast must stay behind its check, but `emitFits` needs no cast.
    auto cast = use.get().getDefiningOp<tensor::CastOp>();
    if (isReshape(cast) && isNarrowing(cast) && consumer.isDpsInput(&use) &&
        skipReshapes(cast) != op.getResult(0))
      use.set(cast.getSource());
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

/// Gives `op` a `finish` that ends with `consumer`. `shapes` has the sizes
/// before each of `reshapes`, and after the last.
static void extendFinish(KeyedReduceOp op, linalg::LinalgOp consumer,
                         Value tensor, ArrayRef<Operation *> reshapes,
                         ArrayRef<SmallVector<Index>> shapes, Value fits) {
  Emitter outer(op), e(op);
  Region finish;
  Block &block = finish.emplaceBlock();
  e.setInsertionPointToEnd(&block);
  Values arguments =
      llvm::map_to_vector(op.getInitialState(), [&](Value each) -> Value {
        return block.addArgument(each.getType(), e.getLoc());
      });
  size_t stateSize = arguments.size();
  // The sizes of the reshapes are checked only after the reduction.
  Domain domain(e, block, /*sizesAreChecked=*/false);
  arguments.push_back(domain.addDimension(Domain::Part::Item));
  SmallVector<Index> row = getRowShape(outer, op.getFinishRow(), op.getDest());
  for (Index size : row)
    arguments.push_back(domain.addDimension(Domain::Part::Row, size));

  Value own = op.getFinish().empty()
                  ? arguments.front()
                  : inlineRegion(e, op.getFinish(), arguments).front();
  Values point = {arguments[stateSize],
                  domain.join(ArrayRef(arguments).take_back(row.size()), row)};
  for (auto [n, reshape] : llvm::enumerate(reshapes))
    point = domain.reshape(reshape, point, shapes[n], shapes[n + 1]);
  auto compute = [&] {
    return inlineIteration(e, consumer, point, [&](OpOperand &use) {
      return use.get() == tensor
                 ? own
                 : e.load(use.get(),
                          emitOperandIndices(e, consumer, use, point));
    });
  };
  Type element = getElementTypeOrSelf(consumer->getResult(0));
  YieldOp::create(e, e.choose({&e, fits}, compute, [&] {
    return Values{ub::PoisonOp::create(e, element)};
  }));

  // The runs that the block takes give way to the key and the row's indices.
  op.getFinishRowMutable().assign(domain.finishRow());
  Values runs(block.getArguments().drop_front(stateSize));
  Values indices(1 + std::max<size_t>(op.getFinishRow().size(), 1));
  for (Value &index : indices)
    index = block.addArgument(e.getIndexType(), e.getLoc());
  e.setInsertionPointToStart(&block);
  for (Value run : runs)
    if (!run.use_empty())
      run.replaceAllUsesWith(domain.emitRun(e, run, indices.front(),
                                            ArrayRef(indices).drop_front()));
  block.eraseArguments(stateSize, runs.size());
  op.getFinish().takeBody(finish);
}

bool segops::fuseConsumer(KeyedReduceOp op) {
  if (!op.getFresh() || op.getNumResults() != 1)
    return false;
  SmallVector<Operation *> reshapes;
  Value tensor = op.getResult(0);
  Operation *reader = getOnlyReader(tensor);
  for (; isReshape(reader); reader = getOnlyReader(tensor)) {
    if (!llvm::all_of(reader->getOperands().drop_front(),
                      [&](Value size) { return moveAbove(size, op); }))
      return false;
    reshapes.push_back(reader);
    tensor = reader->getResult(0);
  }
  if (!isPointwise(reader))
    return false;
  if (!prepare(cast<linalg::LinalgOp>(reader), tensor, op)) {
    remarkNotFused(reader, "it rearranges the reduction's result, or needs a "
                           "tensor that is computed after it");
    return false;
  }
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

  extendFinish(op, consumer, tensor, reshapes, shapes, fits);
  Value dest = emitCast(e, emitEmpty(e, element, shapes.front()),
                        getTensorType(op.getDest()).getShape());
  op.getDestsMutable().assign(dest);
  op.getResult(0).setType(dest.getType());

  // The reshapes now pass on the new elements; only sizes are read of them too.
  for (Operation *reshape : reshapes)
    reshape->getResult(0).setType(
        getTensorType(reshape->getResult(0)).clone(element));
  e.setInsertionPoint(consumer);
  IRRewriter(e).replaceOp(consumer, emitCast(e, tensor, resultType.getShape()));
  return true;
}
