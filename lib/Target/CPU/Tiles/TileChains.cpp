//===- TileChains.cpp - Chains of ops on tiles of their rows --------------===//
//
//   for each piece of the rows:           // these become tasks
//     for each tile of the piece:
//       each op of the chain, on that tile
//       store the rows that something else reads
//       add to the piece's own sums over rows
//   add the pieces' sums up, in order
//
// Tiles and pieces depend on the shapes alone, and so do the bits of a sum.
//
//===----------------------------------------------------------------------===//

#include "Chains.h"
#include "RowUses.h"

#include "Builder/Generics.h"
#include "Builder/Numbers.h"
#include "Builder/Products.h"
#include "Builder/Types.h"
#include "Target/CPU/Dense/ProductKernel.h"
#include "Target/Passes.h"

#include "mlir/Dialect/Bufferization/IR/Bufferization.h"
#include "mlir/IR/TypeUtilities.h"

namespace mlir::segops {
#define GEN_PASS_DEF_TILECHAINSPASS
#include "Target/Passes.h.inc"
} // namespace mlir::segops

using namespace mlir;
using namespace mlir::segops;
using namespace mlir::segops::cpu;

/// Those of a tile's widest rows. A few such buffers fit in a level-2 cache.
static constexpr int64_t kTileBytes = int64_t{64} << 10;

/// A tile has a multiple of this many rows, as the product kernel takes them,
/// and twice as many at least, to pay for that kernel's panels.
static constexpr int64_t kRowsAtOnce = 24;

/// A piece has a workspace, and sums that must be cleared and added up.
static constexpr int64_t kLeastTilesInPiece = 2, kLeastTilesInSummedPiece = 8;
static constexpr int64_t kMostPieces = 256, kMostSummedPieces = 64;

namespace {
class ChainTiler {
public:
  explicit ChainTiler(const Chain &chain);
  void emit();

private:
  bool isReadElsewhere(Value tensor) const;
  int64_t chooseTileRows() const;
  Value emitRowsOf(Value tensor, Tile tile, Value target = nullptr);
  OpOperand *findFirstInit(Operation *op) const;
  Values emitTile(Tile tile, ValueRange before);
  Values emitPiece(Index piece, Index begin, Index end, ValueRange before);
  Value emitSumOfPieces(Operation *op, Value pieces);

  const Chain &chain;
  Emitter e;
  DenseSet<OpOperand *> rowUses;
  /// The ops whose results the loops carry, in this order.
  SmallVector<Operation *> stored, sums;
  int64_t tileRows;
  /// The current tile of each result.
  DenseMap<Value, Value> tiles;
};
} // namespace

ChainTiler::ChainTiler(const Chain &chain) : chain(chain), e(chain.front()) {
  for (Operation *op : chain) {
    RowUses own = *RowUses::find(op);
    rowUses.insert_range(own.uses);
    if (own.isSum)
      sums.push_back(op);
  }
  for (Operation *op : chain)
    if (!llvm::is_contained(sums, op) && isReadElsewhere(op->getResult(0)))
      stored.push_back(op);
  tileRows = chooseTileRows();
}

bool ChainTiler::isReadElsewhere(Value tensor) const {
  return llvm::any_of(tensor.getUses(), [&](OpOperand &use) {
    Operation *user = use.getOwner();
    return isRowView(user) ? isReadElsewhere(user->getResult(0))
                           : !rowUses.contains(&use);
  });
}

int64_t ChainTiler::chooseTileRows() const {
  int64_t rows = kBlockRows;
  for (OpOperand *use : rowUses) {
    RankedTensorType type = getTensorType(use->get());
    rows = std::min(
        rows, kTileBytes / getElementSize(type.getElementType()) /
                  ShapedType::getNumElements(type.getShape().drop_front()));
  }
  return std::max<int64_t>(rows / kRowsAtOnce, 2) * kRowsAtOnce;
}

/// Rows that are blank or filled are made anew, in `target` if that is given.
Value ChainTiler::emitRowsOf(Value tensor, Tile tile, Value target) {
  if (Value known = tiles.lookup(tensor))
    return known;
  Operation *op = tensor.getDefiningOp();
  if (target && isa_and_present<tensor::EmptyOp>(op))
    return target;
  if (isRowView(op))
    return emitViewOfTile(e, op, emitRowsOf(op->getOperand(0), tile), tile);
  if (!isa_and_present<tensor::EmptyOp, linalg::FillOp>(op))
    return emitRows(e, tensor, tile.first, tile.count);
  SmallVector<Index> sizes = e.dims(tensor);
  sizes.front() = tile.count;
  Value blank =
      target ? target : emitEmpty(e, getElementTypeOrSelf(tensor), sizes);
  auto fill = dyn_cast<linalg::FillOp>(op);
  return fill ? linalg::FillOp::create(e, fill.value(), blank).getResult(0)
              : blank;
}

/// The operand in whose buffer the result of `op` will be, or null.
OpOperand *ChainTiler::findFirstInit(Operation *op) const {
  auto writer = dyn_cast<DestinationStyleOpInterface>(op);
  if (!writer)
    return nullptr;
  OpOperand *init = writer.getDpsInitOperand(0);
  Operation *earlier = init->get().getDefiningOp();
  return chain.contains(earlier) && earlier->hasOneUse()
             ? findFirstInit(earlier)
             : init;
}

Values ChainTiler::emitTile(Tile tile, ValueRange before) {
  DenseMap<OpOperand *, Value> targets;
  for (auto [op, whole] : llvm::zip_first(stored, before))
    targets[findFirstInit(op)] = emitRows(e, whole, tile.first, tile.count);
  Values after = before;
  MutableArrayRef<Value> totals = MutableArrayRef(after).take_back(sums.size());
  for (Operation *op : chain) {
    auto getRows = [&](OpOperand &use) {
      return emitRowsOf(use.get(), tile, targets.lookup(&use));
    };
    if (auto *sum = llvm::find(sums, op); sum != sums.end()) {
      Value &total = totals[sum - sums.begin()];
      total = emitOnTile(e, op, tile, getRows, total);
    } else {
      tiles[op->getResult(0)] = emitOnTile(e, op, tile, getRows, nullptr);
    }
  }
  for (auto [op, whole] : llvm::zip_first(stored, after)) {
    auto place = emitRows(e, whole, tile.first, tile.count)
                     .getDefiningOp<tensor::ExtractSliceOp>();
    whole = tensor::InsertSliceOp::create(
        e, tiles.at(op->getResult(0)), whole, place.getMixedOffsets(),
        place.getMixedSizes(), place.getMixedStrides());
  }
  return after;
}

Values ChainTiler::emitPiece(Index piece, Index begin, Index end,
                             ValueRange before) {
  Values start = before;
  SmallVector<tensor::ExtractSliceOp> places;
  for (auto [op, total] :
       llvm::zip_equal(sums, MutableArrayRef(start).take_back(sums.size()))) {
    RankedTensorType type = getTensorType(op->getResult(0));
    auto all = emitRows(e, total, piece, e.index(1))
                   .getDefiningOp<tensor::ExtractSliceOp>();
    places.push_back(tensor::ExtractSliceOp::create(
        e, type, total, all.getMixedOffsets(), all.getMixedSizes(),
        all.getMixedStrides()));
    total = linalg::FillOp::create(e, emitFloat(e, type.getElementType(), -0.0),
                                   places.back().getResult())
                .getResult(0);
  }
  Values after =
      e.fold(begin, end, tileRows, start, [&](Index first, ValueRange carried) {
        return emitTile({first, (end - first).min(tileRows)}, carried);
      });
  for (auto [place, total] :
       llvm::zip_equal(places, MutableArrayRef(after).take_back(sums.size())))
    total = tensor::InsertSliceOp::create(
        e, total, place.getSource(), place.getMixedOffsets(),
        place.getMixedSizes(), place.getMixedStrides());
  return after;
}

Value ChainTiler::emitSumOfPieces(Operation *op, Value pieces) {
  Indexed all = withOwnLoops(pieces);
  GenericBuilder generic(e);
  Scalar term = {&e, generic.read(all)};
  Scalar total = {&e,
                  generic.update({cast<linalg::LinalgOp>(op).getDpsInits()[0],
                                  all.map.dropResult(0)})};
  generic.emitInBody([&] { total = total + term; });
  return generic.finish(total.value).front();
}

/// Transposes a layer's weights once, before `first`, and not for each tile.
static void straightenWeights(Operation *op, Operation *first) {
  auto product = dyn_cast<linalg::LinalgOp>(op);
  if (!isa<linalg::ContractOp, linalg::GenericOp, linalg::MatmulOp>(op) ||
      !needsProductKernel(op) || product.getNumLoops() != 3)
    return;
  unsigned rowLoop = RowUses::find(op)->loop;
  SmallVector<AffineMap> maps = product.getIndexingMapsArray();
  for (auto [use, map] : llvm::zip_first(product.getDpsInputOperands(), maps)) {
    if (map.isFunctionOfDim(rowLoop) ||
        maps.back().isFunctionOfDim(map.getDimPosition(1)))
      continue;
    Emitter e(first);
    use->set(emitTranspose(e, use->get(), {1, 0}));
    map = map.getSubMap({1, 0});
  }
  op->setAttr("indexing_maps", Builder(op).getAffineMapArrayAttr(maps));
}

void ChainTiler::emit() {
  for (Operation *op : chain)
    straightenWeights(op, chain.front());
  Index numRows = e.dim(RowUses::find(chain.front())->uses.front()->get(), 0);
  Index pieceRows =
      numRows
          .ceilDiv(tileRows * (sums.empty() ? kMostPieces : kMostSummedPieces))
          .max(sums.empty() ? kLeastTilesInPiece : kLeastTilesInSummedPiece) *
      tileRows;
  Index numPieces = numRows.ceilDiv(pieceRows);

  Values blanks;
  for (Operation *op : llvm::concat<Operation *>(stored, sums)) {
    RankedTensorType type = getTensorType(op->getResult(0));
    bool isSum = blanks.size() >= stored.size();
    SmallVector<Index> sizes = {isSum ? numPieces : numRows};
    for (int64_t size : type.getShape().drop_front(isSum ? 0 : 1))
      sizes.push_back(e.index(size));
    // Unlike two `tensor.empty`, two of these never become one.
    auto [shape, dynamicSizes] = splitSizes(sizes);
    blanks.push_back(bufferization::AllocTensorOp::create(e, type.clone(shape),
                                                          dynamicSizes));
  }
  Values results =
      e.fold(0, numPieces, blanks, [&](Index piece, ValueRange before) {
        e.getInsertionBlock()->getParentOp()->setAttr(kTilesAttrName,
                                                      e.getUnitAttr());
        Index begin = piece * pieceRows;
        return emitPiece(piece, begin, (begin + pieceRows).min(numRows),
                         before);
      });
  for (auto [op, whole] : llvm::zip_first(stored, results))
    op->getResult(0).replaceAllUsesWith(
        emitCast(e, whole, getTensorType(op->getResult(0)).getShape()));
  for (auto [op, pieces] :
       llvm::zip_equal(sums, ArrayRef(results).take_back(sums.size())))
    op->getResult(0).replaceAllUsesWith(emitSumOfPieces(op, pieces));
}

/// A read of a tensor must not pass a write to the memory that holds it.
static bool usesMemory(Block &block) {
  return block
      .walk([](Operation *op) {
        return llvm::any_of(op->getOperandTypes(),
                            llvm::IsaPred<BaseMemRefType>)
                   ? WalkResult::interrupt()
                   : WalkResult::advance();
      })
      .wasInterrupted();
}

namespace {
struct TileChainsPass final : segops::impl::TileChainsPassBase<TileChainsPass> {
  void runOnOperation() override {
    SetVector<Block *> blocks;
    getOperation()->walk([&](linalg::LinalgOp op) {
      if (needsProductKernel(op) &&
          isa<func::FuncOp, scf::ForOp, scf::IfOp, scf::WhileOp>(
              op->getParentOp()))
        blocks.insert(op->getBlock());
    });
    // The ops that are replaced are left for the next pass to erase.
    for (Block *block : blocks)
      if (!usesMemory(*block))
        for (const Chain &chain : gatherChains(*block))
          ChainTiler(chain).emit();
  }
};
} // namespace
