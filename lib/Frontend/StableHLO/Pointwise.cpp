//===- Pointwise.cpp - Loops that compute each element by itself ----------===//

#include "Importer.h"

#include "Support/Tensors.h"
#include "Support/Types.h"

#include "mlir/Dialect/ControlFlow/IR/ControlFlowOps.h"
#include "mlir/Dialect/Linalg/IR/Linalg.h"
#include "mlir/IR/TypeUtilities.h"

using namespace mlir;
using namespace mlir::segops;
using namespace mlir::segops::stablehlo;

static constexpr int64_t kLongestShapeLike = 8;

void stablehlo::require(Bool condition, const Twine &message) {
  if (condition.getConstant() != true)
    cf::AssertOp::create(*condition.e, condition, message.str());
}

bool stablehlo::isShapeLike(Type element, ArrayRef<Index> sizes) {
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

Value stablehlo::emitPointwise(Emitter &e, ArrayRef<Read> reads, Type element,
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

Value stablehlo::emitFilled(Emitter &e, Value scalar, Type element,
                            ArrayRef<Index> sizes) {
  Value blank = emitEmpty(e, scalar.getType(), sizes);
  return emitBitcast(e, linalg::FillOp::create(e, scalar, blank).getResult(0),
                     element);
}

Value stablehlo::emitConvertedTensor(Emitter &e, Value tensor, Type element) {
  Type from = getElementTypeOrSelf(tensor);
  if (from == element)
    return tensor;
  return emitPointwise(
      e, Read{tensor, e.getMultiDimIdentityMap(getRank(tensor))}, element,
      e.dims(tensor), [&](ValueRange x, ArrayRef<Index>) {
        return emitConversion(e, x[0], from, element);
      });
}

Value stablehlo::emitTranspose(Emitter &e, Value tensor,
                               ArrayRef<int64_t> order) {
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

Results stablehlo::importElementwise(Node &node) {
  Emitter &e = node.e;
  RankedTensorType type = getResultType(node);
  SmallVector<Read> reads;
  Value whole;
  for (auto [number, operand] : llvm::enumerate(node.operands)) {
    bool mayBeScalar = (node.name == "select" && number == 0) ||
                       (node.name == "clamp" && number != 1);
    bool isWhole = getRank(operand) == type.getRank();
    if (!isWhole && (!mayBeScalar || getRank(operand) != 0))
      return node.refuse() << "its operands differ from its result in rank";
    reads.push_back({operand, AffineMap::getMinorIdentityMap(type.getRank(),
                                                             getRank(operand),
                                                             e.getContext())});
    whole = isWhole && !whole ? operand : whole;
  }
  if (!whole)
    return node.refuse() << "it has no operand in the shape of its result";
  Value result = emitPointwise(e, reads, type.getElementType(), e.dims(whole),
                               [&](ValueRange scalars, ArrayRef<Index>) {
                                 return emitElement(node, scalars);
                               });
  if (!result)
    return failure();
  return Values{result};
}
