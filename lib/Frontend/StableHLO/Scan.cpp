//===- Scan.cpp - StableHLO's cumulative reduce_window --------------------===//
//
// JAX writes `cumsum` and its kin as windows that are as long as one dimension,
// with padding on one side. Each such window has one element more than the
// last, so one pass computes them all.
//
//===----------------------------------------------------------------------===//

#include "Importer.h"

#include "Builder/Numbers.h"
#include "Builder/Tensors.h"
#include "Builder/Types.h"

#include "mlir/IR/TypeUtilities.h"

using namespace mlir;
using namespace mlir::segops;
using namespace mlir::segops::stablehlo;

namespace {
struct Direction {
  int64_t dim = 0;
  bool isReverse = false;
};
} // namespace

/// Nothing unless the windows are cumulative.
static std::optional<Direction>
findDirection(Node &node, ArrayRef<int64_t> shape, ArrayRef<int64_t> window) {
  for (StringRef key :
       {"base_dilations", "window_dilations", "window_strides"}) {
    Attribute given = node.getAttribute(key);
    if (given && given != node.e.getDenseI64ArrayAttr(Dims(shape.size(), 1)))
      return std::nullopt;
  }
  Dims padding(2 * shape.size());
  if (Attribute given = node.getAttribute("padding")) {
    auto pairs = dyn_cast<DenseIntElementsAttr>(given);
    if (!pairs || !pairs.getElementType().isSignlessInteger(64) ||
        pairs.size() != std::ssize(padding))
      return std::nullopt;
    llvm::copy(pairs.getValues<int64_t>(), padding.begin());
  }
  std::optional<Direction> found;
  for (auto [dim, length] : llvm::enumerate(window)) {
    int64_t low = padding[2 * dim], high = padding[2 * dim + 1];
    if (length == 1 && low == 0 && high == 0)
      continue;
    if (found || length < 1 || length != shape[dim] ||
        std::min(low, high) != 0 || std::max(low, high) != length - 1)
      return std::nullopt;
    found = {static_cast<int64_t>(dim), /*isReverse=*/low == 0};
  }
  // Windows of one element are cumulative along any dimension of that size.
  const auto *unit = llvm::find(shape, 1);
  if (!found && unit != shape.end())
    found = {unit - shape.begin()};
  return found;
}

///   for each outer index:
///     totals = `initial`, for each inner index
///     for each step: for each inner index: result = total = combine(total, x)
static Value emitScan(Emitter &e, Value input, Value initial, bool isReverse,
                      function_ref<Value(Value, Value)> combine) {
  SmallVector<Index> sizes = e.dims(input);
  Type element = getElementTypeOrSelf(input);
  auto scanRow = [&](Index outer, Index step, ValueRange before) {
    Index at = isReverse ? sizes[1] - 1 - step : step;
    return e.fold(
        0, sizes[2], Values(before), [&](Index inner, ValueRange own) {
          Values place = {outer, at, inner};
          Value earlier = e.load(own[1], {inner});
          Value x = emitConverted(e, e.load(input, place), initial.getType());
          Value total = isReverse ? combine(x, earlier) : combine(earlier, x);
          return Values{
              tensor::InsertOp::create(e, emitConverted(e, total, element),
                                       own[0], place),
              tensor::InsertOp::create(e, total, own[1], inner.value)};
        });
  };
  Values blanks = {emitEmpty(e, element, sizes),
                   emitEmpty(e, initial.getType(), sizes[2])};
  return e.fold(0, sizes[0], blanks, [&](Index outer, ValueRange own) {
    Value totals =
        e.fold(0, sizes[2], own[1], [&](Index inner, ValueRange old) {
          return Values{
              tensor::InsertOp::create(e, initial, old[0], inner.value)};
        })[0];
    return e.fold(0, sizes[1], {own[0], totals},
                  [&](Index step, ValueRange before) {
                    return scanRow(outer, step, before);
                  });
  })[0];
}

Results stablehlo::importReduceWindow(Node &node) {
  Emitter &e = node.e;
  Value input = node.operands[0];
  FailureOr<SmallVector<Type>> types = getCombinedTypes(node);
  if (failed(types))
    return failure();
  FailureOr<Dims> window = getDims(node, "window_dimensions", getRank(input));
  if (failed(window))
    return failure();
  std::optional<Direction> direction =
      findDirection(node, getTensorType(input).getShape(), *window);
  if (!direction || getRank(node.operands[1]) != 0)
    return node.refuse()
           << "segops has it only as a cumulative reduction along "
              "one dimension of static size";

  Type element = types->front();
  auto read = [&](Value tensor) {
    return emitSignless(e, emitConvertedTensor(e, tensor, element));
  };
  Value initial = e.load(read(node.operands[1]), {});
  // A window has the initial value as often as it has padding.
  Results twice = inlineCombiner(node, {initial, initial});
  if (failed(twice) ||
      failed(node.check(
          {&e, emitComparison(e, "EQ", element, {twice->front(), initial})},
          "its initial value must not change when it is combined with itself")))
    return failure();
  // One float at a time, a long sum would drift.
  bool isSum = isa<FloatType>(element) && getCombinerName(node.op) == "add";
  auto combine = [&](Value lhs, Value rhs) -> Value {
    if (isSum)
      return arith::AddFOp::create(e, lhs, rhs);
    return inlineCombiner(node, {lhs, rhs}).value_or(Values{lhs}).front();
  };
  SmallVector<Index> sizes = e.dims(input);
  Value cube =
      emitReshape(e, read(input),
                  {e.product(ArrayRef(sizes).take_front(direction->dim)),
                   sizes[direction->dim],
                   e.product(ArrayRef(sizes).drop_front(direction->dim + 1))});
  Value totals = emitScan(
      e, cube, isSum ? emitConverted(e, initial, e.getF64Type()) : initial,
      direction->isReverse, combine);
  return Values{emitBitcast(e, emitReshape(e, totals, sizes), element)};
}
