//===- Aggregates.cpp - The state of each kind of reduction ---------------===//

#include "Aggregates.h"

#include "Builder/Numbers.h"
#include "Builder/Scalar.h"
#include "Builder/Types.h"

#include "mlir/Dialect/Complex/IR/Complex.h"
#include "mlir/Dialect/Math/IR/Math.h"
#include "mlir/Dialect/Utils/StaticValueUtils.h"
#include "mlir/IR/Matchers.h"
#include "mlir/IR/TypeUtilities.h"

using namespace mlir;
using namespace mlir::segops;

using FloatPredicate = arith::CmpFPredicate;
using IntegerPredicate = arith::CmpIPredicate;

namespace {
/// What the kinds of reduction share. Its methods each define one.
class Aggregates {
public:
  Aggregates(Emitter &e, ReductionOpInterface op)
      : e(e), op(op),
        isUnsigned(getElementTypeOrSelf(op.getData()).isUnsignedInteger()),
        element(getSignless(getElementTypeOrSelf(op.getData()))),
        arithmetic(getArithmeticType(element)),
        result(getSignless(getElementTypeOrSelf(op->getResult(0)))) {}

  Aggregate getTotal(Combiner::Kind kind) const;
  Aggregate getScaledSum(bool byRoot) const;
  Aggregate getIntegerMean() const;
  Aggregate getExtremum(bool isMax) const;
  Aggregate getPosition(bool isMax) const;
  Aggregate getVariance() const;
  Aggregate getLogSumExp() const;
  Aggregate getSoftmax() const;
  Aggregate getAttention() const;

private:
  Combiner getOrdering(bool isMax, Type type) const;
  Aggregate getSumOfExponentials(size_t numSums = 1) const;

  Emitter &e;
  mutable ReductionOpInterface op;
  bool isUnsigned;
  /// Signless. The arithmetic type is that of the elements, or `f32` for
  /// halves.
  Type element, arithmetic, result;
};
} // namespace

/// The last accumulator of `state`, a count, as a float that is at least 1.
static Value emitDivisor(Emitter &e, ValueRange state, Type real) {
  return emitConverted(e, e.index(state.back()).max(1), real);
}

/// Makes an empty segment hold `fill`, unless that is the initial state.
static void fillEmptySegments(Emitter &e, Aggregate &aggregate, Value fill) {
  Attribute number;
  if (!aggregate.finish && matchPattern(fill, m_Constant(&number)) &&
      getAsOpFoldResult(aggregate.perColumn.front()) == OpFoldResult(number))
    return;
  // The only accumulator that a segment has per row is its count.
  if (aggregate.perRow.empty())
    aggregate.addCount(e);
  aggregate.finish = [&e, fill, finish = aggregate.finish](
                         ValueRange state, Index column, Value old) {
    Value found = finish ? finish(state, column, old).front() : state.front();
    return Values{emitSelect(e.index(state.back()) == 0, fill, found)};
  };
}

//===----------------------------------------------------------------------===//
// Sums and products
//===----------------------------------------------------------------------===//

Aggregate Aggregates::getTotal(Combiner::Kind kind) const {
  Aggregate total = Aggregate::get(e, {kind, arithmetic});
  if (arithmetic == element)
    return total;
  total.lift = [*this](Value x, Index) {
    return Values{emitConverted(e, x, arithmetic)};
  };
  total.finish = [*this](ValueRange state, Index, Value) {
    return Values{emitConverted(e, state[0], result)};
  };
  return total;
}

Aggregate Aggregates::getScaledSum(bool byRoot) const {
  Aggregate sum = getTotal(Combiner::Add);
  sum.addCount(e);
  sum.finish = [*this, byRoot](ValueRange state, Index, Value) -> Values {
    auto complexType = dyn_cast<ComplexType>(arithmetic);
    Value divisor = emitDivisor(
        e, state, complexType ? complexType.getElementType() : arithmetic);
    if (byRoot)
      divisor = math::SqrtOp::create(e, divisor);
    auto divide = [&](Value real) -> Value {
      return arith::DivFOp::create(e, real, divisor);
    };
    if (!complexType)
      return {emitConverted(e, divide(state[0]), result)};
    Value re = divide(complex::ReOp::create(e, state[0]));
    Value im = divide(complex::ImOp::create(e, state[0]));
    return {complex::CreateOp::create(e, complexType, re, im)};
  };
  return sum;
}

/// A sum in 64 bits is exact for 2^32 integers of 32 bits. So the two halves of
/// a wider integer are summed apart.
Aggregate Aggregates::getIntegerMean() const {
  Type i64 = e.getI64Type(), f64 = e.getF64Type();
  bool hasHalves = element == i64;
  auto getLow = [*this, i64](Value x) -> Value {
    return arith::AndIOp::create(e, x, e.constant(i64, UINT32_MAX));
  };
  auto getHigh = [*this, i64](Value x, bool isSigned) -> Value {
    if (isSigned)
      return arith::ShRSIOp::create(e, x, e.constant(i64, 32));
    return arith::ShRUIOp::create(e, x, e.constant(i64, 32));
  };

  Aggregate mean = {.perColumn = Values(hasHalves ? 2 : 1, e.constant(i64, 0)),
                    .isExact = true};
  mean.lift = [=, *this](Value x, Index) -> Values {
    if (hasHalves)
      return {getHigh(x, !isUnsigned), getLow(x)};
    return {emitConverted(e, x, i64, isUnsigned)};
  };
  mean.combine = [*this, size = mean.perColumn.size()](ValueRange earlier,
                                                       ValueRange later) {
    return llvm::map_to_vector(llvm::seq(size), [&](size_t n) -> Value {
      return arith::AddIOp::create(e, earlier[n], later[n]);
    });
  };
  mean.addCount(e);
  mean.finish = [=, *this](ValueRange state, Index, Value) {
    Value sum = state[0];
    if (hasHalves)
      sum = arith::AddIOp::create(e, sum, getHigh(state[1], false));
    sum = emitConverted(e, sum, f64, isUnsigned);
    if (hasHalves) {
      sum = arith::MulFOp::create(e, sum, emitFloat(e, f64, 0x1p32));
      sum = arith::AddFOp::create(e, sum,
                                  emitConverted(e, getLow(state[1]), f64));
    }
    Value quotient = arith::DivFOp::create(e, sum, emitDivisor(e, state, f64));
    return Values{emitConverted(e, quotient, result)};
  };
  return mean;
}

//===----------------------------------------------------------------------===//
// Minima and maxima
//===----------------------------------------------------------------------===//

Combiner Aggregates::getOrdering(bool isMax, Type type) const {
  if (isa<FloatType>(type))
    return {isMax ? Combiner::Maximum : Combiner::Minimum, type};
  if (isUnsigned)
    return {isMax ? Combiner::UnsignedMax : Combiner::UnsignedMin, type};
  return {isMax ? Combiner::Max : Combiner::Min, type};
}

Aggregate Aggregates::getExtremum(bool isMax) const {
  Aggregate extremum = Aggregate::get(e, getOrdering(isMax, element));
  // The identity of floats is infinite, where TensorFlow has a finite value.
  auto real = dyn_cast<FloatType>(element);
  if (real && !op.getFillValueAttr()) {
    APFloat limit =
        APFloat::getLargest(real.getFloatSemantics(), /*Negative=*/isMax);
    fillEmptySegments(e, extremum,
                      arith::ConstantFloatOp::create(e, real, limit));
  }
  return extremum;
}

/// The state is the best value and its position. That starts as -1, which loses
/// every tie because positions compare as unsigned.
Aggregate Aggregates::getPosition(bool isMax) const {
  Combiner ordering = getOrdering(isMax, arithmetic);
  Aggregate position = {
      .perColumn = {ordering.emitIdentity(e), e.constant(result, -1)},
      .isExact = true};
  position.lift = [*this](Value x, Index row) {
    return Values{emitConverted(e, x, arithmetic), e.integer(result, row)};
  };
  position.combine = [*this, ordering](ValueRange earlier, ValueRange later) {
    auto beats = [&](Value challenger, Value holder) {
      Bool improves = ordering.emitImproves(e, holder, challenger);
      return isa<FloatType>(arithmetic) ? improves & !emitIsNaN(e, holder)
                                        : improves;
    };
    Bool isLower = emitCompare(e, IntegerPredicate::ult, later[1], earlier[1]);
    Bool winsTie = isLower & !beats(earlier[0], later[0]);
    Bool wins = winsTie | beats(later[0], earlier[0]);
    Value best = emitSelect(wins, later[0], earlier[0]);
    return Values{best, emitSelect(wins, later[1], earlier[1])};
  };
  position.finish = [](ValueRange state, Index, Value) {
    return Values{state[1]};
  };
  return position;
}

//===----------------------------------------------------------------------===//
// Variance
//===----------------------------------------------------------------------===//

/// The state is the mean and the summed squared deviations from it, in `f64`,
/// and the count. Two states merge by the formula of Chan, Golub and LeVeque.
Aggregate Aggregates::getVariance() const {
  Type f64 = e.getF64Type();
  Value zero = e.constant(f64, 0);
  Aggregate variance = {.perColumn = {zero, zero}};
  // An infinity deviates from itself by NaN, wherever it comes in its segment.
  variance.lift = [=, *this](Value x, Index) {
    Value mean = emitConverted(e, x, f64);
    return Values{mean, arith::SubFOp::create(e, mean, mean)};
  };
  variance.combine = [=, *this](ValueRange earlier, ValueRange later) {
    Value total = arith::AddIOp::create(e, earlier[2], later[2]);
    Value laterCount = emitConverted(e, later[2], f64);
    Value share =
        arith::DivFOp::create(e, laterCount, emitDivisor(e, total, f64));
    Value weight =
        arith::MulFOp::create(e, share, emitConverted(e, earlier[2], f64));
    Value distance = arith::SubFOp::create(e, later[0], earlier[0]);
    Value mean = arith::AddFOp::create(
        e, earlier[0], arith::MulFOp::create(e, distance, share));
    // In this order, a weight of 0 gives 0 even if the square would overflow.
    Value between = arith::MulFOp::create(
        e, distance, arith::MulFOp::create(e, distance, weight));
    Value within = arith::AddFOp::create(e, earlier[1], later[1]);
    return Values{mean, arith::AddFOp::create(e, within, between)};
  };
  variance.addCount(e);
  variance.finish = [=, *this](ValueRange state, Index, Value) {
    Value count = emitConverted(e, state[2], f64);
    Value divisor =
        arith::SubFOp::create(e, count, emitFloat(e, f64, op.getCorrection()));
    Value quotient = arith::DivFOp::create(e, state[1], divisor);
    Bool isPositive = emitCompare(e, FloatPredicate::OGT, divisor, zero);
    Value rounded =
        emitConverted(e, emitSelect(isPositive, quotient, zero), arithmetic);
    return Values{emitConverted(e, rounded, result)};
  };
  return variance;
}

//===----------------------------------------------------------------------===//
// Exponentials
//===----------------------------------------------------------------------===//

Value segops::emitExp(Emitter &e, Value real) {
  return math::ExpOp::create(e, real, arith::FastMathFlags::afn);
}

/// The state is a shift, and the sum of `exp(x - shift)` in `f64`. The shift
/// follows the running maximum only once that is more than 1 ahead. Otherwise a
/// slowly rising series would rescale the sum, and round it, at every element.
/// Any further sums are rescaled along with it.
Aggregate Aggregates::getSumOfExponentials(size_t numSums) const {
  Type f64 = e.getF64Type();
  Aggregate sum = {.perColumn = {emitFloat(e, arithmetic, -INFINITY)}};
  sum.perColumn.append(numSums, e.constant(f64, 0));
  sum.lift = [=, *this](Value x, Index) {
    return Values{emitConverted(e, x, arithmetic), e.constant(f64, 1)};
  };
  sum.combine = [=, *this](ValueRange earlier, ValueRange later) {
    // The difference of equal infinities would be NaN.
    Bool isLevel = emitCompare(e, FloatPredicate::OEQ, later[0], earlier[0]);
    Value lead = arith::SubFOp::create(e, later[0], earlier[0]);
    lead = emitSelect(isLevel, e.constant(arithmetic, 0), lead);
    Bool moves =
        emitCompare(e, FloatPredicate::OGT, lead, e.constant(arithmetic, 1));
    Value factor =
        emitExp(e, emitSelect(moves, arith::NegFOp::create(e, lead), lead));
    // Neither scale depends on a sum, so a back end can compute them ahead.
    Value wide = emitConverted(e, factor, f64), one = e.constant(f64, 1);
    Scalar oldScale = {&e, emitSelect(moves, wide, one)};
    Scalar addedScale = {&e, emitSelect(moves, one, wide)};
    Values both = {emitSelect(moves, later[0], earlier[0])};
    for (auto [old, added] :
         llvm::zip_equal(earlier.slice(1, numSums), later.slice(1, numSums))) {
      Scalar kept = Scalar{&e, old} * oldScale;
      both.push_back(kept + Scalar{&e, added} * addedScale);
    }
    return both;
  };
  return sum;
}

Aggregate Aggregates::getLogSumExp() const {
  Aggregate sum = getSumOfExponentials();
  sum.finish = [*this](ValueRange state, Index, Value) {
    Value log = math::LogOp::create(e, emitConverted(e, state[1], arithmetic));
    return Values{
        emitConverted(e, arith::AddFOp::create(e, state[0], log), result)};
  };
  return sum;
}

Aggregate Aggregates::getSoftmax() const {
  Aggregate sum = getSumOfExponentials();
  sum.finish = [*this](ValueRange state, Index, Value) {
    Value shift = state[0];
    auto shiftIs = [&](double limit) {
      return emitCompare(e, FloatPredicate::OEQ, shift,
                         emitFloat(e, arithmetic, limit));
    };
    Value total = emitConverted(e, state[1], arithmetic);
    Value scale = arith::DivFOp::create(e, e.constant(arithmetic, 1), total);
    scale = emitSelect(shiftIs(INFINITY), emitFloat(e, arithmetic, NAN), scale);
    // Where every element is -inf, a shift of 0 makes each exponential 0.
    Bool isVoid = shiftIs(-INFINITY);
    return Values{emitSelect(isVoid, e.constant(arithmetic, 0), shift), scale};
  };
  return sum;
}

/// The state gains the sum of `exp(logit - shift) * x`.
Aggregate Aggregates::getAttention() const {
  Type f64 = e.getF64Type();
  Aggregate sum = getSumOfExponentials(/*numSums=*/2);
  sum.liftWithLogit = [=, *this](Value x, Value logit) {
    return Values{logit, e.constant(f64, 1), emitConverted(e, x, f64)};
  };
  sum.finish = [=, *this, softmax = getSoftmax().finish](
                   ValueRange state, Index column, Value old) {
    Scalar scale = {&e, softmax(state, column, old)[1]};
    // An empty segment has this shift too.
    Bool hasWeights = !(Scalar{&e, state[0]} == -INFINITY);
    scale = scale.where(hasWeights, 0).as(f64);
    return Values{(Scalar{&e, state[2]} * scale).as(result)};
  };
  return sum;
}

Aggregate segops::getAttentionAggregate(Emitter &e, ReductionOpInterface sum) {
  return Aggregates(e, sum).getAttention();
}

//===----------------------------------------------------------------------===//
// Every kind
//===----------------------------------------------------------------------===//

static Aggregate getUnfilled(Emitter &e, ReductionOpInterface op) {
  Aggregates aggregates(e, op);
  ReductionKind kind = op.getKind();
  switch (kind) {
  case ReductionKind::Sum:
    return aggregates.getTotal(Combiner::Add);
  case ReductionKind::Prod:
    return aggregates.getTotal(Combiner::Mul);
  case ReductionKind::Mean:
    if (getElementTypeOrSelf(op.getData()).isInteger())
      return aggregates.getIntegerMean();
    return aggregates.getScaledSum(/*byRoot=*/false);
  case ReductionKind::SqrtN:
    return aggregates.getScaledSum(/*byRoot=*/true);
  case ReductionKind::Min:
  case ReductionKind::Max:
    return aggregates.getExtremum(kind == ReductionKind::Max);
  case ReductionKind::ArgMin:
  case ReductionKind::ArgMax:
    return aggregates.getPosition(kind == ReductionKind::ArgMax);
  case ReductionKind::Var:
    return aggregates.getVariance();
  case ReductionKind::LogSumExp:
    return aggregates.getLogSumExp();
  case ReductionKind::Softmax:
    return aggregates.getSoftmax();
  }
  llvm_unreachable("unknown kind of reduction");
}

Aggregate segops::getAggregate(Emitter &e, ReductionOpInterface op) {
  Aggregate aggregate = getUnfilled(e, op);
  if (Attribute fill = op.getFillValueAttr())
    fillEmptySegments(e, aggregate, emitNumber(e, fill));
  return aggregate;
}
