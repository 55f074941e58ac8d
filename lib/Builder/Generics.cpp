//===- Generics.cpp - Loops over whole tensors ----------------------------===//

#include "Generics.h"

#include "Dialect/Internal/Internal.h"
#include "Types.h"

#include "mlir/Dialect/Affine/Utils.h"
#include "mlir/IR/IRMapping.h"

using namespace mlir;
using namespace mlir::segops;

Indexed segops::withOwnLoops(Value tensor) {
  return {tensor, AffineMap::getMultiDimIdentityMap(getRank(tensor),
                                                    tensor.getContext())};
}

GenericBuilder::GenericBuilder(Emitter &e) : e(e) { body.emplaceBlock(); }

Value GenericBuilder::read(const Indexed &input) {
  inputs.push_back(input);
  return body.insertArgument(inputs.size() - 1,
                             getElementTypeOrSelf(input.tensor), e.getLoc());
}

Value GenericBuilder::update(const Indexed &dest) {
  dests.push_back(dest);
  return body.addArgument(getElementTypeOrSelf(dest.tensor), e.getLoc());
}

void GenericBuilder::emitInBody(function_ref<void()> emit) {
  OpBuilder::InsertionGuard guard(e);
  e.setInsertionPointToEnd(getBody());
  emit();
}

void GenericBuilder::emitInBody(size_t numLoops,
                                function_ref<void(ArrayRef<Index>)> emit) {
  emitInBody([&] {
    auto point = llvm::map_to_vector(llvm::seq(numLoops), [&](size_t loop) {
      return e.index(linalg::IndexOp::create(e, loop));
    });
    emit(point);
  });
}

Values GenericBuilder::finish(ValueRange yielded) {
  emitInBody([&] { linalg::YieldOp::create(e, yielded); });
  // An op that asks for its indices fuses less well.
  for (auto index : llvm::make_early_inc_range(body.getOps<linalg::IndexOp>()))
    if (index.use_empty())
      IRRewriter(e).eraseOp(index);

  Values operands;
  SmallVector<AffineMap> maps;
  for (const Indexed &each : llvm::concat<Indexed>(inputs, dests)) {
    operands.push_back(each.tensor);
    maps.push_back(each.map);
  }
  auto iterators = llvm::map_to_vector(
      llvm::seq(maps.front().getNumDims()), [&](unsigned loop) {
        return dests.empty() || dests.front().map.isFunctionOfDim(loop)
                   ? utils::IteratorType::parallel
                   : utils::IteratorType::reduction;
      });
  ValueRange outputs = ValueRange(operands).take_back(dests.size());
  auto generic = linalg::GenericOp::create(
      e, outputs.getTypes(), ValueRange(operands).take_front(inputs.size()),
      outputs, maps, iterators);
  generic.getRegion().takeBody(body);
  return generic.getResults();
}

Value segops::emitPointwise(Emitter &e, ArrayRef<Indexed> reads, Type element,
                            ArrayRef<Index> sizes, PointFn body) {
  GenericBuilder generic(e);
  Values elements = llvm::map_to_vector(reads, [&](const Indexed &each) {
    return generic.read({emitSignless(e, each.tensor), each.map});
  });
  generic.update(withOwnLoops(emitEmpty(e, getSignless(element), sizes)));
  Value result;
  generic.emitInBody(sizes.size(), [&](ArrayRef<Index> point) {
    result = body(elements, point);
  });
  return result ? emitBitcast(e, generic.finish(result).front(), element)
                : nullptr;
}

Value segops::emitGenerate(Emitter &e, Value dest,
                           function_ref<Value(ArrayRef<Index>)> element) {
  GenericBuilder generic(e);
  generic.update(withOwnLoops(dest));
  Value result;
  generic.emitInBody(getRank(dest),
                     [&](ArrayRef<Index> point) { result = element(point); });
  return generic.finish(result).front();
}

Value segops::emitMap(Emitter &e, ArrayRef<Value> inputs,
                      function_ref<Value(ArrayRef<Scalar>)> formula) {
  Value longest = *llvm::max_element(
      inputs, [](Value lhs, Value rhs) { return getRank(lhs) < getRank(rhs); });
  AffineMap all = withOwnLoops(longest).map;
  GenericBuilder generic(e);
  Value result;
  generic.emitInBody([&] {
    result = formula(llvm::map_to_vector(inputs, [&](Value input) {
      Scalar x = {&e,
                  generic.read({input, all.getSliceMap(0, getRank(input))})};
      return x.as(getArithmeticType(x.getType()));
    }));
  });
  generic.update({emitEmpty(e, result.getType(), e.dims(longest)), all});
  return generic.finish(result).front();
}

Value segops::emitWithElements(Emitter &e, Value tensor, Type element) {
  if (getElementTypeOrSelf(tensor) == element)
    return tensor;
  Value converted =
      emitMap(e, tensor, [&](ArrayRef<Scalar> x) { return x[0].as(element); });
  return emitCast(e, converted, getTensorType(tensor).getShape());
}

Value segops::emitTranspose(Emitter &e, Value tensor, ArrayRef<int64_t> order) {
  if (llvm::is_sorted(order))
    return tensor;
  AffineMap map =
      inversePermutation(AffineMap::getPermutationMap(order, e.getContext()));
  auto sizes = llvm::map_to_vector(
      order, [&](int64_t dim) { return e.dim(tensor, dim); });
  return emitPointwise(e, Indexed{tensor, map}, getElementTypeOrSelf(tensor),
                       sizes,
                       [](ValueRange x, ArrayRef<Index>) { return x[0]; });
}

Value segops::emitFilled(Emitter &e, Value scalar, Type element,
                         ArrayRef<Index> sizes) {
  Value blank = emitEmpty(e, scalar.getType(), sizes);
  return emitBitcast(e, linalg::FillOp::create(e, scalar, blank).getResult(0),
                     element);
}

FailureOr<Values>
segops::emitReduction(Emitter &e, ArrayRef<Indexed> reads,
                      ArrayRef<Value> inits, ArrayRef<int64_t> kept,
                      function_ref<FailureOr<Values>(ValueRange)> combine) {
  GenericBuilder generic(e);
  Values elements = llvm::map_to_vector(reads, [&](const Indexed &each) {
    return generic.read({emitSignless(e, each.tensor), each.map});
  });
  auto map = AffineMap::getMultiDimMapWithTargets(
      reads.front().map.getNumDims(), SmallVector<unsigned>(kept),
      e.getContext());
  for (Value init : inits)
    elements.push_back(generic.update({emitSignless(e, init), map}));
  FailureOr<Values> combined;
  generic.emitInBody([&] { combined = combine(elements); });
  if (failed(combined))
    return failure();
  Values results = generic.finish(*combined);
  for (auto [result, init] : llvm::zip_equal(results, inits))
    result = emitBitcast(e, result, getElementTypeOrSelf(init));
  return results;
}

Operation *segops::emitForEach(Emitter &e, ArrayRef<Value> vectors,
                               function_ref<void(ValueRange)> body) {
  GenericBuilder generic(e);
  Values elements = llvm::map_to_vector(vectors, [&](Value vector) {
    return generic.read(withOwnLoops(vector));
  });
  generic.emitInBody([&] { body(elements); });
  generic.finish({});
  return &*std::prev(e.getInsertionPoint());
}

Values segops::inlineIteration(Emitter &e, linalg::LinalgOp op,
                               ArrayRef<Value> point,
                               function_ref<Value(OpOperand &)> read) {
  IRMapping mapping;
  for (OpOperand *use : op.getOpOperandsMatchingBBargs())
    if (op.payloadUsesValueFromOperand(use))
      mapping.map(op.getMatchingBlockArgument(use),
                  op.isScalar(use) ? use->get() : read(*use));
  for (Operation &inner : op.getBlock()->without_terminator()) {
    if (auto index = dyn_cast<linalg::IndexOp>(inner))
      mapping.map(index.getResult(), point[index.getDim()]);
    else
      e.clone(inner, mapping)->walk([&](linalg::IndexOp nested) {
        IRRewriter(e).replaceOp(nested, point[nested.getDim()]);
      });
  }
  return llvm::map_to_vector(
      op.getBlock()->getTerminator()->getOperands(),
      [&](Value each) { return mapping.lookupOrDefault(each); });
}

Values segops::emitOperandIndices(Emitter &e, linalg::LinalgOp op,
                                  OpOperand &operand, ArrayRef<Value> point) {
  return llvm::map_to_vector(
      op.getMatchingIndexingMap(&operand).getResults(), [&](AffineExpr index) {
        return affine::expandAffineExpr(e, e.getLoc(), index, point, {});
      });
}

Operation *segops::findCombiner(linalg::LinalgOp op, unsigned result) {
  Value before = op.getRegionOutputArgs()[result];
  Operation *last =
      op.getBlock()->getTerminator()->getOperand(result).getDefiningOp();
  bool combines = last && last->getNumOperands() == 2 && last->hasOneUse() &&
                  before.hasOneUse() && *before.user_begin() == last;
  return combines ? last : nullptr;
}
