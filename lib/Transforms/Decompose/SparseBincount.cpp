//===- SparseBincount.cpp - The decomposition of sparse_bincount ----------===//

#include "Indices.h"
#include "Primitives.h"
#include "SparseTensor.h"

#include "Builder/Numbers.h"
#include "Builder/Tensors.h"

using namespace mlir;
using namespace mlir::segops;

Values segops::decompose(Emitter &e, SparseBincountOp op) {
  bool batched = op.getType().getRank() == 2;
  Index size = e.index(op.getSize());
  Index denseRank = e.dim(op.getDenseShape(), 0);
  Index numWeights = e.dim(op.getWeights(), 0);

  Preconditions checks(e);
  checks.require(size >= 0, "size {0} is negative", size);
  checks.require(batched ? denseRank > 1 : denseRank == 1,
                 batched ? "dense_shape has length {0}, but a result of rank 2 "
                           "needs 2 or more"
                         : "dense_shape has length {0}, but a result of rank 1 "
                           "needs 1",
                 denseRank);
  SparseTensor sparse(e, checks, op.getIndices(), op.getValues(),
                      op.getDenseShape(), "dense_shape",
                      batched ? std::nullopt : std::optional<int64_t>(1));
  Bool unweighted = numWeights == 0;
  checks.require(unweighted | (numWeights == sparse.numEntries),
                 "weights has length {0}, but must be empty or match the {1} "
                 "values",
                 {numWeights, sparse.numEntries});
  Index rows =
      batched ? checks.read(op.getDenseShape(), e.index(0)) : e.index(1);
  auto getResultSizes = [&] {
    return batched ? SmallVector{rows, size} : SmallVector{size};
  };
  checks.requireShape(op->getResult(0), getResultSizes());
  if (batched)
    checks.require(rows.canMultiply(size),
                   "a result of {0} rows of {1} bins is too large",
                   {rows, size});
  checks.guard({&sparse.numEntries, &rows, &size});

  Type element = op.getType().getElementType();
  // With a destination in each branch, a host's bufferization would copy it.
  Value dest = emitEmpty(e, element, {rows * size, e.index(1)});
  Indices values(e, op.getValues());
  auto getKey = [&](Index i) -> Key {
    Index value = values.load(i);
    Index bin = value;
    if (batched)
      bin = e.loadIndex(sparse.indices, {i, e.index(0)}) * size + value;
    Bool isKept = value.isBelow(size);
    return {sparse.checkEntry(i, bin), DropRule::Masked, isKept,
            !batched && values.isNarrow()};
  };
  auto reduce = [&](const Aggregate &aggregate, Value data) {
    Values inOrder = {values.vector, sparse.indices};
    return emitReduceInto(e, aggregate,
                          {sparse.numEntries, data, inOrder, getKey}, dest);
  };
  // Combines a 1 for each entry, and converts the outcome at the end.
  auto reduceOnes = [&](Combiner combiner) {
    Aggregate ones = Aggregate::get(e, combiner);
    if (combiner.type != element)
      ones.finish = [&](ValueRange state, Index, Value) {
        Value total = state[0];
        if (combiner.isMax())
          total = combiner.emitCombine(e, total, e.constant(combiner.type, 0));
        return Values{emitConverted(e, total, element)};
      };
    return reduce(ones, e.constant(combiner.type, 1));
  };

  auto mark = [&] { return reduceOnes({Combiner::Max, e.getI8Type()}); };
  auto count = [&] {
    return reduceOnes(
        {Combiner::Add, element.isInteger() ? element : e.getI64Type()});
  };
  auto weigh = [&] {
    return reduce(Aggregate::get(e, {Combiner::Add, element}), op.getWeights());
  };
  Values bins =
      op.getBinaryOutput() ? mark() : e.choose(unweighted, count, weigh);
  return {emitUnflatten(e, emitFlatten(e, bins[0]), getResultSizes())};
}
