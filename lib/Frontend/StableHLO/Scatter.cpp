//===- Scatter.cpp - StableHLO's scatter ----------------------------------===//

#include "Scatter.h"

#include "Builder/Numbers.h"
#include "Builder/Tensors.h"
#include "Builder/Types.h"

#include "mlir/IR/Matchers.h"
#include "mlir/IR/TypeUtilities.h"

using namespace mlir;
using namespace mlir::segops;
using namespace mlir::segops::stablehlo;

namespace {
enum class Start : uint8_t { Zeros, Ones, Other };
} // namespace

/// What `tensor` holds, if it is a constant or a broadcast of one.
static Start findStart(Value tensor) {
  Operation *op = tensor.getDefiningOp();
  StringRef name = op ? op->getName().getStringRef() : "";
  if (name.starts_with("stablehlo.") && name.ends_with("broadcast_in_dim") &&
      op->getNumOperands() > 0) {
    op = op->getOperand(0).getDefiningOp();
    name = op ? op->getName().getStringRef() : "";
  }
  Attribute given = name == "stablehlo.constant" || name == "arith.constant"
                        ? findAttribute(op, "value")
                        : nullptr;
  if (auto fill = dyn_cast_if_present<linalg::FillOp>(op);
      fill && matchPattern(fill.value(), m_PosZeroFloat()))
    return Start::Zeros;
  auto value = dyn_cast_if_present<DenseIntOrFPElementsAttr>(given);
  if (!value || !value.isSplat())
    return Start::Other;
  if (llvm::all_of(value.getRawData(), [](char byte) { return byte == 0; }))
    return Start::Zeros;
  bool isOne = isa<FloatType>(value.getElementType()) &&
               value.getSplatValue<APFloat>().isExactlyValue(1);
  return isOne ? Start::Ones : Start::Other;
}

namespace {
/// A scatter of rows, whose key -1 drops one.
struct RowScatter {
  /// By a tuned op; or null, if there is none for `combiner`.
  Value emitTuned(StringRef combiner, Start start) const;
  Results emitInOrder(function_ref<Results(ValueRange)> combine) const;

  template <typename OpTy>
  Value emitScatter() const;
  template <typename OpTy>
  Value emitReduction(std::optional<double> fill = std::nullopt) const;

  Node &node;
  Values tables, updates;
  Value keys;
  Index numRows;
};
} // namespace

template <typename OpTy>
Value RowScatter::emitScatter() const {
  auto op = OpTy::create(node.e, tables[0], keys, updates[0]);
  op.setMode(IndexMode::Drop);
  return op->getResult(0);
}

template <typename OpTy>
Value RowScatter::emitReduction(std::optional<double> fill) const {
  auto op = OpTy::create(node.e, updates[0], keys, numRows.value);
  if (fill)
    op.setFillValueAttr(
        node.e.getFloatAttr(getElementTypeOrSelf(tables[0]), *fill));
  return op->getResult(0);
}

Value RowScatter::emitTuned(StringRef combiner, Start start) const {
  Emitter &e = node.e;
  Type element = getElementTypeOrSelf(tables[0]);
  auto combineWithTable = [&](Value reduced) {
    AffineMap same = e.getMultiDimIdentityMap(getRank(reduced));
    return emitElementwise(e, {{tables[0], same}, {reduced, same}}, element,
                           e.dims(tables[0]),
                           [&](ValueRange x, ArrayRef<Index>) {
                             return emitArithmetic(e, combiner, element, x);
                           });
  };
  if (combiner == "update")
    return emitScatter<ScatterUpdateOp>();
  // StableHLO rounds a sum of halves after each term, and segops only once.
  bool rounds = getArithmeticType(element) != element &&
                (combiner == "add" || combiner == "multiply");
  if (element.isInteger(1) || rounds)
    return nullptr;
  if (combiner == "add" && start == Start::Zeros)
    return emitReduction<UnsortedSegmentSumOp>();
  if (combiner == "add")
    return isa<ComplexType>(element)
               ? combineWithTable(emitReduction<UnsortedSegmentSumOp>())
               : emitScatter<ScatterAddOp>();
  // A product of floats alone may overflow where one from the table would not.
  if (combiner == "multiply" && (element.isInteger() || start == Start::Ones))
    return combineWithTable(emitReduction<UnsortedSegmentProdOp>());
  bool isMax = combiner == "maximum";
  if ((!isMax && combiner != "minimum") || isa<ComplexType>(element))
    return nullptr;
  if (element.isInteger())
    return isMax ? emitScatter<ScatterMaxOp>() : emitScatter<ScatterMinOp>();
  // Those two would skip a NaN.
  return combineWithTable(isMax
                              ? emitReduction<UnsortedSegmentMaxOp>(-INFINITY)
                              : emitReduction<UnsortedSegmentMinOp>(INFINITY));
}

///   for each key that is not -1: for each column: combine into that row
Results
RowScatter::emitInOrder(function_ref<Results(ValueRange)> combine) const {
  Emitter &e = node.e;
  auto toMatrices = [&](ArrayRef<Value> tensors, int64_t rowRank) -> Values {
    return llvm::map_to_vector(tensors, [&](Value each) {
      return emitToMatrix(e, emitSignless(e, each), rowRank);
    });
  };
  Values initial = toMatrices(tables, 1),
         items = toMatrices(updates, getRank(keys));
  Value flatKeys = emitFlatten(e, keys);
  bool isRefused = false;
  auto combineRow = [&](Index item, Index key, ValueRange before) {
    return e.fold(0, e.dim(initial[0], 1), Values(before),
                  [&](Index column, ValueRange matrices) {
                    Values scalars, after = matrices;
                    for (Value matrix : matrices)
                      scalars.push_back(e.load(matrix, {key, column}));
                    for (Value matrix : items)
                      scalars.push_back(e.load(matrix, {item, column}));
                    Results combined = combine(scalars);
                    isRefused = failed(combined);
                    for (auto [matrix, scalar] :
                         llvm::zip(after, isRefused ? Values() : *combined))
                      matrix = tensor::InsertOp::create(e, scalar, matrix,
                                                        Values{key, column});
                    return after;
                  });
  };
  Values results = e.fold(
      0, e.dim(flatKeys, 0), initial, [&](Index item, ValueRange before) {
        Index key = e.loadIndex(flatKeys, {item});
        return e.choose(
            key >= 0, [&] { return combineRow(item, key, before); },
            [&] { return Values(before); });
      });
  if (isRefused)
    return failure();
  for (auto [result, table] : llvm::zip_equal(results, tables))
    result = emitBitcast(
        e, emitFromMatrix(e, result, ArrayRef(e.dims(table)).drop_front()),
        getElementTypeOrSelf(table));
  return results;
}

/// Refuses a tensor whose sizes do not start with `sizes`.
static LogicalResult checkShape(Node &node, Value tensor,
                                ArrayRef<Index> sizes) {
  Bool fits = node.e.boolean(true);
  for (auto [own, wanted] : llvm::zip(node.e.dims(tensor), sizes))
    fits = fits & (own == wanted);
  return node.check(fits, "the shapes of its operands do not fit each other");
}

Results stablehlo::emitScatter(Node &node, const Windows &windows,
                               ArrayRef<Value> inputs, ArrayRef<Value> updates,
                               ScatterCombiner combiner) {
  Emitter &e = node.e;
  RowScatter scatter = {node, {}, {}, windows.emitKeys(), windows.getNumRows()};
  for (auto [input, update] : llvm::zip_equal(inputs, updates)) {
    scatter.tables.push_back(windows.toRows(input));
    scatter.updates.push_back(
        emitTranspose(e, update, windows.getOrderOfItems()));
  }
  if (failed(checkShape(node, scatter.updates[0], e.dims(scatter.keys))))
    return failure();
  Value tuned = scatter.emitTuned(combiner.name, findStart(inputs[0]));
  Results results = tuned ? Values{tuned} : scatter.emitInOrder(combiner.emit);
  if (failed(results))
    return failure();
  return Values(llvm::map_to_vector(
      *results, [&](Value rows) { return windows.fromRows(rows); }));
}

Results stablehlo::importScatter(Node &node) {
  Emitter &e = node.e;
  FailureOr<SmallVector<Type>> types = getCombinedTypes(node);
  if (failed(types))
    return failure();
  size_t count = types->size();
  if (node.operands.size() != 2 * count + 1)
    return node.refuse()
           << "it needs indices, and an input and updates for each result";
  ArrayRef<Value> inputs = ArrayRef(node.operands).take_front(count);
  ArrayRef<Value> updates = ArrayRef(node.operands).take_back(count);
  for (ArrayRef<Value> alike : {inputs, updates})
    for (Value other : alike.drop_front()) {
      if (getRank(other) != getRank(alike[0]))
        return node.refuse() << "its inputs, or its updates, differ in rank";
      if (failed(checkShape(node, other, e.dims(alike[0]))))
        return failure();
    }
  FailureOr<Windows> windows =
      Windows::read(node, Windows::Kind::Scatter, inputs[0],
                    node.operands[count], getRank(updates[0]));
  if (failed(windows))
    return failure();
  windows->setWindowSizes(windows->getWindowSizes(updates[0]));

  auto convert = [&](ArrayRef<Value> tensors) {
    Values converted;
    for (auto [tensor, type] : llvm::zip_equal(tensors, *types))
      converted.push_back(emitConvertedTensor(e, tensor, type));
    return converted;
  };
  Values tables = convert(inputs);
  return emitScatter(node, *windows, tables, convert(updates),
                     {getCombinerName(node.op), [&](ValueRange scalars) {
                        return inlineCombiner(node, scalars);
                      }});
}
