//===- Constants.cpp - Evaluating ops on constants ------------------------===//

#include "Constants.h"

#include "mlir/IR/Matchers.h"

#include <cmath>

using namespace mlir;
using namespace mlir::segops;

/// A larger constant costs more in the compiler than its op does at run time.
static constexpr int64_t kMostElements = 4096;

/// For each row of the result, the rows of the input that reach it, in order.
using Sources = SmallVector<SmallVector<int64_t>>;

static bool isSmall(ShapedType type) {
  int64_t count = 1;
  for (int64_t size : type.getShape()) {
    if (size < 0 || size > kMostElements)
      return false;
    count = std::min(count * size, kMostElements + 1);
  }
  return count <= kMostElements;
}

static DenseElementsAttr getConstant(Value tensor) {
  DenseIntOrFPElementsAttr constant;
  if (!matchPattern(tensor, m_Constant(&constant)) ||
      !isSmall(constant.getType()))
    return nullptr;
  return constant;
}

/// Unsigned numbers that are too large stay too large.
static SmallVector<int64_t> getIndices(DenseElementsAttr constant) {
  bool isUnsigned = constant.getElementType().isUnsignedInteger();
  return llvm::map_to_vector(
      constant.getValues<APInt>(), [&](const APInt &number) -> int64_t {
        return isUnsigned ? number.getLimitedValue(INT64_MAX)
                          : number.getSExtValue();
      });
}

/// The row that each index names, or -1 if it is dropped. Fails if the op
/// would.
static FailureOr<SmallVector<int64_t>>
getRows(DenseElementsAttr indices, int64_t numRows, IndexMode mode) {
  SmallVector<int64_t> rows = getIndices(indices);
  for (int64_t &row : rows) {
    if (mode == IndexMode::Wrap && row < 0)
      row += numRows;
    if (mode == IndexMode::Clamp)
      row = std::min(std::max<int64_t>(row, 0), numRows - 1);
    if (row >= 0 && row < numRows)
      continue;
    if (mode != IndexMode::Drop)
      return failure();
    row = -1;
  }
  return rows;
}

static Sources getSources(ArrayRef<int64_t> rows, int64_t numRows) {
  Sources sources(numRows);
  for (auto [position, row] : llvm::enumerate(rows))
    if (row >= 0)
      sources[row].push_back(static_cast<int64_t>(position));
  return sources;
}

namespace {
/// Arithmetic on integers, as the ops do it.
struct Integers {
  using Number = APInt;
  Type type;

  Number widen(Number x) const { return x; }
  Number narrow(Number x) const { return x; }
  Number get(int64_t x) const { return APInt(type.getIntOrFloatBitWidth(), x); }
  Number get(Attribute x) const { return cast<IntegerAttr>(x).getValue(); }
  Number getExtreme(bool isHighest) const {
    return llvm::APSInt(
        (isHighest ? llvm::APSInt::getMaxValue : llvm::APSInt::getMinValue)(
            type.getIntOrFloatBitWidth(), type.isUnsignedInteger()));
  }
  bool isLess(const Number &x, const Number &y) const {
    return type.isUnsignedInteger() ? x.ult(y) : x.slt(y);
  }
  bool isNaN(const Number &) const { return false; }
};

/// Likewise on floats. Halves are computed in `f32`.
struct Floats {
  using Number = APFloat;
  FloatType type;

  static Number convert(Number x, const llvm::fltSemantics &semantics) {
    bool isRounded = false;
    x.convert(semantics, APFloat::rmNearestTiesToEven, &isRounded);
    return x;
  }
  Number widen(Number x) const {
    return convert(std::move(x), type.isF64() ? APFloat::IEEEdouble()
                                              : APFloat::IEEEsingle());
  }
  Number narrow(Number x) const {
    return convert(std::move(x), FloatType(type).getFloatSemantics());
  }
  Number get(double x) const { return widen(APFloat(x)); }
  Number get(Attribute x) const { return widen(cast<FloatAttr>(x).getValue()); }
  Number getExtreme(bool isHighest) const {
    return widen(
        APFloat::getLargest(FloatType(type).getFloatSemantics(), !isHighest));
  }
  bool isLess(const Number &x, const Number &y) const { return x < y; }
  bool isNaN(const Number &x) const { return x.isNaN(); }
};
} // namespace

/// The constant whose every element is `reduce(position, elements)`, where
/// those are the elements of `input` that reach it. An input of rank 0 is a
/// splat.
template <typename Math, typename ReduceFn>
static DenseElementsAttr
evaluateRows(const Math &math, ShapedType type, const Sources &sources,
             DenseElementsAttr input, ReduceFn reduce) {
  using Number = typename Math::Number;
  auto values = input.getValues<Number>();
  SmallVector<Number> results;
  for (int64_t position : llvm::seq(type.getNumElements())) {
    int64_t width = type.getNumElements() / std::ssize(sources);
    auto elements =
        llvm::map_to_vector(sources[position / width], [&](int64_t row) {
          int64_t at = input.isSplat() ? 0 : row * width + position % width;
          return math.widen(values[at]);
        });
    results.push_back(math.narrow(reduce(position, elements)));
  }
  return DenseElementsAttr::get(type, results);
}

template <typename Math>
static DenseElementsAttr evaluateScatter(const Math &math, Operation *op,
                                         DenseElementsAttr ref,
                                         const Sources &sources) {
  using Number = typename Math::Number;
  auto reduce = [&](int64_t position, ArrayRef<Number> updates) {
    Number x = math.widen(ref.getValues<Number>()[position]);
    for (const Number &update : updates) {
      if (isa<ScatterAddOp>(op))
        x = x + update;
      else if (isa<ScatterUpdateOp>(op) ||
               (isa<ScatterMinOp>(op) ? math.isLess(update, x)
                                      : math.isLess(x, update)))
        x = update;
    }
    return x;
  };
  return evaluateRows(math, ref.getType(), sources,
                      getConstant(op->getOperand(2)), reduce);
}

template <typename Math>
static DenseElementsAttr evaluateSegments(const Math &math, Operation *op,
                                          DenseElementsAttr data,
                                          const Sources &sources) {
  using Number = typename Math::Number;
  using enum ReductionKind;
  ReductionKind kind = *getReductionKind(op);
  auto reduce = [&](int64_t, ArrayRef<Number> elements) -> Number {
    Attribute fill = op->getAttr(kFillValueAttrName);
    if (elements.empty() && fill)
      return math.get(fill);
    if (kind == Min || kind == Max) {
      Number best =
          elements.empty() ? math.getExtreme(kind == Min) : elements.front();
      for (const Number &x : elements)
        if (math.isNaN(x) ||
            (kind == Min ? math.isLess(x, best) : math.isLess(best, x)))
          best = x;
      return best;
    }
    Number total = math.get(kind == Prod ? 1 : 0);
    for (const Number &x : elements)
      total = kind == Prod ? total * x : total + x;
    if constexpr (std::is_same_v<Number, APFloat>) {
      auto count = static_cast<double>(std::max<size_t>(elements.size(), 1));
      if (kind == Mean || kind == SqrtN)
        return total / math.get(kind == Mean ? count : std::sqrt(count));
    }
    return total;
  };
  return evaluateRows(math, getTensorType(op->getResult(0)), sources, data,
                      reduce);
}

static DenseElementsAttr evaluateGather(GatherOp op, DenseElementsAttr params,
                                        DenseElementsAttr indices) {
  auto rows =
      getRows(indices, params.getType().getDimSize(0), *getIndexMode(op));
  if (failed(rows))
    return nullptr;
  Attribute fill = op->getAttr(kFillValueAttrName);
  if (!fill)
    fill = Builder(op).getZeroAttr(params.getElementType());
  SmallVector<Attribute> results;
  for (int64_t row : *rows) {
    int64_t width = op.getType().getNumElements() / std::ssize(*rows);
    for (int64_t column : llvm::seq(width))
      results.push_back(
          row < 0 ? fill : params.getValues<Attribute>()[row * width + column]);
  }
  return DenseElementsAttr::get(op.getType(), results);
}

/// Nothing if the op cannot be evaluated, or would fail.
static std::optional<Sources> findSources(Operation *op,
                                          DenseElementsAttr indices) {
  RankedTensorType type = getTensorType(op->getResult(0));
  if (op->hasTrait<Scatter>()) {
    auto rows = getRows(indices, type.getDimSize(0), *getIndexMode(op));
    if (failed(rows) || !getConstant(op->getOperand(2)))
      return std::nullopt;
    return getSources(*rows, type.getDimSize(0));
  }
  using enum ReductionKind;
  if (!llvm::is_contained({Sum, Mean, SqrtN, Prod, Min, Max},
                          getReductionKind(op)))
    return std::nullopt;
  SmallVector<int64_t> ids = getIndices(indices);
  int64_t numSegments = type.getDimSize(0);
  if (!isConstantIntValue(op->getOperand(2), numSegments) ||
      llvm::any_of(ids, [&](int64_t id) { return id >= numSegments; }))
    return std::nullopt;
  return getSources(ids, numSegments);
}

DenseElementsAttr segops::evaluateOnConstants(Operation *op) {
  if (!isa<GatherOp>(op) && !op->hasTrait<Scatter>() &&
      !op->hasTrait<SegmentReduction>())
    return nullptr;
  RankedTensorType type = getTensorType(op->getResult(0));
  DenseElementsAttr first = getConstant(op->getOperand(0));
  DenseElementsAttr indices = getConstant(op->getOperand(1));
  Type element = type.getElementType();
  if (!first || !indices || !isSmall(type) || !element.isIntOrFloat() ||
      first.getElementType() != element)
    return nullptr;
  if (auto gather = dyn_cast<GatherOp>(op))
    return evaluateGather(gather, first, indices);

  std::optional<Sources> sources = findSources(op, indices);
  if (!sources)
    return nullptr;
  auto evaluate = [&](const auto &math) {
    return op->hasTrait<Scatter>()
               ? evaluateScatter(math, op, first, *sources)
               : evaluateSegments(math, op, first, *sources);
  };
  if (auto real = dyn_cast<FloatType>(element))
    return evaluate(Floats{real});
  return evaluate(Integers{element});
}
