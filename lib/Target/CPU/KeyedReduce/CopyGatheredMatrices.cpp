//===- CopyGatheredMatrices.cpp - Gathering from a better copy ------------===//
//
// A matrix whose rows are read many times is worth a copy for two reasons.
// NumPy's arrays start 16 bytes into a cache line, so that every row touches
// one line more than it fills, which makes a gather up to 1.7 times as slow.
// And a *tile* of its columns can stay in the caches and the TLB when the whole
// cannot.
//
//===----------------------------------------------------------------------===//

#include "Plan.h"
#include "Thresholds.h"

#include "Support/LoopState.h"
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

/// Makes `region` take its `argument`, a column, as counted from `first`.
static void shiftColumn(Region &region, size_t argument, Index first) {
  if (region.empty())
    return;
  Value column = region.getArgument(argument);
  Emitter e(&region.front().front());
  Operation *shifted = arith::AddIOp::create(e, column, first);
  column.replaceAllUsesExcept(shifted->getResult(0), shifted);
}

namespace {
class MatrixCopier {
public:
  MatrixCopier(KeyedReduceOp op, KernelOutliner &outliner)
      : e(op), op(op), outliner(outliner), matrix(findGather(op).getMemRef()),
        type(findGather(op).getMemRefType()), numRows(e.dim(matrix, 0)) {}

  /// Emits copies of the op, one of which runs.
  void emit();

private:
  Bool isWorthCopying(int64_t leastBytes, int64_t pieceBytes);
  void emitCopy(Index firstColumn, Value copy);
  void emitAligned();
  void emitTiled(int64_t tileWidth);

  Emitter e;
  KeyedReduceOp op;
  KernelOutliner &outliner;
  Value matrix;
  MemRefType type;
  Index numRows;
};
} // namespace

/// Whether the matrix has `leastBytes`, and is read often enough to be copied
/// `pieceBytes` of a row at a time.
Bool MatrixCopier::isWorthCopying(int64_t leastBytes, int64_t pieceBytes) {
  Index bytes = numRows * getRowBytes(type);
  int64_t visits =
      llvm::divideCeilSigned(pieceBytes, kCacheLine) + kSpareVisits;
  Bool isBusy = e.index(op.getNumItems()) / visits >= numRows;
  return isBusy & (bytes - leastBytes).isBelow(kMostCopiedBytes - leastBytes);
}

void MatrixCopier::emitCopy(Index firstColumn, Value copy) {
  Index width = e.dim(copy, 1);
  forEachChunk(e, Chunks(numRows, numRows * getRowWork(width)),
               [&](Index, Index begin, Index end) {
                 forEachRow(e, width, begin, end, [&](Index row) {
                   forEachColumn(e, width, [&](Index j) {
                     e.store(e.load(matrix, {row, firstColumn + j}), copy,
                             {row, j});
                   });
                 });
               });
  outliner.outline(&*std::prev(e.getInsertionPoint()), "copy-matrix");
}

///   if it pays: matrix = an aligned copy of itself
///   reduce from matrix
void MatrixCopier::emitAligned() {
  Index address =
      e.index(memref::ExtractAlignedPointerAsIndexOp::create(e, matrix));
  Bool pays = isWorthCopying(kLeastAlignedBytes, getRowBytes(type));
  pays = pays & ((address & (kCacheLine - 1)) != 0);
  if (pays.getConstant() == false) {
    e.clone(*op);
    return;
  }
  Value copy = e.allocate(type.getElementType(),
                          {e.select(pays, numRows, 0), e.dim(matrix, 1)});
  e.when(pays, [&] { emitCopy(e.index(0), copy); });
  Value source = arith::SelectOp::create(
      e, pays, copy, e.createOrFold<memref::CastOp>(copy.getType(), matrix));
  findGather(cast<KeyedReduceOp>(e.clone(*op))).getMemrefMutable().set(source);
  e.release(copy);
}

///   for each tile: copy = matrix[:, tile]; reduce from copy into dest[:, tile]
void MatrixCopier::emitTiled(int64_t tileWidth) {
  Value copy = e.allocate(type.getElementType(), {numRows, e.index(tileWidth)});
  e.forRange(0, type.getDimSize(1), tileWidth, [&](Index first) {
    emitCopy(first, copy);
    using List = SmallVector<OpFoldResult>;
    Values dests = llvm::map_to_vector(op.getDests(), [&](Value dest) -> Value {
      return memref::SubViewOp::create(
          e, dest, List{e.getIndexAttr(0), first.value},
          List{e.dim(dest, 0).value, e.getIndexAttr(tileWidth)},
          List(2, e.getIndexAttr(1)));
    });
    auto tile = cast<KeyedReduceOp>(e.clone(*op));
    memref::LoadOp gather = findGather(tile);
    tile.getDestsMutable().assign(dests);
    shiftColumn(tile.getValue(), 0, first);
    shiftColumn(tile.getFinish(), op.getInitialState().size() + 1, first);
    gather.getMemrefMutable().set(copy);
    gather.getIndicesMutable()[1].set(tile.getValue().getArgument(0));
  });
  e.release(copy);
}

/// Whether `op` takes its column apart, into a head and a column within that.
static bool hasHeads(KeyedReduceOp op) {
  return llvm::any_of(op.getValue().getArgument(0).getUsers(),
                      llvm::IsaPred<arith::DivUIOp, arith::RemUIOp>);
}

void MatrixCopier::emit() {
  int64_t rowBytes = getRowBytes(type), tiles = kMaxTiles;
  while (rowBytes % (tiles * kLeastTileBytes) != 0 && tiles > 1)
    --tiles;
  // An update in place must not start before all its memory is allocated.
  if (tiles == 1 || !op.getFresh() || hasHeads(op))
    return emitAligned();

  auto suitsOrder = [&] {
    Reduction reduction(e, op);
    if (rowBytes / tiles >= kLeastUnsortedTileBytes)
      return e.boolean(true);
    // Each tile would miss the cache again, to read the items in that order.
    if (op.getOrder())
      return e.boolean(false);
    KeyOrder order = emitSampledOrder(reduction);
    return reduction.emitIsGrouped() | (order.ascends & order.spreads);
  };
  Bool pays = choose(isWorthCopying(kLeastTiledBytes, rowBytes / tiles),
                     suitsOrder, [&] { return e.boolean(false); });
  e.when(
      pays, [&] { emitTiled(type.getDimSize(1) / tiles); },
      [&] { emitAligned(); });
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
    for (KeyedReduceOp op : ops) {
      MatrixCopier(op, outliner).emit();
      op.erase();
    }
  }
};
} // namespace
