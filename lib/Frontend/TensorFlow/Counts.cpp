//===- Counts.cpp - TensorFlow's ops that count and number values ---------===//

#include "Indices.h"

#include "mlir/IR/TypeUtilities.h"

using namespace mlir;
using namespace mlir::segops;
using namespace mlir::segops::tensorflow;

/// A pass of the sort has a counter for each digit, and these fit in L1.
static constexpr int64_t kDigitBits = 11;

//===----------------------------------------------------------------------===//
// Distinct keys
//===----------------------------------------------------------------------===//

/// The positions in `order`, sorted stably by their `keys` as unsigned numbers.
///
///   for each digit that any key has, from the lowest: group by that digit
static Value emitSorted(Emitter &e, Value keys, Value order) {
  Type element = getElementTypeOrSelf(keys);
  Results bits = emitReduction(
      e, withOwnLoops(keys), emitFilled(e, e.constant(element, 0), {}), {},
      [&](ValueRange x) {
        return Values{arith::OrIOp::create(e, x[1], x[0])};
      });
  Index width = e.unsignedIndex(e.load(bits->front(), {})).getBitWidth();
  auto sortByDigit = [&](Index shift, ValueRange before) {
    Value digits = emitIndices(e, e.dim(before[0], 0), [&](ArrayRef<Index> at) {
      Value key = e.load(keys, {e.loadIndex(before[0], {at[0]})});
      return (e.unsignedIndex(key) >> shift) & ((1 << kDigitBits) - 1);
    });
    Value moves = emitGroup(e, digits, e.index(1 << kDigitBits)).getOrder();
    return Values{GatherOp::create(e, before[0], moves)};
  };
  return e.fold(0, width, kDigitBits, emitCast(e, order, ShapedType::kDynamic),
                sortByDigit)[0];
}

namespace {
struct Distinct {
  /// The first item that has each key, in the order of the keys.
  Value firsts;
  /// For each item, the number of its key; -1 if it was left out.
  Value numbers;
};
} // namespace

/// The distinct keys of the items at the positions `kept`. A key has an element
/// of each of `columns`, of which the first is the most significant.
static Distinct emitDistinct(Emitter &e, ArrayRef<Value> columns, Value kept) {
  Value order = kept;
  for (Value column : llvm::reverse(columns))
    order = emitSorted(e, column, order);
  Index count = e.dim(order, 0);
  Value isFirst = emitGenerate(
      e, emitEmpty(e, e.getI1Type(), count), [&](ArrayRef<Index> at) -> Value {
        Index item = e.loadIndex(order, {at[0]});
        Index previous = e.loadIndex(order, {(at[0] - 1).max(0)});
        Bool differs = at[0] == 0;
        for (Value column : columns) {
          Index key = e.loadIndex(column, {item});
          differs = differs | (key != e.loadIndex(column, {previous}));
        }
        return differs;
      });
  Value starts = emitNonzero(e, isFirst);
  Value firsts = GatherOp::create(e, order, starts);
  Value runs = emitRowIds(e, starts, count);
  return {firsts, emitPlaced(e, runs, order, e.dim(columns[0], 0))};
}

static Results importUnique(Node &node) {
  Emitter &e = node.e;
  Value items = node.operands[0];
  Type numberType = getElementTypeOrSelf(node.op->getResult(1));
  if (getRank(items) != 1 || !getElementTypeOrSelf(items).isInteger() ||
      !numberType.isInteger())
    return node.refuse() << "segops has it only for vectors of integers";
  Index count = e.dim(items, 0);
  Value keys = emitSignless(e, items);
  auto [firsts, numbers] = emitDistinct(e, keys, emitIota(e, count));
  // TensorFlow numbers the keys as they first appear.
  Value order = emitGroup(e, firsts, count).getOrder();
  Index numKeys = e.dim(order, 0);
  Value renumbered = emitPlaced(e, emitIota(e, numKeys), order, numKeys);
  numbers = GatherOp::create(e, renumbered, numbers);
  return Values{GatherOp::create(e, items, GatherOp::create(e, firsts, order)),
                emitConvertedTensor(e, numbers, numberType)};
}

//===----------------------------------------------------------------------===//
// Counts
//===----------------------------------------------------------------------===//

namespace {
/// What is counted, as vectors. `weights` may be empty.
struct Items {
  Value values, weights;
  /// Both are null unless rows are counted apart.
  Value rows = {};
  Index numRows = {};
};
} // namespace

static LogicalResult checkRowSplits(Node &node, Value splits, Index count) {
  Emitter &e = node.e;
  if (getRank(splits) != 1 || !holdsIndices(splits))
    return node.refuse() << "its splits must be a vector of integers";
  Index last = e.dim(splits, 0) - 1;
  if (failed(node.check(last >= 0, "its splits are empty")))
    return failure();
  requireOfEach(node, splits,
                "its splits must ascend from 0 to the number of values",
                [&](Index i, Index split) {
                  Index before = e.loadIndex(splits, {(i - 1).max(0)});
                  return (split >= before) & ((i > 0) | (split == 0)) &
                         ((i < last) | (split == count));
                });
  return success();
}

/// The items of a dense, a ragged or a sparse operand, as the op's name says.
static FailureOr<Items> getItems(Node &node) {
  Emitter &e = node.e;
  bool isDense = node.name.starts_with("Dense");
  Value values = node.operands[isDense ? 0 : 1], weights = node.operands.back();
  if (!holdsIndices(values) || getRank(values) > (isDense ? 2 : 1))
    return node.refuse() << "its values must be i32 or i64, of rank 1"
                         << (isDense ? " or 2" : "");
  Items items = {emitFlatten(e, values), emitFlatten(e, weights)};
  if (failed(node.check((e.dim(items.weights, 0) == 0) |
                            emitSameShape(e, weights, values),
                        "its weights must be empty, or shaped as its values")))
    return failure();
  requireOfEach(node, items.values, "a value is negative",
                [](Index, Index value) { return value >= 0; });
  Index count = e.dim(items.values, 0);

  if (node.name.starts_with("Ragged")) {
    if (failed(checkRowSplits(node, node.operands[0], count)))
      return failure();
    items.rows = emitRowIds(e, node.operands[0], count);
    items.numRows = e.dim(node.operands[0], 0) - 1;
  } else if (!isDense) {
    Value indices = node.operands[0];
    FailureOr<SmallVector<Index>> shape = getDenseShape(node, 2);
    if (failed(shape) || failed(node.check(e.dim(indices, 0) == count,
                                           "it needs a value for each index")))
      return failure();
    // Only for its checks.
    emitPositions(node, indices, *shape);
    if (shape->size() > 1) {
      items.rows = emitIndices(e, count, [&](ArrayRef<Index> at) {
        return e.loadIndex(indices, {at[0], e.index(0)});
      });
      items.numRows = shape->front();
    }
  } else if (getRank(values) == 2) {
    Index width = e.dim(values, 1).max(1);
    items.rows = emitIndices(e, count,
                             [&](ArrayRef<Index> at) { return at[0] / width; });
    items.numRows = e.dim(values, 0);
  }
  return items;
}

/// As a `sparse_bincount` of a tensor that has only one column.
static Results emitBins(Node &node, const Items &items, Index size) {
  Emitter &e = node.e;
  SmallVector<Index> shape = {e.index(1)};
  if (items.rows)
    shape.insert(shape.begin(), items.numRows);
  Value indices = emitIndices(
      e, {e.dim(items.values, 0), e.index(std::ssize(shape))},
      [&](ArrayRef<Index> at) {
        return items.rows
                   ? e.select(at[1] == 0, e.loadIndex(items.rows, {at[0]}), 0)
                   : e.index(0);
      });
  return create<SparseBincountOp>(
      e, indices, items.values,
      emitVector(e, e.getI64Type(), shape, std::ssize(shape)), size.value,
      items.weights, getFlag(node, "binary_output"));
}

static Results importBincount(Node &node) {
  Values &operands = node.operands;
  std::optional<Index> size = getScalar(node, operands.size() - 2);
  if (!size)
    return node.refuse() << "its size must be a scalar";
  if (node.name == "SparseBincount")
    return create<SparseBincountOp>(node.e, operands[0], operands[1],
                                    operands[2], size->value, operands[4],
                                    getFlag(node, "binary_output"));
  FailureOr<Items> items = getItems(node);
  if (failed(items))
    return failure();
  return emitBins(node, *items, *size);
}

/// The counts as a sparse tensor. Values may be of any size, so they are sorted
/// and numbered, and their numbers are counted.
static Results importSparseCounts(Node &node) {
  Emitter &e = node.e;
  FailureOr<Items> items = getItems(node);
  if (failed(items))
    return failure();
  Value values = items->values;
  int64_t minLength = node.getInteger("minlength");
  int64_t maxLength =
      node.getAttribute("maxlength") ? node.getInteger("maxlength") : -1;
  Value isKept = emitPointwise(
      e, withOwnLoops(values), e.getI1Type(), e.dims(values),
      [&](ValueRange x, auto) { return e.index(x[0]).isBelow(maxLength); });
  Values columns = {values};
  if (items->rows)
    columns.insert(columns.begin(), items->rows);
  Distinct distinct = emitDistinct(e, columns, emitNonzero(e, isKept));
  Index count = e.dim(distinct.firsts, 0);
  Results counts = emitBins(node, {distinct.numbers, items->weights}, count);
  if (failed(counts))
    return failure();
  Value indices = emitIndices(
      e, {count, e.index(std::ssize(columns))}, [&](ArrayRef<Index> at) {
        Index item = e.loadIndex(distinct.firsts, {at[0]});
        Index first = e.loadIndex(columns.front(), {item});
        return e.select(at[1] == 0, first, e.loadIndex(values, {item}));
      });

  Index length = e.index(maxLength);
  if (maxLength < 0) {
    Type element = getElementTypeOrSelf(values);
    Results largest = emitReduction(
        e, withOwnLoops(values), emitFilled(e, e.constant(element, 0), {}), {},
        [&](ValueRange x) {
          return Values{arith::MaxSIOp::create(e, x[1], x[0])};
        });
    length = e.loadIndex(largest->front(), {}) + 1;
    node.require(length > 0, "a value is too large for a dense shape");
    length = length.max(minLength);
  }
  SmallVector<Index> shape = {length};
  if (items->rows)
    shape.insert(shape.begin(), items->numRows);
  return Values{indices, counts->front(),
                emitVector(e, e.getI64Type(), shape, std::ssize(shape))};
}

ArrayRef<Rule> tensorflow::getCountRules() {
  static constexpr Rule kRules[] = {
      {"DenseBincount", importBincount, 3},
      {"DenseCountSparseOutput", importSparseCounts, 2, 3},
      {"RaggedBincount", importBincount, 4},
      {"RaggedCountSparseOutput", importSparseCounts, 3, 3},
      {"SparseBincount", importBincount, 5},
      {"SparseCountSparseOutput", importSparseCounts, 4, 3},
      {"Unique", importUnique, 1, 2}};
  return kRules;
}
