//===- Realign.cpp - Copying tables that straddle cache lines -------------===//
//
// NumPy's arrays start 16 bytes into a cache line, so that every row touches
// one line more than it fills, and every other vector is split. That makes a
// gather up to 1.7 times as slow.
//
//===----------------------------------------------------------------------===//

#include "KeyedReduce.h"

#include "mlir/Dialect/MemRef/IR/MemRef.h"

using namespace mlir;
using namespace mlir::segops;
using namespace mlir::segops::cpu;

/// Below this a table stays in the level-2 cache, where a line costs little.
static constexpr int64_t kLeastTableBytes = 512 << 10;

/// Fusion is meant to save memory, so a larger table is read as it is.
static constexpr int64_t kMostTableBytes = 64 << 20;

/// Copying a line costs about what one extra line does at each visit. This many
/// visits more make it a clear gain.
static constexpr int64_t kSpareVisits = 2;

/// Whether `load` reads a row that is not its item's own, of a dense matrix
/// whose rows would fill whole lines, or halves.
static bool isGather(memref::LoadOp load, KeyedReduceOp op) {
  MemRefType type = load.getMemRefType();
  if (type.getRank() != 2 || type.isDynamicDim(1) || type.getDimSize(1) == 0 ||
      !type.getLayout().isIdentity() ||
      op.getValue().isAncestor(load.getMemRef().getParentRegion()))
    return false;
  auto row = dyn_cast<BlockArgument>(load.getIndices()[0]);
  int64_t rowBytes = type.getDimSize(1) * getElementSize(type.getElementType());
  return row && row.getOwner() == &op.getValue().front() &&
         getYielded(op.getItem())[row.getArgNumber()] !=
             op.getItem().getArgument(0) &&
         rowBytes % (kCacheLine / 2) == 0;
}

/// Returns the copy, which is empty if it is not worth making, and whichever of
/// it and `table` to read.
static std::pair<Value, Value> emitCopy(Emitter &e, Value table, Index visits) {
  Type element = cast<MemRefType>(table.getType()).getElementType();
  Index rows = e.dim(table, 0), width = e.dim(table, 1);
  Index rowBytes = width * getElementSize(element), bytes = rows * rowBytes;
  Index address =
      e.index(memref::ExtractAlignedPointerAsIndexOp::create(e, table));
  Bool pays = visits / (rowBytes.ceilDiv(kCacheLine) + kSpareVisits) >= rows;
  pays = pays & ((address & (kCacheLine - 1)) != 0);
  pays = pays &
         (bytes - kLeastTableBytes).isBelow(kMostTableBytes - kLeastTableBytes);

  rows = e.select(pays, rows, 0);
  Value copy = e.allocate(element, {rows, width});
  forEachChunk(e, Chunks(rows, rows * getRowWork(width)),
               [&](Index, Index begin, Index end) {
                 // LLVM makes a `memcpy` of this.
                 e.forRange(begin, end, [&](Index row) {
                   e.forRange(0, width, [&](Index j) {
                     e.store(e.load(table, {row, j}), copy, {row, j});
                   });
                   keepOneVectorWide(e);
                 });
               });
  return {copy, selectMemRef(pays, copy, table)};
}

Values cpu::emitAlignedTables(Emitter &e, KeyedReduceOp op) {
  Values copies;
  DenseMap<Value, Value> chosen;
  for (auto load : op.getValue().getOps<memref::LoadOp>()) {
    if (!isGather(load, op))
      continue;
    Value &table = chosen[load.getMemRef()];
    if (!table)
      std::tie(copies.emplace_back(), table) =
          emitCopy(e, load.getMemRef(), e.index(op.getNumItems()));
    load.getMemrefMutable().set(table);
  }
  return copies;
}
