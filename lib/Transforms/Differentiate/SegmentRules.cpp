//===- SegmentRules.cpp - Gradients of the segment reductions -------------===//

#include "Rules.h"

#include "Builder/Numbers.h"
#include "Builder/Products.h"
#include "Builder/Tensors.h"
#include "Builder/Types.h"
#include "Dialect/Internal/Internal.h"
#include "Target/Common/Reduction.h"
#include "Transforms/Decompose/Indices.h"

#include "mlir/Dialect/Complex/IR/Complex.h"
#include "mlir/Dialect/Math/IR/Math.h"
#include "mlir/IR/TypeUtilities.h"

#include <limits>

using namespace mlir;
using namespace mlir::segops;

using Scalars = ArrayRef<Scalar>;

//===----------------------------------------------------------------------===//
// The ids of a grouping
//===----------------------------------------------------------------------===//

/// The ids that the grouping of `op` was made from, or null.
static Value findIds(GroupedReduceOp op) {
  if (auto group = op.getOffsets().getDefiningOp<GroupOp>();
      group && op.getOrder() == group.getOrder() &&
      op.getOffsets() == group.getOffsets())
    return group.getSegmentIds();
  return findLinkedIds(op.getOffsets());
}

/// An order may name a row twice, and then no ids describe it. So it becomes a
/// gather, which fuses back into the reduction.
void segops::prepareGrouping(GroupedReduceOp op) {
  Value order = op.getOrder(), data = op.getData();
  if (!order || findIds(op) || !canHaveGradient(op.getType()) ||
      op->use_empty())
    return;
  Emitter e(op);
  // A softmax refuses such an order. Of an unused op, only the checks will run.
  if (op.getKind() == ReductionKind::Softmax)
    e.clone(*op);
  Value rows = GatherOp::create(e, data, order);
  op.getDataMutable().set(rows);
  op.getOrderMutable().clear();
  if (op.getKind() != ReductionKind::Softmax)
    return;
  RankedTensorType declared = op.getType();
  op.getResult().setType(getTensorType(rows));
  e.setInsertionPointAfter(op);
  auto back = UnsortedSegmentSumOp::create(e, op, order, e.dim(data, 0).value);
  op.getResult().replaceAllUsesExcept(emitCast(e, back, declared.getShape()),
                                      back);
}

static Value emitIdsFromOffsets(Emitter &e, Value offsets, Index numRows) {
  bool isUnsigned = getElementTypeOrSelf(offsets).isUnsignedInteger();
  offsets = emitSignless(e, offsets);
  Index numSegments = (e.dim(offsets, 0) - 1).max(0);
  Type i64 = e.getI64Type();
  return emitGenerate(e, emitEmpty(e, i64, numRows), [&](ArrayRef<Index> at) {
    auto endsLater = [&](Index segment) {
      auto end = tensor::ExtractOp::create(e, offsets, (segment + 1).value);
      end->setAttr(kInBoundsAttrName, e.getUnitAttr());
      return (isUnsigned ? e.unsignedIndex(end) : e.index(end)) > at[0];
    };
    return e.integer(i64,
                     emitBinarySearch(e, e.index(0), numSegments, endsLater));
  });
}

/// An id for each of `numRows` rows. A grouping may have been made from fewer
/// ids than that, or from more.
static Value emitIdsOfRows(Emitter &e, Value ids, Index numRows) {
  Indices reader(e, ids);
  Index count = e.dim(reader.vector, 0);
  Type i64 = e.getI64Type();
  return emitGenerate(e, emitEmpty(e, i64, numRows), [&](ArrayRef<Index> at) {
    Values id = e.choose(
        at[0] < count, [&] { return Values{reader.load(at[0])}; },
        [&] { return Values{e.index(-1)}; });
    return e.integer(i64, e.index(id.front()));
  });
}

static SegmentIds getSegmentIds(Backward &b, ReductionOpInterface op) {
  Emitter &e = b.e;
  auto grouped = dyn_cast<GroupedReduceOp>(*op);
  if (!grouped)
    return {e, b.getPrimal(op.getSegmentIds()),
            e.index(b.getPrimal(op.getNumSegments()))};
  Value offsets = b.getPrimal(grouped.getOffsets()), ids = findIds(grouped);
  Index numRows = b.getSize(grouped.getData(), 0);
  if (!ids)
    ids = emitIdsFromOffsets(e, offsets, numRows);
  else if (grouped.getOffsets().getDefiningOp<GroupOp>())
    ids = emitIdsOfRows(e, b.getPrimal(ids), numRows);
  else
    ids = emitFlatten(e, b.getPrimal(ids));
  return {e, ids, e.dim(offsets, 0) - 1, offsets,
          grouped.getOrder() ? b.getPrimal(grouped.getOrder()) : nullptr};
}

//===----------------------------------------------------------------------===//
// Rules
//===----------------------------------------------------------------------===//

static Value emitOfMean(const SegmentIds &ids, Value gradient, bool isRoot) {
  Emitter &e = ids.e;
  return ids.spread(emitMap(e, {gradient, ids.count()}, [&](Scalars x) {
    auto pair = dyn_cast<ComplexType>(x[0].getType());
    Scalar count = Scalar{&e, x[1].asIndex().max(1)}.as(
        pair ? pair.getElementType() : x[0].getType());
    return x[0] / (isRoot ? count.apply<math::SqrtOp>() : count);
  }));
}

/// Ties share it equally. So do the NaNs of a segment that has any.
static Value emitOfExtremum(const SegmentIds &ids, Value gradient, Value data,
                            Value result) {
  Emitter &e = ids.e;
  Value extremes = ids.spread(result);
  Value wins = emitMap(e, {data, extremes}, [](Scalars x) {
    return emitIndicator(emitIsExtreme(x[0], x[1]));
  });
  Value shares =
      emitMap(e, {gradient, ids.reduce(ReductionKind::Sum, wins)},
              [](Scalars x) { return emitShare(x[0], x[1].asIndex()); });
  return emitMap(e, {ids.spread(shares), data, extremes}, [](Scalars x) {
    return x[0].where(emitIsExtreme(x[1], x[2]), 0);
  });
}

/// For each element of `data`, 0 if it is the farthest from 1 in its segment,
/// by ratio; 1 if it is the next; and otherwise 2. Zeros are farthest of all.
static Value emitRanks(const SegmentIds &ids, Value data) {
  Emitter &e = ids.e;
  using Limits = std::numeric_limits<double>;
  Value distances = emitMap(e, data, [](Scalars x) {
    Scalar size = isa<ComplexType>(x[0].getType())
                      ? x[0].apply<complex::AbsOp>()
                      : x[0].apply<math::AbsFOp>();
    Scalar ratio = size.apply<arith::MaximumFOp>(size.constant(1) / size);
    ratio = ratio.apply<arith::MinimumFOp>(size.constant(Limits::max()));
    return size.constant(Limits::infinity()).where(size == 0, ratio);
  });
  Value positions = emitPositions(e, e.dims(ids.ids));
  Value first = ids.spread(ids.reduce(ReductionKind::ArgMax, distances));
  distances = emitMap(e, {distances, positions, first}, [](Scalars x) {
    return x[0].where(x[1].asIndex() != x[2].asIndex(), 0);
  });
  Value second = ids.spread(ids.reduce(ReductionKind::ArgMax, distances));
  return emitMap(e, {first, second, positions}, [&](Scalars x) {
    Index own = x[2].asIndex(), later = e.select(own == x[1].asIndex(), 1, 2);
    return e.integer(e.getI8Type(), e.select(own == x[0].asIndex(), 0, later));
  });
}

/// The product of the other elements of the segment, in `f64`. To divide the
/// whole product fails for a zero, an infinity, or a factor that overflows it.
/// So the two most extreme factors are kept apart, which is enough for second
/// derivatives too.
static Value emitOfProduct(const SegmentIds &ids, Value gradient, Value data) {
  Emitter &e = ids.e;
  Type wide = e.getF64Type();
  if (isa<ComplexType>(getElementTypeOrSelf(data)))
    wide = ComplexType::get(wide);
  data = emitWithElements(e, data, wide);
  Value ranks = emitRanks(ids, data);
  Values inputs = {data, ranks, ids.spread(gradient)};
  for (int64_t rank : {0, 1, 2}) {
    Value factors = emitMap(e, {data, ranks}, [&](Scalars x) {
      return x[0].where(x[1].asIndex() == rank, 1);
    });
    inputs.push_back(ids.spread(ids.reduce(ReductionKind::Prod, factors)));
  }
  return emitMap(e, inputs, [&](Scalars x) {
    Index rank = x[1].asIndex();
    Scalar first = x[3], second = x[4], rest = x[5];
    Scalar both = emitZeroWins(first, first * second);
    Scalar apart = second.where(rank == 0, first).where(rank < 2, both);
    Scalar others = rest.where(rank < 2, rest / x[0]);
    return emitChain(x[2].as(wide), emitZeroWins(apart, apart * others));
  });
}

/// The mean is in `f64`, since it may dwarf the deviations from it.
static Value emitOfVariance(const SegmentIds &ids, Value gradient, Value data,
                            double correction) {
  Emitter &e = ids.e;
  data = emitWithElements(e, data, e.getF64Type());
  Value slopes = emitMap(e, {gradient, ids.count()}, [&](Scalars x) {
    Scalar divisor = x[1].as(e.getF64Type()) - correction;
    return (x[0] * 2 / divisor).where(divisor > 0, 0);
  });
  Value means = ids.spread(ids.reduce(ReductionKind::Mean, data));
  return emitMap(e, {ids.spread(slopes), data, means},
                 [](Scalars x) { return emitChain(x[0], x[1] - x[2]); });
}

static Value emitChained(Emitter &e, Value gradient, Value derivative) {
  return emitMap(e, {gradient, derivative},
                 [](Scalars x) { return emitChain(x[0], x[1]); });
}

static Value emitOfSoftmax(const SegmentIds &ids, Value gradient,
                           Value result) {
  Emitter &e = ids.e;
  // A weight of 0 wins here, as that of a dropped row must.
  Value mean = ids.reduce(ReductionKind::Sum, emitChained(e, result, gradient));
  return emitMap(e, {result, gradient, ids.spread(mean)},
                 [](Scalars x) { return emitChain(x[0], x[1] - x[2]); });
}

void segops::differentiate(Backward &b, ReductionOpInterface op) {
  ReductionKind kind = op.getKind();
  b.addGradient(op.getData(), [&] {
    SegmentIds ids = getSegmentIds(b, op);
    Value gradient = b.getGradient(op->getResult(0));
    Type element = getElementTypeOrSelf(gradient);
    auto data = [&] { return b.getPrimal(op.getData()); };
    auto result = [&] { return b.getPrimal(op->getResult(0)); };
    auto softmax = [&] {
      return ids.reduce(ReductionKind::Softmax,
                        emitWithElements(b.e, data(), element));
    };
    switch (kind) {
    case ReductionKind::Sum:
      return ids.spread(gradient);
    case ReductionKind::Mean:
    case ReductionKind::SqrtN:
      return emitOfMean(ids, gradient, kind == ReductionKind::SqrtN);
    case ReductionKind::Prod:
      return emitOfProduct(ids, gradient, data());
    case ReductionKind::Min:
    case ReductionKind::Max: {
      Value extremes = result();
      return emitOfExtremum(ids, gradient, data(), extremes);
    }
    case ReductionKind::Var:
      return emitOfVariance(ids, gradient, data(), op.getCorrection());
    case ReductionKind::LogSumExp: {
      Value weights = softmax();
      return emitChained(b.e, ids.spread(gradient), weights);
    }
    case ReductionKind::Softmax: {
      bool isRounded = element != getElementTypeOrSelf(op->getResult(0));
      return emitOfSoftmax(ids, gradient, isRounded ? softmax() : result());
    }
    case ReductionKind::ArgMin:
    case ReductionKind::ArgMax:
      break;
    }
    llvm_unreachable("positions have no gradient");
  });
}

//===----------------------------------------------------------------------===//
// A matrix for each segment
//===----------------------------------------------------------------------===//

/// `segments` is the op's third operand.
template <typename OpTy>
static void differentiateMatmul(Backward &b, OpTy op, Value segments) {
  Emitter &e = b.e;
  Value gradient = b.getGradient(op);
  auto getWide = [&](Value tensor) {
    return emitWithElements(e, b.getPrimal(tensor),
                            getElementTypeOrSelf(gradient));
  };
  b.addGradient(op.getData(), [&] {
    Value transposed = emitTranspose(e, getWide(op.getMatrices()), {0, 2, 1});
    return OpTy::create(e, gradient, transposed, b.getPrimal(segments));
  });
  b.addGradient(op.getMatrices(), [&] {
    Value outer = emitOuterProducts(e, getWide(op.getData()), gradient);
    if constexpr (std::is_same_v<OpTy, GroupedMatmulOp>)
      return emitGroupedReduce(e, ReductionKind::Sum, outer,
                               b.getPrimal(segments), /*order=*/nullptr);
    return SegmentIds{e, b.getPrimal(segments), b.getSize(op.getMatrices(), 0)}
        .reduce(ReductionKind::Sum, outer);
  });
}

void segops::differentiate(Backward &b, SegmentMatmulOp op) {
  differentiateMatmul(b, op, op.getSegmentIds());
}

void segops::differentiate(Backward &b, GroupedMatmulOp op) {
  differentiateMatmul(b, op, op.getOffsets());
}
