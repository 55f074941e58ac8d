//===- Producers.cpp - Fusing into a reduction's read ---------------------===//

#include "Fusion.h"

#include "mlir/Dialect/Arith/Utils/Utils.h"
#include "mlir/Dialect/Math/IR/Math.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"
#include "mlir/IR/Dominance.h"
#include "mlir/IR/IRMapping.h"
#include "mlir/Transforms/CSE.h"
#include "mlir/Transforms/RegionUtils.h"

using namespace mlir;
using namespace mlir::segops;

/// Rows of up to this many elements, such as a number for each head, cost less
/// to store than to gather again.
static constexpr int64_t kWidestStoredRow = 8;

/// This bounds the code that repeating a chain of pointwise ops can add.
static constexpr size_t kMostRepeatedSteps = 64;

/// Each read of another element copies the producer's code, and adds reads of
/// its inputs. Without a limit, a chain of stencils would grow exponentially.
static constexpr size_t kMostReads = 16;

/// Whether `read` moves on with the item, by arithmetic alone. Otherwise, as
/// with a row that all items share or one of a gathered table, an element could
/// be computed many times over.
static bool followsItem(tensor::ExtractOp read, Region &body,
                        function_ref<bool(Value)> isItem) {
  SetVector<Value> sources(read.getIndices().begin(), read.getIndices().end());
  for (size_t i = 0; i < sources.size(); ++i) {
    Operation *op = sources[i].getDefiningOp();
    if (!op || !body.isAncestor(op->getParentRegion()))
      continue;
    if (isa<tensor::ExtractOp>(op))
      return false;
    sources.insert_range(op->getOperands());
  }
  return llvm::any_of(sources, isItem);
}

/// Whether `read` takes one costly element for each head of a row. Computed in
/// place, those would be scalars, where an op of their own has vectors.
static bool isCostlyPerHead(tensor::ExtractOp read, Operation *producer) {
  auto isMath = [](Operation *op) {
    return isa<math::MathDialect>(op->getDialect()) ? WalkResult::interrupt()
                                                    : WalkResult::advance();
  };
  return !read.getIndices().empty() &&
         read.getIndices().back().getDefiningOp<arith::DivUIOp>() &&
         producer->walk(isMath).wasInterrupted();
}

/// Reading what is updated in place would have all of it copied, however few
/// the updates.
static bool readsUpdated(Operation *producer, Value updated) {
  SetVector<Value> used(producer->operand_begin(), producer->operand_end());
  getUsedValuesDefinedAbove(producer->getRegions(), used);
  return updated && llvm::any_of(used, [&](Value each) {
           return skipReshapes(each) == skipReshapes(updated);
         });
}

/// The op on tensors that `body` belongs to, perhaps as a loop within it.
static Operation *getReader(Region &body) {
  Operation *owner = body.getParentOp();
  return isa<KeyedReduceOp>(owner) ? owner : owner->getParentOp();
}

/// Whether `op` only picks elements, as a gather does. To do that again costs
/// no more than to read its result.
static bool onlyPicks(Operation *op) {
  auto generic = dyn_cast<linalg::GenericOp>(op);
  return generic && generic.getInputs().empty() &&
         generic.getBody()
             ->getTerminator()
             ->getOperand(0)
             .getDefiningOp<tensor::ExtractOp>();
}

/// Whether every reader of `tensor` can compute its elements for itself.
static bool isReadOnlyByFusers(Value tensor) {
  SetVector<Operation *> readers(tensor.user_begin(), tensor.user_end());
  for (size_t next = 0; next < readers.size(); ++next) {
    Operation *reader = readers[next];
    if (isReshape(reader) || isPointwise(reader))
      readers.insert_range(reader->getUsers());
    else if (!isa<tensor::DimOp, tensor::ExtractOp, linalg::GenericOp>(reader))
      return false;
  }
  return true;
}

/// Whether `producer` is better computed in each of its readers than stored:
/// it is a gather, or makes wide rows of gathered ones or by broadcasts alone.
static bool isWorthRepeating(Operation *producer) {
  Value result = producer->getResult(0);
  Operation *source = skipReshapes(result).getDefiningOp();
  if (onlyPicks(source))
    return true;
  RankedTensorType type = getTensorType(source->getResult(0));
  ArrayRef<int64_t> row = type.getShape().drop_front(type.getRank() > 0);
  if (ShapedType::isStaticShape(row) &&
      ShapedType::getNumElements(row) <= kWidestStoredRow)
    return false;

  SetVector<Operation *> steps;
  steps.insert(source);
  bool gathers = false, readsStoredRows = false;
  for (size_t next = 0; next < steps.size(); ++next) {
    if (steps.size() > kMostRepeatedSteps)
      return false;
    auto step = cast<linalg::LinalgOp>(steps[next]);
    gathers |= !step.getBlock()->getOps<tensor::ExtractOp>().empty();
    for (OpOperand *input : step.getDpsInputOperands()) {
      if (!step.getMatchingIndexingMap(input).isPermutation())
        continue;
      Operation *earlier = skipReshapes(input->get()).getDefiningOp();
      if (isPointwise(earlier))
        steps.insert(earlier);
      else
        readsStoredRows = true;
    }
  }
  return (gathers || !readsStoredRows) && isReadOnlyByFusers(result);
}

/// Replaces the reads of `producer` in `body` by its computation, if there are
/// no others or it `isWorthRepeating`.
static bool absorb(Operation *producer, Region &body,
                   function_ref<bool(Value)> isItem) {
  SmallVector<tensor::ExtractOp> reads;
  bool isShared = false;
  for (Operation *user : producer->getUsers()) {
    auto read = dyn_cast<tensor::ExtractOp>(user);
    if (read && read->getParentRegion() == &body &&
        followsItem(read, body, isItem) && !isCostlyPerHead(read, producer))
      reads.push_back(read);
    else
      isShared |= !isa<tensor::DimOp>(user);
  }
  if (reads.empty() || reads.size() > kMostReads ||
      (isShared && !isWorthRepeating(producer)))
    return false;

  Emitter e(getReader(body));
  SmallVector<Index> from = e.dims(producer->getResult(0));
  SmallVector<Index> to =
      isReshape(producer) ? e.dims(producer->getOperand(0)) : from;
  for (tensor::ExtractOp read : reads) {
    e.setInsertionPoint(read);
    Values indices = read.getIndices();
    Value element =
        isReshape(producer)
            ? e.load(producer->getOperand(0),
                     mapIndices(e, producer, indices, from, to))
            : inlinePoint(e, cast<linalg::LinalgOp>(producer), indices);
    IRRewriter(e).replaceOp(read, element);
  }
  // What asks for its sizes can ask its operands instead. They are asked only
  // once, since each question is passed on to their own producers in turn.
  ReifiedRankedShapedTypeDims sizes;
  e.setInsertionPoint(producer);
  bool hasSizes = succeeded(reifyResultShapes(e, producer, sizes));
  for (Operation *user : llvm::to_vector(producer->getUsers())) {
    auto dim = dyn_cast<tensor::DimOp>(user);
    if (!dim)
      continue;
    if (hasSizes && dim.getConstantIndex())
      dim.replaceAllUsesWith(getValueOrCreateConstantIndexOp(
          e, e.getLoc(), sizes[0][*dim.getConstantIndex()]));
    if (dim.use_empty())
      dim.erase();
  }
  if (producer->use_empty())
    producer->erase();
  return true;
}

bool segops::absorbProducers(Region &body, function_ref<bool(Value)> isItem,
                             Value updated) {
  // Backwards, so that all that reads a tensor has been absorbed before its
  // turn.
  SmallVector<Operation *> earlier;
  for (Operation *each = getReader(body)->getPrevNode(); each;
       each = each->getPrevNode())
    if (isReshape(each) || isa<linalg::LinalgOp>(each))
      earlier.push_back(each);
  bool hasFused = false;
  for (Operation *producer : earlier)
    if (producer->getNumResults() == 1 &&
        isPointwise(skipReshapes(producer->getResult(0)).getDefiningOp()) &&
        !readsUpdated(producer, updated) && absorb(producer, body, isItem)) {
      // Equal reads become one, or `x + x` over and over would double the code.
      IRRewriter rewriter(body.getContext());
      DominanceInfo dominance;
      eliminateCommonSubExpressions(rewriter, dominance, body.getParentOp());
      hasFused = true;
    }
  return hasFused;
}

/// A back end may have to store what `item` yields.
static bool isPlainNumber(Type type) {
  if (auto complexType = dyn_cast<ComplexType>(type))
    return isPlainNumber(complexType.getElementType());
  return type.isIndex() ||
         (type.isIntOrFloat() && type.getIntOrFloatBitWidth() <= 64);
}

/// Moves into `item` what does not depend on the column, such as the row of a
/// gather. It is then done once, and the back ends see which row will be read.
static void hoistIntoItem(KeyedReduceOp op) {
  Block &value = op.getValue().front();
  Operation *yield = op.getItem().front().getTerminator();
  OpBuilder b(yield);
  IRMapping inItem;
  inItem.map(value.getArguments().drop_front(), op.getScalars());
  SmallVector<Operation *> hoisted;
  for (Operation &inner : value.without_terminator()) {
    auto isKnown = [&](Value operand) {
      return inItem.contains(operand) || operand.getParentBlock() != &value;
    };
    bool isSafe =
        isSpeculatable(&inner) || isa<arith::DivUIOp, arith::RemUIOp>(inner);
    if (!isSafe || inner.getNumRegions() > 0 ||
        !llvm::all_of(inner.getOperands(), isKnown) ||
        !llvm::all_of(inner.getResultTypes(), isPlainNumber))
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
  Region &value = op.getValue();
  auto isScalarOfItem = [&](Value each) {
    return llvm::is_contained(value.getArguments().drop_front(), each);
  };
  if (!absorbProducers(value, isScalarOfItem,
                       op.getFresh() ? Value() : op.getDest()))
    return;
  hoistIntoItem(op);
  op.setFused(true);
}
