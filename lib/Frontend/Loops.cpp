//===- Loops.cpp - Pointwise loops and reductions over tensors ------------===//

#include "Frontend/Loops.h"

#include "Dialect/Internal/Internal.h"
#include "Frontend/Arithmetic.h"
#include "Support/Tensors.h"
#include "Support/Types.h"

#include "mlir/Dialect/Linalg/IR/Linalg.h"
#include "mlir/IR/TypeUtilities.h"

using namespace mlir;
using namespace mlir::segops;

static constexpr int64_t kLongestShapeLike = 8;

bool segops::isShapeLike(Type element, ArrayRef<Index> sizes) {
  int64_t length = sizes.empty() ? 1 : sizes[0].getConstant().value_or(0);
  return element.isInteger() && sizes.size() <= 1 && length >= 1 &&
         length <= kLongestShapeLike;
}

using Body = function_ref<Value(ValueRange, ArrayRef<Index>)>;

/// With no loop, so that a size which is computed from others folds.
static Value emitUnrolled(Emitter &e, ArrayRef<Read> reads, Type element,
                          ArrayRef<Index> sizes, Body body) {
  auto type = RankedTensorType::get(splitSizes(sizes).first, element);
  Values elements;
  for (int64_t n : llvm::seq(type.getNumElements())) {
    Index at = e.index(n);
    Values scalars = llvm::map_to_vector(reads, [&](const Read &read) {
      return e.load(emitSignless(e, read.tensor),
                    Values(getRank(read.tensor), at));
    });
    if (!elements.emplace_back(
            body(scalars, SmallVector<Index>(sizes.size(), at))))
      return nullptr;
  }
  return tensor::FromElementsOp::create(e, type, elements);
}

static Value emitLoops(Emitter &e, ArrayRef<Read> reads, Type element,
                       ArrayRef<Index> sizes, Body body) {
  Values inputs;
  SmallVector<AffineMap> maps;
  for (const Read &read : reads) {
    inputs.push_back(emitSignless(e, read.tensor));
    maps.push_back(read.map);
  }
  maps.push_back(e.getMultiDimIdentityMap(sizes.size()));
  Value dest = emitEmpty(e, element, sizes);
  auto generic = linalg::GenericOp::create(
      e, dest.getType(), inputs, dest, maps,
      SmallVector<utils::IteratorType>(sizes.size(),
                                       utils::IteratorType::parallel));
  OpBuilder::InsertionGuard guard(e);
  Block *block = e.createBlock(&generic.getRegion());
  for (Value operand : generic->getOperands())
    block->addArgument(getElementTypeOrSelf(operand), e.getLoc());
  auto point = llvm::map_to_vector(llvm::seq(sizes.size()), [&](size_t dim) {
    return e.index(linalg::IndexOp::create(e, dim));
  });
  Value result = body(block->getArguments().drop_back(), point);
  if (!result)
    return nullptr;
  linalg::YieldOp::create(e, result);
  // An op that asks for its indices fuses less well.
  for (Index each : point)
    if (each.value.use_empty())
      each.value.getDefiningOp()->erase();
  return generic.getResult(0);
}

Value segops::emitPointwise(Emitter &e, ArrayRef<Read> reads, Type element,
                            ArrayRef<Index> sizes, Body body) {
  // Only loops have the sizes of what they read verified.
  auto fits = [&](const Read &read) {
    return getRank(read.tensor) == 0 ||
           (sizes.size() == 1 && getRank(read.tensor) == 1 &&
            read.map.isIdentity() &&
            sizes[0].getConstant() == getTensorType(read.tensor).getDimSize(0));
  };
  auto *emit = isShapeLike(element, sizes) && llvm::all_of(reads, fits)
                   ? emitUnrolled
                   : emitLoops;
  Value result = emit(e, reads, getSignless(element), sizes, body);
  return result ? emitBitcast(e, result, element) : nullptr;
}

Value segops::emitFilled(Emitter &e, Value scalar, Type element,
                         ArrayRef<Index> sizes) {
  Value blank = emitEmpty(e, scalar.getType(), sizes);
  return emitBitcast(e, linalg::FillOp::create(e, scalar, blank).getResult(0),
                     element);
}

Value segops::emitConvertedTensor(Emitter &e, Value tensor, Type element) {
  Type from = getElementTypeOrSelf(tensor);
  if (from == element)
    return tensor;
  return emitPointwise(
      e, Read{tensor, e.getMultiDimIdentityMap(getRank(tensor))}, element,
      e.dims(tensor), [&](ValueRange x, ArrayRef<Index>) {
        return emitConversion(e, x[0], from, element);
      });
}

Value segops::emitTranspose(Emitter &e, Value tensor, ArrayRef<int64_t> order) {
  if (llvm::is_sorted(order))
    return tensor;
  AffineMap map =
      inversePermutation(AffineMap::getPermutationMap(order, e.getContext()));
  auto sizes = llvm::map_to_vector(
      order, [&](int64_t dim) { return e.dim(tensor, dim); });
  return emitPointwise(e, Read{tensor, map}, getElementTypeOrSelf(tensor),
                       sizes,
                       [](ValueRange x, ArrayRef<Index>) { return x[0]; });
}

FailureOr<Values>
segops::emitReduction(Emitter &e, ArrayRef<Read> reads, ArrayRef<Value> inits,
                      ArrayRef<int64_t> kept,
                      function_ref<FailureOr<Values>(ValueRange)> combine) {
  Values inputs, outputs;
  SmallVector<AffineMap> maps;
  for (const Read &read : reads) {
    inputs.push_back(emitSignless(e, read.tensor));
    maps.push_back(read.map);
  }
  unsigned numLoops = maps.front().getNumDims();
  for (Value init : inits) {
    outputs.push_back(emitSignless(e, init));
    maps.push_back(AffineMap::getMultiDimMapWithTargets(
        numLoops, SmallVector<unsigned>(kept), e.getContext()));
  }
  SmallVector<utils::IteratorType> loops(numLoops,
                                         utils::IteratorType::reduction);
  for (int64_t loop : kept)
    loops[loop] = utils::IteratorType::parallel;
  auto generic = linalg::GenericOp::create(e, TypeRange(outputs), inputs,
                                           outputs, maps, loops);
  {
    OpBuilder::InsertionGuard guard(e);
    Block *block = e.createBlock(&generic.getRegion());
    for (Value operand : generic->getOperands())
      block->addArgument(getElementTypeOrSelf(operand), e.getLoc());
    FailureOr<Values> combined = combine(block->getArguments());
    if (failed(combined))
      return failure();
    linalg::YieldOp::create(e, *combined);
  }
  Values results;
  for (auto [result, init] : llvm::zip_equal(generic.getResults(), inits))
    results.push_back(emitBitcast(e, result, getElementTypeOrSelf(init)));
  return results;
}

Value segops::emitContraction(Emitter &e, ArrayRef<Read> factors, Type element,
                              ArrayRef<Index> sizes) {
  Value zeros =
      emitFilled(e, e.constant(getSignless(element), 0), element, sizes);
  return emitReduction(e, factors, zeros,
                       llvm::to_vector(llvm::seq(std::ssize(sizes))),
                       [&](ValueRange x) {
                         Value product = emitArithmetic(e, "multiply", element,
                                                        x.take_front(2));
                         return Values{emitArithmetic(e, "add", element,
                                                      {x[2], product})};
                       })
      .value_or(Values{nullptr})
      .front();
}
