//===- Arrays.cpp - Formulas on whole tensors -----------------------------===//

#include "Arrays.h"

#include "Dialect/Internal/Internal.h"
#include "Support/Numbers.h"
#include "Support/Tensors.h"
#include "Support/Types.h"

#include "mlir/Dialect/Linalg/IR/Linalg.h"
#include "mlir/IR/TypeUtilities.h"

using namespace mlir;
using namespace mlir::segops;

Value segops::emitMap(Emitter &e, ArrayRef<Value> inputs, Formula formula) {
  Value longest = *llvm::max_element(
      inputs, [](Value lhs, Value rhs) { return getRank(lhs) < getRank(rhs); });
  int64_t rank = getRank(longest);
  AffineMap all = e.getMultiDimIdentityMap(rank);
  SmallVector<AffineMap> maps;
  Region body;
  Type element;
  {
    OpBuilder::InsertionGuard guard(e);
    Block *block = e.createBlock(&body);
    SmallVector<Scalar> elements;
    for (Value input : inputs) {
      maps.push_back(all.getSliceMap(0, getRank(input)));
      Type type = getElementTypeOrSelf(input);
      Scalar read = {&e, block->addArgument(type, e.getLoc())};
      elements.push_back(read.as(getArithmeticType(type)));
    }
    Value result = formula(elements);
    element = block->addArgument(result.getType(), e.getLoc()).getType();
    linalg::YieldOp::create(e, result);
  }
  maps.push_back(all);
  Value dest = emitEmpty(e, element, e.dims(longest));
  auto generic = linalg::GenericOp::create(
      e, dest.getType(), inputs, dest, maps,
      SmallVector<utils::IteratorType>(rank, utils::IteratorType::parallel));
  generic.getRegion().takeBody(body);
  return generic.getResult(0);
}

Value segops::emitWithElements(Emitter &e, Value tensor, Type element) {
  if (getElementTypeOrSelf(tensor) == element)
    return tensor;
  return emitMap(e, tensor,
                 [&](ArrayRef<Scalar> x) { return x[0].as(element); });
}

Value segops::emitFilled(Emitter &e, Value element, ArrayRef<Index> sizes) {
  return linalg::FillOp::create(e, element,
                                emitEmpty(e, element.getType(), sizes))
      .getResult(0);
}

Value segops::emitPositions(Emitter &e, ArrayRef<Index> sizes) {
  Type i64 = e.getI64Type();
  return emitGenerate(e, emitEmpty(e, i64, sizes), [&](ArrayRef<Index> at) {
    Index position = e.index(0);
    for (auto [index, size] : llvm::zip_equal(at, sizes))
      position = position * size + index;
    return e.integer(i64, position);
  });
}

static Value emitSumAlong(Emitter &e, Value tensor, int64_t dim) {
  SmallVector<Index> sizes = e.dims(tensor);
  SmallVector<utils::IteratorType> iterators(sizes.size(),
                                             utils::IteratorType::parallel);
  iterators[dim] = utils::IteratorType::reduction;
  AffineMap all = e.getMultiDimIdentityMap(sizes.size());
  sizes.erase(sizes.begin() + dim);
  Type element = getElementTypeOrSelf(tensor);
  Value zeros = emitFilled(e, e.constant(element, 0), sizes);
  auto sum = linalg::GenericOp::create(
      e, zeros.getType(), tensor, zeros,
      ArrayRef<AffineMap>{all, all.dropResult(dim)}, iterators);
  OpBuilder::InsertionGuard guard(e);
  Block *block = e.createBlock(&sum.getRegion(), {}, {element, element},
                               {e.getLoc(), e.getLoc()});
  Scalar term = {&e, block->getArgument(0)},
         before = {&e, block->getArgument(1)};
  Scalar after =
      element.isInteger() ? before.apply<arith::AddIOp>(term) : before + term;
  linalg::YieldOp::create(e, after.value);
  return sum.getResult(0);
}

/// As one segment, a sum over rows is parallel, and stays accurate however long
/// it is.
static Value emitSumOfRows(Emitter &e, Value tensor, int64_t rowRank) {
  SmallVector<Index> sizes = e.dims(tensor);
  Value rows = emitToMatrix(e, tensor, rowRank);
  Value offsets = tensor::FromElementsOp::create(
      e, getValues({e.index(0), e.dim(rows, 0)}));
  Value sum = emitGroupedReduce(e, ReductionKind::Sum, rows, offsets, nullptr);
  return emitUnflatten(e, emitFlatten(e, sum),
                       ArrayRef(sizes).drop_front(rowRank));
}

Value segops::emitSum(Emitter &e, Value tensor, ArrayRef<int64_t> dims) {
  for (; !dims.empty(); dims = dims.drop_back()) {
    bool areLeading = dims.back() + 1 == std::ssize(dims);
    bool endsRows = dims.back() > 0 && dims.back() + 1 == getRank(tensor);
    if (areLeading && !endsRows)
      return emitSumOfRows(e, tensor, std::ssize(dims));
    tensor = emitSumAlong(e, tensor, dims.back());
  }
  return tensor;
}

Value segops::emitGroupedReduce(Emitter &e, ReductionKind kind, Value data,
                                Value offsets, Value order) {
  SmallVector<int64_t> shape(getTensorType(data).getShape());
  int64_t length = getTensorType(offsets).getDimSize(0);
  shape[0] = ShapedType::isDynamic(length) ? length : length - 1;
  Type element = kind == ReductionKind::ArgMax ? e.getI64Type()
                                               : getElementTypeOrSelf(data);
  return GroupedReduceOp::create(e, RankedTensorType::get(shape, element), kind,
                                 data, offsets, order, /*correction=*/nullptr);
}

Value SegmentIds::reduce(ReductionKind kind, Value data) const {
  if (offsets && kind != ReductionKind::Softmax)
    return emitGroupedReduce(e, kind, data, offsets, order);
  auto create = [&]<typename OpTy>() -> Value {
    return OpTy::create(e, data, ids, numSegments.value);
  };
  switch (kind) {
  case ReductionKind::Sum:
    return create.operator()<UnsortedSegmentSumOp>();
  case ReductionKind::Mean:
    return create.operator()<UnsortedSegmentMeanOp>();
  case ReductionKind::Prod:
    return create.operator()<UnsortedSegmentProdOp>();
  case ReductionKind::ArgMax:
    return create.operator()<UnsortedSegmentArgMaxOp>();
  case ReductionKind::Softmax:
    return create.operator()<UnsortedSegmentSoftmaxOp>();
  default:
    llvm_unreachable("no gradient needs this reduction");
  }
}

Value SegmentIds::count() const {
  Value ones = emitFilled(e, e.constant(e.getI64Type(), 1), e.dims(ids));
  return reduce(ReductionKind::Sum, ones);
}

Value SegmentIds::spread(Value perSegment) const {
  auto gather = GatherOp::create(e, perSegment, ids);
  gather->setAttr(kModeAttrName, e.getStringAttr("drop"));
  return gather;
}
