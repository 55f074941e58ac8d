//===- Sequences.cpp - TensorFlow's ranges and running sums ---------------===//
//
// A ragged tensor's rows are converted from one form to another by these.
//
//===----------------------------------------------------------------------===//

#include "Indices.h"

#include "Builder/Types.h"

#include "mlir/IR/TypeUtilities.h"

using namespace mlir;
using namespace mlir::segops;
using namespace mlir::segops::tensorflow;

/// The running sums of `terms` along `axis`.
///
///   for outer, step, inner:
///     sums[here] = sums[before] + terms[isExclusive ? before : here]
static Value emitRunningSums(Emitter &e, Value terms, int64_t axis,
                             bool isExclusive, bool isReverse) {
  Type element = getElementTypeOrSelf(terms);
  SmallVector<Index> sizes = e.dims(terms);
  Index length = sizes[axis];
  Index numOuter = e.product(ArrayRef(sizes).take_front(axis));
  Index numInner = e.product(ArrayRef(sizes).drop_front(axis + 1));
  Value flat = emitFlatten(e, emitSignless(e, terms));
  Value zero = e.constant(getSignless(element), 0);
  auto addTerm = [&](Value sums, Index outer, Index step, Index inner) {
    auto locate = [&](Index at) {
      return (outer * length + (isReverse ? length - 1 - at : at)) * numInner +
             inner;
    };
    Index here = locate(step), before = locate((step - 1).max(0));
    Value term = e.load(flat, {isExclusive ? before : here});
    Value sum = e.choose(
        step == 0, [&] { return Values{isExclusive ? zero : term}; },
        [&] {
          Value earlier = e.load(sums, {before});
          return Values{emitArithmetic(e, "add", element, {earlier, term})};
        })[0];
    return Values{tensor::InsertOp::create(e, sum, sums, here.value)};
  };
  Value blank = emitEmpty(e, zero.getType(), e.dims(flat));
  Values sums = e.fold(0, numOuter, blank, [&](Index outer, ValueRange a) {
    return e.fold(0, length, a[0], [&](Index step, ValueRange b) {
      return e.fold(0, numInner, b[0], [&](Index inner, ValueRange c) {
        return addTerm(c[0], outer, step, inner);
      });
    });
  });
  return emitBitcast(e, emitUnflatten(e, sums[0], sizes), element);
}

static Results importCumsum(Node &node) {
  Emitter &e = node.e;
  Value terms = node.operands[0];
  std::optional<int64_t> axis = getAxis(node, 1, getRank(terms));
  if (!axis || getRank(node.operands[1]) != 0)
    return node.refuse() << "its axis must be a constant within the rank";
  if (failed(checkNumbers(node)))
    return failure();
  Type declared = getElementTypeOrSelf(terms);
  Value sums = emitRunningSums(
      e, emitConvertedTensor(e, terms, getArithmeticType(declared)), *axis,
      getFlag(node, "exclusive"), getFlag(node, "reverse"));
  return Values{emitConvertedTensor(e, sums, declared)};
}

/// Whether `limit` lies the wrong way from `start`.
static Bool emitIsBehind(Index start, Index limit, Index delta) {
  return ((delta > 0) & (limit < start)) | ((delta < 0) & (limit > start));
}

/// The length of a range whose limit is not behind. The distances are unsigned,
/// so it is negative only if it is 2^63 or more.
static Index emitLength(Emitter &e, Index start, Index limit, Index delta) {
  auto forwards = [&](Index x) {
    return e.select(delta < 0, e.index(0) - x, x);
  };
  Index span = forwards(limit - start);
  if (delta.getConstant() == 1)
    return span;
  Index step = e.select(delta == 0, 1, forwards(delta));
  return e.select(span == 0, 0, (span - 1) / step + 1);
}

static Results importRange(Node &node) {
  Emitter &e = node.e;
  Type element = getResultElement(node);
  std::optional<Index> start = getScalar(node, 0), limit = getScalar(node, 1),
                       delta = getScalar(node, 2);
  if (!start || !limit || !delta || !element.isSignlessInteger())
    return node.refuse() << "its operands must be scalars of i32 or i64";
  Index length = emitLength(e, *start, *limit, *delta);
  if (failed(node.check((*delta != 0) & !emitIsBehind(*start, *limit, *delta),
                        "its delta must lead from its start to its limit")) ||
      failed(node.check(length >= 0, "it is too long")))
    return failure();
  return Values{emitElementwise(
      e, {}, element, length, [&](ValueRange, ArrayRef<Index> at) {
        return e.integer(element, *start + at[0] * *delta);
      })};
}

static Results importRaggedRange(Node &node) {
  Emitter &e = node.e;
  Type splitType = getResultElement(node),
       element = getElementTypeOrSelf(node.op->getResult(1));
  if (!splitType.isSignlessInteger() || !element.isSignlessInteger() ||
      !llvm::all_of(node.operands, [](Value each) {
        return holdsIndices(each) && getRank(each) <= 1;
      }))
    return node.refuse()
           << "its operands must be scalars or vectors of i32 or i64";
  Values vectors = llvm::filter_to_vector(
      node.operands, [](Value each) { return getRank(each) == 1; });
  for (Value vector : vectors)
    if (failed(node.check(emitSameShape(e, vector, vectors[0]),
                          "its vectors must have one length")))
      return failure();
  Index numRows = vectors.empty() ? e.index(1) : e.dim(vectors[0], 0);
  auto load = [&](unsigned operand, Index row) {
    Value tensor = node.operands[operand];
    return e.loadIndex(tensor, Values(getRank(tensor), row));
  };

  Value lengths = emitIndices(e, numRows, [&](ArrayRef<Index> at) {
    Index start = load(0, at[0]), limit = load(1, at[0]),
          delta = load(2, at[0]);
    node.require(delta != 0, "a delta is 0");
    Index length = e.select(emitIsBehind(start, limit, delta), 0,
                            emitLength(e, start, limit, delta));
    node.require(length >= 0, "it is too long");
    return length;
  });
  Value zero = emitVector(e, e.getI64Type(), e.index(0), 1);
  Value splits =
      emitRunningSums(e, tensor::ConcatOp::create(e, 0, {zero, lengths}), 0,
                      /*isExclusive=*/false, /*isReverse=*/false);
  int64_t most = splitType.isInteger(64) ? INT64_MAX : INT32_MAX;
  requireOfEach(node, splits, "it is too long", [&](Index, Index split) {
    return (split >= 0) & (split <= most);
  });
  Value rows = emitRowIds(e, splits, e.loadIndex(splits, {numRows}));
  Value values =
      emitPointwise(e, withOwnLoops(rows), element, e.dims(rows),
                    [&](ValueRange x, ArrayRef<Index> at) {
                      Index row = e.index(x[0]);
                      Index steps = at[0] - e.loadIndex(splits, {row});
                      Index start = load(0, row);
                      return e.integer(element, start + steps * load(2, row));
                    });
  return Values{emitConvertedTensor(e, splits, splitType), values};
}

ArrayRef<Rule> tensorflow::getSequenceRules() {
  static constexpr Rule kRules[] = {{"Cumsum", importCumsum, 2},
                                    {"RaggedRange", importRaggedRange, 3, 2},
                                    {"Range", importRange, 3}};
  return kRules;
}
