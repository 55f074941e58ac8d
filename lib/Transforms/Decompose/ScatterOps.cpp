//===- ScatterOps.cpp - Decompositions of the scatter ops -----------------===//

#include "Indices.h"
#include "Preconditions.h"
#include "Primitives.h"

#include "Builder/Numbers.h"
#include "Builder/Tensors.h"
#include "Builder/Types.h"

#include "mlir/IR/TypeUtilities.h"

using namespace mlir;
using namespace mlir::segops;

using LoadFn = function_ref<Value(Index row, Index column)>;

static Aggregate getSum(Emitter &e, Type type) {
  Combiner add = {Combiner::Add, type};
  Aggregate sum = Aggregate::get(e, add);
  sum.perColumn = {add.emitExactIdentity(e)};
  return sum;
}

/// Halves add up in `f32`, and meet the old element once, at the end.
static Aggregate getHalfSum(Emitter &e, Type half) {
  Type f32 = e.getF32Type();
  Aggregate sum = getSum(e, f32);
  sum.lift = [&e, f32](Value update, Index) {
    return Values{emitConverted(e, update, f32)};
  };
  sum.addCount(e);
  sum.finish = [&e, f32, half](ValueRange state, Index, Value old) {
    Value total =
        arith::AddFOp::create(e, emitConverted(e, old, f32), state[0]);
    Value rounded = emitConverted(e, total, half);
    return Values{emitSelect(e.index(state[1]) == 0, old, rounded)};
  };
  return sum;
}

/// Finds the last update of each row, and reads only that one.
static Aggregate getLastUpdate(Emitter &e, LoadFn load) {
  Aggregate last = Aggregate::get(e, {Combiner::Max, e.getI64Type()});
  std::swap(last.perColumn, last.perRow);
  last.lift = [&e](Value, Index position) {
    return Values{e.integer(e.getI64Type(), position)};
  };
  last.finish = [&e, load](ValueRange state, Index column, Value old) {
    Index position = e.index(state[0]);
    Value update = load(position.max(0), column);
    return Values{emitSelect(position < 0, old, update)};
  };
  return last;
}

static Aggregate getScatterAggregate(Emitter &e, ScatterOpInterface op,
                                     LoadFn load) {
  Type declared = getElementTypeOrSelf(op.getTable());
  Type element = getSignless(declared);
  bool isUnsigned = declared.isUnsignedInteger();
  if (isa<ScatterUpdateOp>(op))
    return getLastUpdate(e, load);
  if (isa<ScatterMinOp>(op))
    return Aggregate::get(
        e, {isUnsigned ? Combiner::UnsignedMin : Combiner::Min, element});
  if (isa<ScatterMaxOp>(op))
    return Aggregate::get(
        e, {isUnsigned ? Combiner::UnsignedMax : Combiner::Max, element});
  assert(isa<ScatterAddOp>(op) && "unknown scatter");
  if (getArithmeticType(element) != element)
    return getHalfSum(e, element);
  return getSum(e, element);
}

Values segops::decompose(Emitter &e, ScatterOpInterface op) {
  Value ref = op.getTable(), updates = op.getUpdates();
  IndexMode mode = op.getMode();
  SmallVector<Index> refSizes = e.dims(ref);
  SmallVector<Index> indicesSizes = e.dims(op.getIndices());
  Index numRows = refSizes[0], numIndices = e.product(indicesSizes);
  size_t indicesRank = indicesSizes.size();

  Preconditions checks(e);
  for (size_t dim : llvm::seq(getRank(updates))) {
    bool inRow = dim >= indicesRank;
    size_t source = inRow ? dim - indicesRank + 1 : dim;
    checks.requireEqual(e.dim(updates, static_cast<int64_t>(dim)),
                        "dimension " + Twine(dim) + " of updates",
                        (inRow ? refSizes : indicesSizes)[source],
                        "dimension " + Twine(source) +
                            (inRow ? " of ref" : " of indices"));
  }
  checks.requireShape(op->getResult(0), refSizes);
  if (mode == IndexMode::Clamp)
    checks.require((numRows > 0) | (numIndices == 0),
                   "ref has no rows, but there are {0} indices", numIndices);
  checks.guard(&numIndices);

  Indices indices(e, op.getIndices());
  updates = emitSignless(e, updates);
  Value scalar = getRank(updates) == 0 ? e.load(updates, {}) : Value();
  if (!scalar)
    updates = emitToMatrix(e, updates, static_cast<int64_t>(indicesRank));
  auto getKey = [&](Index i) {
    return indices.checkRow(indices.load(i), numRows, mode);
  };
  auto load = [&](Index row, Index column) {
    return scalar ? scalar : e.load(updates, {row, column});
  };
  Value dest = emitToMatrix(e, emitSignless(e, ref), 1);
  // An overwrite reads its updates only at the end.
  Value data = isa<ScatterUpdateOp>(op) ? e.index(0)
               : scalar                 ? scalar
                                        : updates;
  Value result = emitUpdate(e, getScatterAggregate(e, op, load),
                            {numIndices, data, {indices.vector}, getKey}, dest);
  return {emitFromMatrix(e, result, ArrayRef(refSizes).drop_front())};
}
