//===- LinalgRules.cpp - The gradient of linalg.generic -------------------===//
//
// For each input, a pointwise op over all the loops finds what each iteration
// adds to its gradient, and sums remove the loops that the input lacks. Both
// fuse. Only a product, whose loops outnumber the dimensions of every operand,
// becomes a single op.
//
//===----------------------------------------------------------------------===//

#include "Rules.h"

#include "Builder/Products.h"
#include "Builder/Tensors.h"
#include "Builder/Types.h"
#include "Dialect/Internal/Internal.h"

#include "mlir/Dialect/Complex/IR/Complex.h"
#include "mlir/IR/TypeUtilities.h"
#include "mlir/Transforms/RegionUtils.h"

using namespace mlir;
using namespace mlir::segops;

namespace {
/// The body of a new op with the same loops as `op`. It takes an operand only
/// once it is asked for, so that nothing is saved or computed again in vain.
class Iteration {
public:
  Iteration(Backward &b, linalg::GenericOp op)
      : e(op), b(b), op(op), generic(b.e) {
    e.setInsertionPointToEnd(generic.getBody());
  }

  /// This iteration's element of a tensor that has the shape of the result.
  Scalar readLikeResult(Value tensor) {
    return widen(read(tensor, op.getIndexingMapsArray().back()));
  }

  /// A value of the body of `op`.
  Scalar getPrimal(Value value) { return widen(clone(value)); }

  /// The gradient of `input`, given that of `term`. It may have a null value.
  FailureOr<Scalar> differentiate(Value term, Scalar gradient,
                                  BlockArgument input);

  /// A tensor with `element` for each iteration.
  Value finishPointwise(Value element) {
    generic.update(
        withOwnLoops(emitEmpty(b.e, element.getType(), getLoopSizes())));
    return generic.finish(element).front();
  }

  /// A tensor like `operand`, with the sum of `term` over the loops it lacks.
  Value finishSum(Scalar term, OpOperand &operand);

  Emitter e;

private:
  Scalar widen(Value value) {
    return Scalar{&e, value}.as(getArithmeticType(value.getType()));
  }

  Value read(Value input, AffineMap map) {
    maps.push_back(map);
    return generic.read({input, map});
  }

  Value clone(Value value);
  SmallVector<Index> getLoopSizes();

  Backward &b;
  linalg::GenericOp op;
  GenericBuilder generic;
  /// Those of its inputs.
  SmallVector<AffineMap> maps;
  IRMapping clones;
};
} // namespace

Value Iteration::clone(Value value) {
  if (Value known = clones.lookupOrNull(value))
    return known;
  if (value.getParentBlock() != op.getBody()) {
    clones.map(value, b.getPrimal(value));
  } else if (auto argument = dyn_cast<BlockArgument>(value)) {
    OpOperand *operand = op.getMatchingOpOperand(argument);
    clones.map(value, read(b.getPrimal(operand->get()),
                           op.getMatchingIndexingMap(operand)));
  } else {
    Operation *inner = value.getDefiningOp();
    for (Value each : getInputs(inner))
      clone(each);
    e.clone(*inner, clones);
  }
  return clones.lookup(value);
}

FailureOr<Scalar> Iteration::differentiate(Value term, Scalar gradient,
                                           BlockArgument input) {
  DenseSet<Value> active = {input};
  for (Operation &inner : op.getBody()->without_terminator())
    propagateActivity(&inner, active);

  DenseMap<Value, Value> gradients = {{term, gradient.value}};
  auto isWanted = [&](Value value) {
    return active.contains(value) && gradients.contains(value);
  };
  for (Operation &inner : llvm::reverse(op.getBody()->without_terminator())) {
    if (llvm::none_of(inner.getResults(), isWanted))
      continue;
    auto refuse = [&] { return inner.emitOpError("has no gradient"); };
    if (inner.getNumResults() != 1 || inner.getNumRegions() != 0)
      return refuse();
    for (OpOperand &operand : inner.getOpOperands()) {
      Value x = operand.get();
      if (!active.contains(x))
        continue;
      FailureOr<Scalar> part =
          differentiateScalar(operand, {&e, gradients[inner.getResult(0)]},
                              [&](Value each) { return getPrimal(each); });
      if (failed(part))
        return refuse();
      if (!part->value)
        continue;
      Scalar own = part->as(getArithmeticType(x.getType()));
      Value before = gradients.lookup(x);
      gradients[x] = before ? own + Scalar{&e, before} : own;
    }
  }
  return Scalar{&e, gradients.lookup(input)};
}

SmallVector<Index> Iteration::getLoopSizes() {
  SmallVector<std::pair<Value, int64_t>> dims;
  for (OpOperand &operand : op->getOpOperands())
    for (int64_t dim : llvm::seq(op.getRank(&operand)))
      dims.emplace_back(operand.get(), dim);
  AffineMap sources = op.getShapesToLoopsMap();
  SmallVector<Index> sizes;
  for (auto [loop, known] : llvm::enumerate(op.getStaticLoopRanges())) {
    auto [operand, dim] = dims[sources.getDimPosition(loop)];
    sizes.push_back(ShapedType::isStatic(known) ? b.e.index(known)
                                                : b.getSize(operand, dim));
  }
  return sizes;
}

Value Iteration::finishSum(Scalar term, OpOperand &operand) {
  AffineMap map = op.getMatchingIndexingMap(&operand);
  // A loop that nothing is read along still needs an operand for its size.
  for (auto [loop, size] : llvm::enumerate(getLoopSizes())) {
    AffineExpr index = e.getAffineDimExpr(loop);
    auto hasLoop = [&](AffineMap each) {
      return llvm::is_contained(each.getResults(), index);
    };
    if (!hasLoop(map) && llvm::none_of(maps, hasLoop))
      read(emitEmpty(b.e, e.getI8Type(), size),
           AffineMap::get(map.getNumDims(), 0, index));
  }
  Value zeros = emitFilled(b.e, b.e.constant(term.getType(), 0),
                           b.getSizes(operand.get()));
  Scalar before = {&e, generic.update({zeros, map})};
  return generic.finish((before + term).value).front();
}

/// From a tensor with an element for each iteration to one that `map` indexes.
static Value emitSumInto(Emitter &e, Value iterations, AffineMap map) {
  SmallVector<int64_t> missing;
  SmallVector<AffineExpr> kept;
  for (unsigned loop : llvm::seq(map.getNumDims())) {
    if (std::optional<unsigned> dim =
            map.getResultPosition(e.getAffineDimExpr(loop)))
      kept.push_back(e.getAffineDimExpr(*dim));
    else
      missing.push_back(loop);
  }
  Value sum = emitSum(e, iterations, missing);
  unsigned rank = map.getNumResults();
  auto from = AffineMap::get(rank, 0, kept, e.getContext());
  if (from.isIdentity())
    return sum;

  SmallVector<Index> sizes(rank, e.index(1));
  for (auto [dim, size] : llvm::enumerate(e.dims(sum)))
    sizes[from.getDimPosition(dim)] = size;
  return emitPointwise(e, Indexed{sum, from}, getElementTypeOrSelf(sum), sizes,
                       [](ValueRange x, ArrayRef<Index>) { return x[0]; });
}

/// Whether each dimension of `operand` has a loop of its own, or else is read
/// at 0 and has no other element.
static bool hasPlainMap(linalg::GenericOp op, OpOperand &operand) {
  AffineMap map = op.getMatchingIndexingMap(&operand);
  for (auto [index, size] :
       llvm::zip_equal(map.getResults(), op.getShape(&operand)))
    if (index == 0 && size != 1)
      return false;
  return map.dropZeroResults().isProjectedPermutation();
}

LogicalResult segops::differentiate(Backward &b, linalg::GenericOp op) {
  if (op.getNumResults() != 1)
    return op.emitOpError("has no gradient, since it has several results");
  SetVector<Value> captured;
  getUsedValuesDefinedAbove(op.getRegion(), captured);
  if (llvm::any_of(captured, [&](Value each) { return b.isActive(each); }))
    return op.emitOpError("has no gradient for a value that its body uses from "
                          "outside; make it an input, or use segops.gather");
  OpOperand &init = *op.getDpsInitOperand(0);
  Value result = op.getResult(0), gradient = b.getGradient(result);
  Value term = op.getBody()->getTerminator()->getOperand(0);
  bool reduces = op.getNumReductionLoops() > 0, isExtremum = false;
  Operation *combiner = reduces ? findCombiner(op) : nullptr;
  if (reduces) {
    if (!isa_and_present<arith::AddFOp, complex::AddOp, arith::MaximumFOp,
                         arith::MinimumFOp, arith::MaxNumFOp, arith::MinNumFOp>(
            combiner))
      return op.emitOpError("has no gradient, since it is not a sum, a minimum "
                            "or a maximum");
    term = combiner->getOperand(combiner->getOperand(0) ==
                                op.getRegionOutputArgs()[0]);
    isExtremum = !isa<arith::AddFOp, complex::AddOp>(combiner);
    if (isExtremum && b.isActive(init.get()))
      return op.emitOpError("has no gradient for the init of an extremum");
    b.addGradient(init.get(), [&] { return gradient; });
  }
  if (!hasPlainMap(op, init) ||
      (!reduces && !op.getMatchingIndexingMap(&init).isPermutation()))
    return op.emitOpError("has no gradient, since its result's map is not a "
                          "permutation of its parallel loops");

  auto wins = [&](Iteration &each) {
    Scalar x = each.getPrimal(term);
    Scalar extreme = each.readLikeResult(b.getPrimal(result));
    return isa<arith::MaxNumFOp, arith::MinNumFOp>(combiner)
               ? x == extreme
               : emitIsExtreme(x, extreme);
  };
  if (isExtremum) {
    Iteration each(b, op);
    Value ties =
        emitSumInto(b.e, each.finishPointwise(emitIndicator(wins(each))),
                    op.getMatchingIndexingMap(&init));
    gradient = emitMap(b.e, {gradient, ties}, [](ArrayRef<Scalar> x) {
      return emitShare(x[0], x[1].asIndex());
    });
  }

  bool isProduct = llvm::none_of(op.getIndexingMapsArray(), [](AffineMap map) {
    return map.dropZeroResults().getNumResults() == map.getNumDims();
  });
  for (OpOperand &operand : op->getOpOperands()) {
    if (!b.isActive(operand.get()) || (reduces && &operand == &init) ||
        !op.payloadUsesValueFromOperand(&operand))
      continue;
    if (!hasPlainMap(op, operand))
      return op.emitOpError("has no gradient for operand #")
             << operand.getOperandNumber()
             << ", whose map is not a projected permutation";
    Iteration each(b, op);
    Scalar own = each.readLikeResult(gradient);
    if (isExtremum)
      own = own.where(wins(each), 0);
    // In this bare form, the back ends know it for a matrix product.
    FailureOr<Scalar> part =
        isMatrixProduct(op)
            ? own * each.getPrimal(op.getBody()->getArgument(
                        1 - operand.getOperandNumber()))
            : each.differentiate(term, own,
                                 op.getMatchingBlockArgument(&operand));
    if (failed(part))
      return failure();
    if (part->value)
      b.addGradient(operand.get(), [&] {
        return isProduct ? each.finishSum(*part, operand)
                         : emitSumInto(b.e, each.finishPointwise(*part),
                                       op.getMatchingIndexingMap(&operand));
      });
  }
  return success();
}
