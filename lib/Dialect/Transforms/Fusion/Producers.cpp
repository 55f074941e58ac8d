//===- Producers.cpp - Fusing into a reduction's read ---------------------===//

#include "Fusion.h"

#include "mlir/Dialect/Arith/Utils/Utils.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"
#include "mlir/IR/IRMapping.h"
#include "mlir/Transforms/RegionUtils.h"

using namespace mlir;
using namespace mlir::segops;

/// Whether `read` moves on with the item, by arithmetic alone. Otherwise, as
/// with a row that all items share or one of a gathered table, an element could
/// be computed many times over.
static bool followsItem(tensor::ExtractOp read, Region &value) {
  SetVector<Value> sources(read.getIndices().begin(), read.getIndices().end());
  bool usesItem = false;
  for (size_t i = 0; i < sources.size(); ++i) {
    Operation *op = sources[i].getDefiningOp();
    if (!value.isAncestor(Value(sources[i]).getParentRegion()))
      continue;
    if (isa_and_present<tensor::ExtractOp>(op))
      return false;
    if (op)
      sources.insert_range(op->getOperands());
    else
      usesItem |= sources[i] != value.getArgument(0);
  }
  return usesItem;
}

static Value skipReshapes(Value tensor) {
  while (isReshape(tensor.getDefiningOp()))
    tensor = tensor.getDefiningOp()->getOperand(0);
  return tensor;
}

/// Reading the destination would have all of it copied, however few the
/// updates.
static bool readsDest(Operation *producer, KeyedReduceOp op) {
  SetVector<Value> used(producer->operand_begin(), producer->operand_end());
  getUsedValuesDefinedAbove(producer->getRegions(), used);
  return !op.getFresh() && llvm::any_of(used, [&](Value each) {
    return skipReshapes(each) == skipReshapes(op.getDest());
  });
}

/// Replaces the reads of `producer` by its computation, if they are all in
/// `op`.
static bool absorb(Operation *producer, KeyedReduceOp op) {
  if (producer->getNumResults() != 1 ||
      !isPointwise(skipReshapes(producer->getResult(0)).getDefiningOp()) ||
      readsDest(producer, op))
    return false;
  Region &value = op.getValue();
  SmallVector<tensor::ExtractOp> reads;
  for (Operation *user : producer->getUsers()) {
    auto read = dyn_cast<tensor::ExtractOp>(user);
    if (read && read->getParentRegion() == &value && followsItem(read, value))
      reads.push_back(read);
    else if (!isa<tensor::DimOp>(user))
      return false;
  }
  llvm::sort(reads, [](Operation *lhs, Operation *rhs) {
    return lhs->isBeforeInBlock(rhs);
  });

  Emitter e(op);
  SmallVector<Index> from = e.dims(producer->getResult(0));
  SmallVector<Index> to =
      isReshape(producer) ? e.dims(producer->getOperand(0)) : from;
  // Equal reads share a result, or `x + x` over and over would double the code.
  SmallVector<std::pair<Values, Value>> done;
  for (tensor::ExtractOp read : reads) {
    e.setInsertionPoint(read);
    Values indices = read.getIndices();
    auto *same = llvm::find_if(
        done, [&](const auto &each) { return each.first == indices; });
    if (same == done.end())
      same = &done.emplace_back(
          indices,
          isReshape(producer)
              ? e.load(producer->getOperand(0),
                       mapIndices(e, producer, indices, from, to))
              : inlinePoint(e, cast<linalg::LinalgOp>(producer), indices));
    IRRewriter(e).replaceOp(read, same->second);
  }
  // What asks for its sizes can ask its operands instead.
  for (Operation *user : llvm::to_vector(producer->getUsers())) {
    ReifiedRankedShapedTypeDims sizes;
    auto dim = cast<tensor::DimOp>(user);
    e.setInsertionPoint(producer);
    if (dim.getConstantIndex() &&
        succeeded(reifyResultShapes(e, producer, sizes)))
      dim.replaceAllUsesWith(getValueOrCreateConstantIndexOp(
          e, e.getLoc(), sizes[0][*dim.getConstantIndex()]));
    if (dim.use_empty())
      dim.erase();
  }
  if (producer->use_empty())
    producer->erase();
  return !reads.empty();
}

/// Moves into `item` what does not depend on the column, such as the row of a
/// gather. It is then done once, and the back ends see which row will be read.
static void hoistIntoItem(KeyedReduceOp op) {
  Block &value = op.getValue().front();
  Operation *yield = op.getItem().front().getTerminator();
  OpBuilder b(yield);
  IRMapping inItem;
  inItem.map(value.getArguments().drop_front(),
             yield->getOperands().drop_front());
  SmallVector<Operation *> hoisted;
  for (Operation &inner : value.without_terminator()) {
    auto isKnown = [&](Value operand) {
      return inItem.contains(operand) || operand.getParentBlock() != &value;
    };
    bool isSafe =
        isSpeculatable(&inner) || isa<arith::DivUIOp, arith::RemUIOp>(inner);
    if (!isSafe || inner.getNumRegions() > 0 ||
        !llvm::all_of(inner.getOperands(), isKnown))
      continue;
    b.clone(inner, inItem);
    hoisted.push_back(&inner);
  }
  for (Operation *inner : llvm::reverse(hoisted)) {
    auto isOwn = [&](Value operand) {
      return operand.getParentBlock() == &value;
    };
    if (llvm::none_of(inner->getOperands(), isOwn) && !inner->use_empty()) {
      // It is the same for every item, so it is no use to carry it along.
      continue;
    }
    for (Value result : inner->getResults()) {
      if (result.use_empty())
        continue;
      yield->insertOperands(yield->getNumOperands(), inItem.lookup(result));
      result.replaceAllUsesWith(
          value.addArgument(result.getType(), result.getLoc()));
    }
    inner->erase();
  }
}

void segops::fuseProducers(KeyedReduceOp op) {
  // Backwards, so that all that reads a tensor has been absorbed before its
  // turn.
  SmallVector<Operation *> earlier;
  for (Operation *each = op->getPrevNode(); each; each = each->getPrevNode())
    if (isReshape(each) || isa<linalg::LinalgOp>(each))
      earlier.push_back(each);
  bool hasFused = false;
  for (Operation *producer : earlier)
    hasFused |= absorb(producer, op);
  if (!hasFused)
    return;
  hoistIntoItem(op);
  op.setFused(true);
}
