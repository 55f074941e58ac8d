//===- SparseBincount.cpp - The decomposition of sparse_bincount ----------===//

#include "Decompose.h"
#include "SparseTensor.h"

#include "segops/Codegen/Tensors.h"

using namespace mlir;
using namespace mlir::segops;

static Value emitConverted(Emitter &e, Value integer, Type type) {
  if (isa<FloatType>(type))
    return arith::SIToFPOp::create(e, type, integer);
  return arith::ExtSIOp::create(e, type, integer);
}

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
  Value dest = emitEmpty(e, element, {rows * size, e.index(1)});
  auto item = [&](Index i) -> Values {
    Index value = e.loadIndex(op.getValues(), {i});
    Index bin = value;
    if (batched)
      bin = e.loadIndex(sparse.indices, {i, e.index(0)}) * size + value;
    return {sparse.checkEntry(i, e.select(value.isBelow(size), bin, -1)), i};
  };
  auto reduce = [&](CombinerKind combiner, ValueFn value,
                    decltype(Reduction::finish) finish = nullptr) {
    return Values{emitKeyedReduce(e, {combiner, sparse.numEntries, dest,
                                      /*fresh=*/true, item, value, finish})};
  };
  auto oneOf = [&](Type type) {
    return [&e, type](Index, ValueRange) { return e.constant(type, 1); };
  };

  auto mark = [&] {
    return reduce(CombinerKind::Max, oneOf(e.getI8Type()),
                  [&](Value hit, Index) {
                    Value zero = e.constant(hit.getType(), 0);
                    return emitConverted(
                        e, arith::MaxSIOp::create(e, hit, zero), element);
                  });
  };
  auto count = [&] {
    if (element.isInteger())
      return reduce(CombinerKind::Add, oneOf(element));
    return reduce(CombinerKind::Add, oneOf(e.getI64Type()),
                  [&](Value n, Index) { return emitConverted(e, n, element); });
  };
  auto weigh = [&] {
    return reduce(CombinerKind::Add, [&](Index, ValueRange entry) {
      return e.load(op.getWeights(), {entry[0]});
    });
  };
  Values bins =
      op.getBinaryOutput() ? mark() : e.choose(unweighted, count, weigh);
  return {emitUnflatten(e, emitFlatten(e, bins[0]), getResultSizes())};
}
