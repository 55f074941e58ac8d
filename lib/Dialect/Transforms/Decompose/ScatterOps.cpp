//===- ScatterOps.cpp - Decompositions of the scatter ops -----------------===//

#include "Decompose.h"
#include "Preconditions.h"

#include "segops/Codegen/Tensors.h"

#include "mlir/IR/TypeUtilities.h"

using namespace mlir;
using namespace mlir::segops;

template <typename OpTy>
static Values emitScatter(Emitter &e, OpTy op, CombinerKind ordinary,
                          CombinerKind ifUnsigned) {
  SmallVector<Index> refSizes = e.dims(op.getRef());
  ArrayRef<Index> rowSizes = ArrayRef(refSizes).drop_front();
  SmallVector<Index> indicesSizes = e.dims(op.getIndices());
  Index numIndices = e.product(indicesSizes);
  size_t indicesRank = indicesSizes.size();

  Preconditions checks(e);
  for (size_t dim : llvm::seq(getRank(op.getUpdates()))) {
    bool inRow = dim >= indicesRank;
    size_t source = inRow ? dim - indicesRank + 1 : dim;
    checks.requireEqual(e.dim(op.getUpdates(), static_cast<int64_t>(dim)),
                        "dimension " + Twine(dim) + " of updates",
                        (inRow ? refSizes : indicesSizes)[source],
                        "dimension " + Twine(source) +
                            (inRow ? " of ref" : " of indices"));
  }
  checks.requireShape(op->getResult(0), refSizes);
  checks.guard(&numIndices);

  Value indices = emitFlatten(e, op.getIndices());
  Value updates = emitSignless(e, op.getUpdates());
  Value scalar = getRank(updates) == 0 ? e.load(updates, {}) : Value();
  if (!scalar)
    updates = emitToMatrix(e, updates, getRank(op.getIndices()));

  auto item = [&](Index i) -> Values {
    Index row = e.loadIndex(indices, {i});
    return {e.check(row.isBelow(refSizes[0]), "index {0} is not in [0, {1})",
                    {row, refSizes[0]}, row)[0],
            i};
  };
  auto value = [&](Index column, ValueRange row) {
    return scalar ? scalar : e.load(updates, {row[0], column});
  };
  CombinerKind combiner = getElementTypeOrSelf(op.getRef()).isUnsignedInteger()
                              ? ifUnsigned
                              : ordinary;
  Value dest = emitToMatrix(e, emitSignless(e, op.getRef()), 1);
  Value result = emitKeyedReduce(
      e, {combiner, numIndices, dest, /*fresh=*/false, item, value});
  return {emitFromMatrix(e, result, rowSizes)};
}

Values segops::decompose(Emitter &e, ScatterMinOp op) {
  return emitScatter(e, op, CombinerKind::Min, CombinerKind::UnsignedMin);
}

Values segops::decompose(Emitter &e, ScatterMaxOp op) {
  return emitScatter(e, op, CombinerKind::Max, CombinerKind::UnsignedMax);
}

Values segops::decompose(Emitter &e, ScatterAddOp op) {
  return emitScatter(e, op, CombinerKind::Add, CombinerKind::Add);
}
