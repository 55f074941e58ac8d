//===- SparseOps.cpp - TensorFlow's ops on coordinates --------------------===//
//
// Lookups of ragged ids, and those that allow for empty rows, are made of
// these.
//
//===----------------------------------------------------------------------===//

#include "Importer.h"

#include "Builder/Generics.h"
#include "Builder/Numbers.h"
#include "Builder/Types.h"

#include "mlir/IR/TypeUtilities.h"

using namespace mlir;
using namespace mlir::segops;
using namespace mlir::segops::tensorflow;

/// A tensor of `i64`, from the indices of each element.
static Value emitIndices(Emitter &e, ArrayRef<Index> sizes,
                         function_ref<Index(ArrayRef<Index>)> element) {
  return emitGenerate(e, emitEmpty(e, e.getI64Type(), sizes),
                      [&](ArrayRef<Index> at) {
                        return e.integer(e.getI64Type(), element(at));
                      });
}

static GroupOp emitGroup(Emitter &e, Value ids, Index count) {
  auto vector = RankedTensorType::get({ShapedType::kDynamic}, e.getI64Type());
  return GroupOp::create(e, vector, vector, ids, count);
}

/// The row-major positions of the elements that are not zero.
static Value emitPositions(Emitter &e, Value tensor) {
  Type i8 = e.getI8Type();
  Value ids = emitElementwise(
      e, withOwnLoops(tensor), i8, e.dims(tensor),
      [&](ValueRange x, ArrayRef<Index>) {
        Bool isSet = {&e, emitConversion(e, x[0], getElementTypeOrSelf(tensor),
                                         e.getI1Type())};
        return emitSelect(isSet, e.constant(i8, 0), e.constant(i8, -1));
      });
  return emitGroup(e, ids, e.index(1)).getOrder();
}

/// The coordinates of `positions` in a tensor of `sizes`.
static Value emitCoordinates(Emitter &e, Value positions,
                             ArrayRef<Index> sizes) {
  return emitIndices(
      e, {e.dim(positions, 0), e.index(std::ssize(sizes))},
      [&](ArrayRef<Index> at) {
        Index rest = e.loadIndex(positions, {at[0]}), found = rest;
        for (int64_t dim = std::ssize(sizes) - 1; dim > 0; --dim) {
          found = e.select(at[1] == dim, rest % sizes[dim].max(1), found);
          rest = rest / sizes[dim].max(1);
        }
        return e.select(at[1] == 0, rest, found);
      });
}

static Results importWhere(Node &node) {
  Value condition = node.operands[0];
  if (!getElementTypeOrSelf(condition).isIntOrFloat())
    return node.refuse() << "its condition must hold booleans or real numbers";
  return Values{emitCoordinates(node.e, emitPositions(node.e, condition),
                                node.e.dims(condition))};
}

/// The operand `shape`, for the coordinates in the first operand.
static FailureOr<SmallVector<Index>> getDenseShape(Node &node, unsigned shape) {
  Value indices = node.operands[0];
  std::optional<SmallVector<Index>> sizes = node.getIndices(shape);
  if (!sizes || sizes->empty() || getRank(indices) != 2 ||
      !getElementTypeOrSelf(indices).isSignlessInteger(64))
    return node.refuse() << "it needs a matrix of i64 indices, and a dense "
                            "shape of a known length";
  if (failed(node.check(node.e.dim(indices, 1) == std::ssize(*sizes),
                        "its indices do not have the rank of its dense shape")))
    return failure();
  return *sizes;
}

static Results importSparseReshape(Node &node) {
  Emitter &e = node.e;
  FailureOr<SmallVector<Index>> from = getDenseShape(node, 1);
  if (failed(from))
    return failure();
  std::optional<SmallVector<Index>> to = node.getIndices(2);
  if (!to)
    return node.refuse() << "the rank of its result is not known";
  Bool fits = e.boolean(true);
  auto multiply = [&](ArrayRef<Index> sizes) {
    Index product = e.index(1);
    for (Index size : sizes) {
      fits = fits & (size >= 0) & product.canMultiply(size);
      product = product * size;
    }
    return product;
  };
  Index count = multiply(*from);
  Index known = multiply(llvm::map_to_vector(
      *to, [&](Index size) { return e.select(size == -1, 1, size); }));
  for (Index &size : *to)
    size = e.select(size == -1, count / known.max(1), size);
  Bool isSame = multiply(*to) == count;
  if (failed(node.check(fits & isSame,
                        "its shapes must have one number of elements")))
    return failure();
  Value positions =
      emitIndices(e, e.dim(node.operands[0], 0), [&](ArrayRef<Index> at) {
        Index position = e.index(0);
        for (auto [dim, size] : llvm::enumerate(*from)) {
          Index coordinate = e.loadIndex(
              node.operands[0], {at[0], e.index(static_cast<int64_t>(dim))});
          require(coordinate.isBelow(size),
                  "tf.SparseReshape: an index is outside the dense shape");
          position = position * size + coordinate;
        }
        return position;
      });
  return Values{emitCoordinates(e, positions, *to),
                emitVector(e, e.getI64Type(), *to, std::ssize(*to))};
}

///   append an entry for each empty row; sort all stably by row
static Results importFillEmptyRows(Node &node) {
  Emitter &e = node.e;
  FailureOr<SmallVector<Index>> shape = getDenseShape(node, 2);
  if (failed(shape) || failed(checkNumbers(node)))
    return failure();
  Value indices = node.operands[0], values = node.operands[1],
        fill = node.operands[3];
  Type element = getElementTypeOrSelf(values);
  if (getRank(values) != 1 || getRank(fill) != 0 ||
      getElementTypeOrSelf(fill) != element)
    return node.refuse()
           << "its values must be a vector, and its default one of them";
  Index count = e.dim(indices, 0), numRows = shape->front();
  if (failed(
          node.check((e.dim(values, 0) == count) & (numRows >= 0),
                     "it needs a value for each index, and no negative size")))
    return failure();
  auto groupByRow = [&](Value entries) {
    Value rows = emitIndices(e, e.dim(entries, 0), [&](ArrayRef<Index> at) {
      Index row = e.loadIndex(entries, {at[0], e.index(0)});
      require(row.isBelow(numRows),
              "tf.SparseFillEmptyRows: an index is outside the dense shape");
      return row;
    });
    return emitGroup(e, rows, numRows);
  };
  Value offsets = groupByRow(indices).getOffsets();
  Value isEmpty =
      emitGenerate(e, emitEmpty(e, e.getI1Type(), numRows),
                   [&](ArrayRef<Index> at) -> Value {
                     Index first = e.loadIndex(offsets, {at[0]});
                     return first == e.loadIndex(offsets, {at[0] + 1});
                   });
  Value emptyRows = emitPositions(e, isEmpty);
  Index numAdded = e.dim(emptyRows, 0);
  Value added =
      emitIndices(e, {numAdded, e.dim(indices, 1)}, [&](ArrayRef<Index> at) {
        return e.select(at[1] == 0, e.loadIndex(emptyRows, {at[0]}), 0);
      });
  Value entries = tensor::ConcatOp::create(e, 0, {indices, added});
  Value defaults =
      emitFilled(e, e.load(emitSignless(e, fill), {}), element, numAdded);
  values = tensor::ConcatOp::create(e, 0, {values, defaults});
  Value order = groupByRow(entries).getOrder();
  Value numbers =
      emitIndices(e, e.dim(order, 0), [](ArrayRef<Index> at) { return at[0]; });
  auto places = ScatterUpdateOp::create(
      e, emitFilled(e, e.constant(e.getI64Type(), 0), e.getI64Type(), count),
      order, numbers);
  places.setMode(IndexMode::Drop);
  return Values{GatherOp::create(e, entries, order),
                GatherOp::create(e, values, order), isEmpty, places};
}

ArrayRef<Rule> tensorflow::getSparseRules() {
  static constexpr Rule kRules[] = {
      {"SparseFillEmptyRows", importFillEmptyRows, 4, 4},
      {"SparseReshape", importSparseReshape, 3, 2},
      {"Where", importWhere, 1}};
  return kRules;
}
