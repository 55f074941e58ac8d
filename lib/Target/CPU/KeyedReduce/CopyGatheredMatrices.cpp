//===- CopyGatheredMatrices.cpp - Gathering from a better copy ------------===//
//
// NumPy's arrays start 16 bytes into a cache line, so that every row touches
// one line more than it fills, which makes a gather up to 1.7 times as slow. So
// a matrix whose rows are read many times is worth an aligned copy.
//
//===----------------------------------------------------------------------===//

#include "Thresholds.h"

#include "Dialect/Internal/Internal.h"
#include "Support/Types.h"
#include "Target/CPU/Outline.h"
#include "Target/CPU/Rows.h"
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

/// Whether `load` reads, column by column, a row that is not its item's own, of
/// a dense matrix whose rows would fill whole lines, or halves.
static bool isGather(memref::LoadOp load, KeyedReduceOp op) {
  MemRefType type = load.getMemRefType();
  Region &value = op.getValue();
  if (type.getRank() != 2 || type.isDynamicDim(1) || type.getDimSize(1) == 0 ||
      !type.getLayout().isIdentity() ||
      type.getDimSize(1) !=
          cast<MemRefType>(op.getDest().getType()).getDimSize(1) ||
      load.getIndices()[1] != value.getArgument(0) ||
      value.isAncestor(load.getMemRef().getParentRegion()))
    return false;
  auto row = dyn_cast<BlockArgument>(load.getIndices()[0]);
  return row && row.getOwner() == &value.front() && row.getArgNumber() > 0 &&
         op.getScalars()[row.getArgNumber() - 1] !=
             op.getItem().getArgument(0) &&
         getRowBytes(type) % (kCacheLine / 2) == 0;
}

static memref::LoadOp findGather(KeyedReduceOp op) {
  for (auto load : op.getValue().getOps<memref::LoadOp>())
    if (isGather(load, op))
      return load;
  return nullptr;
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

///   if it pays: matrix = an aligned copy of itself
///   reduce from matrix
static void gatherFromCopy(KeyedReduceOp op, KernelOutliner &outliner) {
  Emitter e(op);
  memref::LoadOp gather = findGather(op);
  Value matrix = gather.getMemRef();
  Bool pays = emitIsWorthCopying(e, op, matrix);
  if (pays.getConstant() == false)
    return;
  Value copy =
      e.allocate(gather.getType(),
                 {e.select(pays, e.dim(matrix, 0), 0), e.dim(matrix, 1)});
  e.when(pays, [&] {
    emitCopy(e, matrix, copy);
    outliner.outline(&*std::prev(e.getInsertionPoint()), "copy-matrix");
  });
  gather.getMemrefMutable().set(arith::SelectOp::create(
      e, pays, copy, e.createOrFold<memref::CastOp>(copy.getType(), matrix)));
  e.setInsertionPointAfter(op);
  e.release(copy);
}

namespace {
struct CopyGatheredMatricesPass final
    : segops::impl::CopyGatheredMatricesPassBase<CopyGatheredMatricesPass> {
  void runOnOperation() override {
    SmallVector<KeyedReduceOp> ops;
    getOperation().walk([&](KeyedReduceOp op) {
      if (op.hasPureBufferSemantics() && findGather(op))
        ops.push_back(op);
    });
    KernelOutliner outliner(getOperation());
    for (KeyedReduceOp op : ops)
      gatherFromCopy(op, outliner);
  }
};
} // namespace
