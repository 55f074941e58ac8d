//===- CopyGatheredMatrices.cpp - Gathering from a better copy ------------===//
//
// NumPy's arrays start 16 bytes into a cache line, so that every row touches
// one line more than it fills, which makes a gather up to 1.7 times as slow. So
// a matrix whose rows are read many times is worth an aligned copy.
//
//===----------------------------------------------------------------------===//

#include "Thresholds.h"

#include "Builder/Types.h"
#include "Dialect/Internal/Internal.h"
#include "Target/CPU/Outline.h"
#include "Target/CPU/Vector/Rows.h"
#include "Target/Passes.h"

namespace mlir::segops {
#define GEN_PASS_DEF_COPYGATHEREDMATRICESPASS
#include "Target/Passes.h.inc"
} // namespace mlir::segops

using namespace mlir;
using namespace mlir::segops;
using namespace mlir::segops::cpu;

static int64_t getRowBytes(MemRefType type) {
  return type.getDimSize(1) * getElementSize(type.getElementType());
}

/// The dense matrices whose whole rows `op` gathers, if those would fill whole
/// lines, or half lines.
static SetVector<Value> getGatheredMatrices(StructuredOpInterface op) {
  SetVector<Value> matrices;
  for (const ItemInput &input : op.getInputs()) {
    auto type = cast<MemRefType>(input.getArray().getType());
    if (input.isGathered() && type.getRank() == 2 &&
        input.access.back() == Subscript::getRun(0, op.getRowRank()) &&
        type.getDimSize(1) > 0 && type.getLayout().isIdentity() &&
        getRowBytes(type) % (kCacheLine / 2) == 0)
      matrices.insert(input.getArray());
  }
  return matrices;
}

static Bool emitIsWorthCopying(Emitter &e, KeyedReduceOp op, Value matrix) {
  int64_t rowBytes = getRowBytes(cast<MemRefType>(matrix.getType()));
  Index numRows = e.dim(matrix, 0), bytes = numRows * rowBytes;
  int64_t visits =
      llvm::divideCeilSigned(rowBytes, kCacheLine) * kVisitsPerCopiedLine;
  Bool isBusy = e.index(op.getNumItems()) / visits >= numRows;
  Bool fits = (bytes >= kLeastAlignedBytes) & (bytes < kMostCopiedBytes);
  Index address =
      e.index(memref::ExtractAlignedPointerAsIndexOp::create(e, matrix));
  return isBusy & fits & ((address & (kCacheLine - 1)) != 0);
}

static void emitCopy(Emitter &e, Value matrix, Value copy) {
  Index numRows = e.dim(matrix, 0), width = e.dim(matrix, 1);
  forEachChunk(e, Chunks(numRows, numRows * getRowWork(width)),
               [&](Index, Index begin, Index end) {
                 forEachRow(e, width, begin, end, [&](Index row) {
                   forEachColumn(e, width, [&](Index j) {
                     e.store(e.load(matrix, {row, j}), copy, {row, j});
                   });
                 });
               });
}

///   for each matrix: if it pays: matrix = an aligned copy of itself
///   reduce from those
static void gatherFromCopies(KeyedReduceOp op, KernelOutliner &outliner) {
  Emitter e(op);
  Scratch scratch(e);
  for (Value matrix : getGatheredMatrices(op)) {
    Bool pays = emitIsWorthCopying(e, op, matrix);
    if (pays.getConstant() == false)
      continue;
    Value copy = scratch.allocate(
        getElementTypeOrSelf(matrix),
        {e.select(pays, e.dim(matrix, 0), 0), e.dim(matrix, 1)});
    e.when(pays, [&] {
      emitCopy(e, matrix, copy);
      outliner.outline(&*std::prev(e.getInsertionPoint()), "copy-matrix");
    });
    Value source = arith::SelectOp::create(
        e, pays, copy, e.createOrFold<memref::CastOp>(copy.getType(), matrix));
    for (OpOperand &input : op.getInsMutable())
      if (input.get() == matrix)
        input.set(source);
  }
  e.setInsertionPointAfter(op);
}

namespace {
struct CopyGatheredMatricesPass final
    : segops::impl::CopyGatheredMatricesPassBase<CopyGatheredMatricesPass> {
  void runOnOperation() override {
    SmallVector<KeyedReduceOp> ops;
    getOperation().walk([&](KeyedReduceOp op) {
      if (op.hasPureBufferSemantics())
        ops.push_back(op);
    });
    KernelOutliner outliner(getOperation());
    for (KeyedReduceOp op : ops)
      gatherFromCopies(op, outliner);
  }
};
} // namespace
