//===- Gathers.cpp - Copying a table that is gathered from ----------------===//
//
// A table whose rows are read many times is worth a copy for two reasons.
// NumPy's arrays start 16 bytes into a cache line, so that every row touches
// one line more than it fills, which makes a gather up to 1.7 times as slow.
// And a *tile* of its columns can stay in the caches and the TLB when the whole
// cannot.
//
//===----------------------------------------------------------------------===//

#include "KeyedReduce.h"

#include "mlir/Dialect/MemRef/IR/MemRef.h"

using namespace mlir;
using namespace mlir::segops;
using namespace mlir::segops::cpu;

/// Below this a table stays in the level-2 cache, where a line costs little.
static constexpr int64_t kLeastAlignedBytes = 512 << 10;

/// What a TLB of 2,048 small pages reaches; a virtual machine may have no
/// better.
static constexpr int64_t kLeastTiledBytes = 8 << 20;

/// Fusion is meant to save memory, so a larger table is read as it is.
static constexpr int64_t kMostCopiedBytes = 64 << 20;

/// Copying a line costs about what one extra line does at each visit. This many
/// visits more make it a clear gain.
static constexpr int64_t kSpareVisits = 2;

/// Each tile reads the items again, and sorts them again unless they are in
/// order. So there are few, and they are this wide at least.
static constexpr int64_t kMaxTiles = 4;
static constexpr int64_t kLeastTileBytes = 128;
static constexpr int64_t kLeastUnsortedTileBytes = 256;

static int64_t getRowBytes(MemRefType type) {
  return type.getDimSize(1) * getElementSize(type.getElementType());
}

/// Whether `load` reads, column by column, a row that is not its item's own, of
/// a dense matrix whose rows would fill whole lines, or halves.
static bool isGather(memref::LoadOp load, KeyedReduceOp op) {
  MemRefType type = load.getMemRefType();
  Region &value = op.getValue();
  if (type.getRank() != 2 || type.isDynamicDim(1) ||
      !type.getLayout().isIdentity() ||
      type.getDimSize(1) != op.getDest().getType().getDimSize(1) ||
      load.getIndices()[1] != value.getArgument(0) ||
      value.isAncestor(load.getMemRef().getParentRegion()))
    return false;
  auto row = dyn_cast<BlockArgument>(load.getIndices()[0]);
  return row && row.getOwner() == &value.front() && row.getArgNumber() > 0 &&
         getYielded(op.getItem())[row.getArgNumber()] !=
             op.getItem().getArgument(0) &&
         getRowBytes(type) % (kCacheLine / 2) == 0;
}

static memref::LoadOp findGather(KeyedReduceOp op) {
  for (auto load : op.getValue().getOps<memref::LoadOp>())
    if (isGather(load, op))
      return load;
  return nullptr;
}

/// Whether the table has `leastBytes`, and is read often enough to be copied
/// `pieceBytes` of a row at a time.
static Bool emitIsWorthCopying(Emitter &e, KeyedReduceOp op, int64_t leastBytes,
                               int64_t pieceBytes) {
  memref::LoadOp gather = findGather(op);
  Index rows = e.dim(gather.getMemRef(), 0);
  Index bytes = rows * getRowBytes(gather.getMemRefType());
  int64_t visits =
      llvm::divideCeilSigned(pieceBytes, kCacheLine) + kSpareVisits;
  Bool isBusy = e.index(op.getNumItems()) / visits >= rows;
  return isBusy & (bytes - leastBytes).isBelow(kMostCopiedBytes - leastBytes);
}

/// Fills `copy` from the columns of `table` that start at `first`.
static void emitCopy(Emitter &e, Value table, Index first, Value copy) {
  Index rows = e.dim(copy, 0), width = e.dim(copy, 1);
  forEachChunk(e, Chunks(rows, rows * getRowWork(width)),
               [&](Index, Index begin, Index end) {
                 forEachRow(e, width, begin, end, [&](Index row) {
                   forEachColumn(e, width, [&](Index j) {
                     e.store(e.load(table, {row, first + j}), copy, {row, j});
                   });
                 });
               });
}

static void emitAligned(Emitter &e, KeyedReduceOp op, ReduceFn reduce) {
  memref::LoadOp gather = findGather(op);
  Value table = gather.getMemRef();
  Index address =
      e.index(memref::ExtractAlignedPointerAsIndexOp::create(e, table));
  Bool pays = emitIsWorthCopying(e, op, kLeastAlignedBytes,
                                 getRowBytes(gather.getMemRefType()));
  pays = pays & ((address & (kCacheLine - 1)) != 0);
  Value copy = e.allocate(
      gather.getType(), {e.select(pays, e.dim(table, 0), 0), e.dim(table, 1)});
  emitCopy(e, table, e.index(0), copy);
  gather.getMemrefMutable().set(selectMemRef(pays, copy, table));
  reduce(op);
  e.release(copy);
}

/// Makes `region` take its `argument`, a column, as counted from `first`.
static void shiftColumn(Region &region, unsigned argument, Index first) {
  if (region.empty() || region.getNumArguments() <= argument)
    return;
  Value column = region.getArgument(argument);
  Emitter e(&region.front().front());
  Operation *shifted = arith::AddIOp::create(e, column, first);
  column.replaceAllUsesExcept(shifted->getResult(0), shifted);
}

///   for each tile: copy = table[:, tile]; reduce from copy into dest[:, tile]
static void emitTiled(Emitter &e, KeyedReduceOp op, int64_t tileWidth,
                      ReduceFn reduce) {
  Value table = findGather(op).getMemRef();
  Value copy = e.allocate(findGather(op).getType(),
                          {e.dim(table, 0), e.index(tileWidth)});
  e.forRange(0, e.dim(table, 1), tileWidth, [&](Index first) {
    emitCopy(e, table, first, copy);
    using List = SmallVector<OpFoldResult>;
    Value dest = memref::SubViewOp::create(
        e, op.getDest(), List{e.getIndexAttr(0), first.value},
        List{e.dim(op.getDest(), 0).value, e.getIndexAttr(tileWidth)},
        List(2, e.getIndexAttr(1)));
    auto tile = cast<KeyedReduceOp>(e.clone(*op));
    memref::LoadOp gather = findGather(tile);
    tile.getDestMutable().set(dest);
    shiftColumn(tile.getValue(), 0, first);
    shiftColumn(tile.getFinish(), 3, first);
    gather.getMemrefMutable().set(copy);
    gather.getIndicesMutable()[1].set(tile.getValue().getArgument(0));
    reduce(tile);
    tile.erase();
  });
  e.release(copy);
}

void cpu::emitWithCopiedTable(Emitter &e, KeyedReduceOp op, ReduceFn reduce) {
  memref::LoadOp gather = findGather(op);
  if (!gather)
    return reduce(op);
  int64_t rowBytes = getRowBytes(gather.getMemRefType()), tiles = kMaxTiles;
  while (rowBytes % (tiles * kLeastTileBytes) != 0 && tiles > 1)
    --tiles;
  // An update in place must not start before all its memory is allocated.
  if (tiles == 1 || !op.getFresh())
    return emitAligned(e, op, reduce);

  auto suitsOrder = [&] {
    return Values{rowBytes / tiles >= kLeastUnsortedTileBytes
                      ? e.boolean(true)
                      : emitGlance(e, op).second};
  };
  Values pays =
      e.choose(emitIsWorthCopying(e, op, kLeastTiledBytes, rowBytes / tiles),
               suitsOrder, [&] { return Values{e.boolean(false)}; });
  e.when(
      {&e, pays[0]},
      [&] {
        emitTiled(e, op, gather.getMemRefType().getDimSize(1) / tiles, reduce);
      },
      [&] { emitAligned(e, op, reduce); });
}
