//===- Reductions.cpp - The reductions that rules are written in ----------===//

#include "Reductions.h"

#include "Builder/Columns.h"
#include "Builder/Combiner.h"
#include "Builder/Numbers.h"
#include "Builder/Tensors.h"
#include "Dialect/Internal/Internal.h"

#include "mlir/IR/TypeUtilities.h"

using namespace mlir;
using namespace mlir::segops;

Value segops::emitPositions(Emitter &e, ArrayRef<Index> sizes) {
  Type i64 = e.getI64Type();
  return emitGenerate(e, emitEmpty(e, i64, sizes), [&](ArrayRef<Index> at) {
    return e.integer(i64, emitLinearIndex(e, at, sizes));
  });
}

static Value emitSumAlong(Emitter &e, Value tensor, int64_t dim) {
  SmallVector<Index> sizes = e.dims(tensor);
  sizes.erase(sizes.begin() + dim);
  Type element = getElementTypeOrSelf(tensor);
  Indexed terms = withOwnLoops(tensor);
  GenericBuilder generic(e);
  Value term = generic.read(terms);
  Value sum = generic.update({emitFilled(e, e.constant(element, 0), sizes),
                              terms.map.dropResult(dim)});
  generic.emitInBody([&] {
    sum = Combiner{Combiner::Add, element}.emitCombine(e, sum, term);
  });
  return generic.finish(sum).front();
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
  gather.setMode(IndexMode::Drop);
  return gather;
}
