//===- TileDenseOps.cpp - Matrix products for caches and registers --------===//
//
//   parallel for each matrix of the batch, block of it and piece of the sum:
//     for each run of terms, and each vector of columns:
//       panel = a dense copy of that part of rhs
//       for each tile of rows:
//         sums = lhs[tile, run] x panel     // linalg.matmul, in registers
//         dest[tile, columns] += sums
//   add the pieces up, in order
//
// Each step is a linalg op on views. Upstream's tiling and vectoriser make the
// code of those that have static sizes.
//
//===----------------------------------------------------------------------===//

#include "Target/CPU/Hints.h"
#include "Target/CPU/Parallel/Tasks.h"

#include "Builder/Numbers.h"
#include "Builder/Products.h"
#include "Builder/Types.h"
#include "Target/Passes.h"

#include "mlir/Dialect/Arith/Utils/Utils.h"
#include "mlir/Dialect/Linalg/Transforms/Transforms.h"
#include "mlir/Dialect/SCF/Transforms/TileUsingInterface.h"
#include "mlir/IR/TypeUtilities.h"

namespace mlir::segops {
#define GEN_PASS_DEF_TILEDENSEOPSPASS
#include "Target/Passes.h.inc"
} // namespace mlir::segops

using namespace mlir;
using namespace mlir::segops;
using namespace mlir::segops::cpu;

/// A tile of sums is this many rows of one vector, which is 12 of the 16
/// registers of AVX2.
static constexpr int64_t kTileRows = 6;

/// The terms of a run. Its panel takes half of a level-1 cache.
static constexpr int64_t kRunTerms = 256;

/// The rows of a task. They stay in a level-2 cache, and each panel serves all.
static constexpr int64_t kBlockRows = 32 * kTileRows;

/// Its columns. They are bounded only so that a wide result has several tasks.
static constexpr int64_t kBlockColumns = 512;

/// A small result is cut along its sum too, into pieces of at least this
/// many terms, until there are `kEnoughTasks` or their sums are too large.
static constexpr int64_t kLeastPieceTerms = 4 * kRunTerms;
static constexpr int64_t kEnoughTasks = 32;
static constexpr int64_t kMostPartialSums = int64_t{1} << 20;

/// A product with fewer multiplications is not worth the code.
static constexpr int64_t kLeastWork = 4096;

namespace {
/// A strided view that is cheap to take apart.
struct Matrix {
  Value buffer;
  Index offset;
  std::array<Index, 2> strides;

  Matrix from(IndexOperand row, IndexOperand column) const {
    return {buffer, offset + strides[0] * row + strides[1] * column, strides};
  }
  Value view(IndexOperand rows, IndexOperand columns) const;
};

/// The part of one matrix of the result that a task computes.
struct DestBlock {
  Index batch, row, column, numRows, numColumns;

  Value view(const Matrix &whole) const {
    return whole.from(row, column).view(numRows, numColumns);
  }
};

class ProductTiler {
public:
  explicit ProductTiler(linalg::LinalgOp op);
  void emit();

private:
  Matrix getMatrix(OpOperand *operand, unsigned rowLoop, unsigned columnLoop,
                   Index batch);
  void emitBlock(Matrix lhs, Matrix rhs, Matrix dest, const DestBlock &block,
                 Index numTerms);
  void emitTile(Value lhs, Value panel, Matrix dest, Index numColumns,
                Value sums);

  Emitter e;
  linalg::LinalgOp op;
  Type element;
  int64_t lanes;
  OpOperand *lhs, *rhs, *dest;
  /// The loops of the matrices; all others are those of the batch.
  unsigned m, n, k;
  SmallVector<unsigned> batchLoops;
  SmallVector<Index> sizes;
};
} // namespace

Value Matrix::view(IndexOperand rows, IndexOperand columns) const {
  Emitter &e = *offset.e;
  SmallVector<OpFoldResult> sizes =
      getAsOpFoldResult(ValueRange{rows.get(e).value, columns.get(e).value});
  SmallVector<OpFoldResult> steps =
      getAsOpFoldResult(ValueRange{strides[0].value, strides[1].value});
  auto type = MemRefType::get(
      decomposeMixedValues(sizes).first, getElementTypeOrSelf(buffer),
      StridedLayoutAttr::get(e.getContext(), ShapedType::kDynamic,
                             decomposeMixedValues(steps).first));
  return memref::ReinterpretCastOp::create(e, type, buffer, offset.value, sizes,
                                           steps);
}

/// Replaces `op` with vector ops if its sizes are static and its rows dense.
static void vectorizeIfStatic(Operation *op) {
  auto isDense = [](Type type) {
    auto memref = dyn_cast<MemRefType>(type);
    return !memref || (memref.hasStaticShape() && memref.isLastDimUnitStride());
  };
  IRRewriter rewriter(op);
  if (llvm::all_of(op->getOperandTypes(), isDense) &&
      succeeded(linalg::vectorize(rewriter, op)))
    op->erase();
}

ProductTiler::ProductTiler(linalg::LinalgOp op)
    : e(op), op(op), element(getElementTypeOrSelf(op->getOperand(0))),
      lanes(kVectorBytes / getElementSize(element)),
      lhs(op.getDpsInputOperand(0)), rhs(op.getDpsInputOperand(1)),
      dest(op.getDpsInitOperand(0)) {
  linalg::ContractionDimensions dims = *linalg::inferContractionDims(op);
  m = dims.m.back(), n = dims.n.back(), k = dims.k.front();
  // Vectors run along the rows of the destination.
  AffineMap map = op.getMatchingIndexingMap(dest);
  if (map.getDimPosition(map.getNumResults() - 1) == m) {
    std::swap(lhs, rhs);
    std::swap(m, n);
  }
  for (Range range : op.createLoopRanges(e, e.getLoc()))
    sizes.push_back(
        e.index(getValueOrCreateConstantIndexOp(e, e.getLoc(), range.size)));
  for (unsigned loop : llvm::seq(op.getNumLoops()))
    if (loop != m && loop != n && loop != k)
      batchLoops.push_back(loop);
}

Matrix ProductTiler::getMatrix(OpOperand *operand, unsigned rowLoop,
                               unsigned columnLoop, Index batch) {
  auto layout = memref::ExtractStridedMetadataOp::create(e, operand->get());
  SmallVector<Index> strides(op.getNumLoops(), e.index(0));
  for (auto [dim, stride] : llvm::enumerate(layout.getConstifiedMixedStrides()))
    strides[op.getMatchingIndexingMap(operand).getDimPosition(dim)] =
        e.index(getValueOrCreateConstantIndexOp(e, e.getLoc(), stride));
  Index offset = e.index(layout.getOffset());
  for (unsigned loop : llvm::reverse(batchLoops)) {
    offset = offset + batch % sizes[loop].max(1) * strides[loop];
    batch = batch / sizes[loop].max(1);
  }
  return {
      layout.getBaseBuffer(), offset, {strides[rowLoop], strides[columnLoop]}};
}

void ProductTiler::emitTile(Value lhs, Value panel, Matrix dest,
                            Index numColumns, Value sums) {
  vectorizeIfStatic(
      linalg::FillOp::create(e, emitFloat(e, element, -0.0), sums));
  Operation *product =
      linalg::MatmulOp::create(e, ValueRange{lhs, panel}, sums);
  IRRewriter rewriter(product);
  auto oneTerm = scf::SCFTilingOptions().setTileSizes(
      getAsIndexOpFoldResult(e.getContext(), {0, 0, 1}));
  auto tiled =
      scf::tileUsingSCF(rewriter, cast<TilingInterface>(product), oneTerm);
  assert(succeeded(tiled) && "a matmul can be tiled");
  product->erase();
  Operation *step = tiled->tiledOps.front();
  rewriter.setInsertionPoint(step);
  if (succeeded(linalg::vectorize(rewriter, step, {}, {}, false, false, false,
                                  /*createNamedContraction=*/true)))
    step->erase();

  Index numRows = e.dim(sums, 0);
  auto add = [&](Index width) {
    Value to = dest.view(numRows, width);
    Matrix own = {sums, e.index(0), {e.index(lanes), e.index(1)}};
    vectorizeIfStatic(
        linalg::AddOp::create(e, ValueRange{to, own.view(numRows, width)}, to));
  };
  e.when(
      numColumns == lanes, [&] { add(e.index(lanes)); },
      [&] { add(numColumns); });
}

void ProductTiler::emitBlock(Matrix lhs, Matrix rhs, Matrix dest,
                             const DestBlock &block, Index numTerms) {
  auto emitLocal = [&](int64_t rows) -> Value {
    OpBuilder::InsertionGuard guard(e);
    e.setInsertionPointToStart(e.getBlock());
    return memref::AllocaOp::create(e, MemRefType::get({rows, lanes}, element),
                                    e.getI64IntegerAttr(kCacheLine));
  };
  Matrix panel = {
      emitLocal(kRunTerms), e.index(0), {e.index(lanes), e.index(1)}};
  Value tileSums = emitLocal(kTileRows), rowSums = emitLocal(1);
  Index tiledRows = block.numRows - block.numRows % kTileRows;

  auto emitPanel = [&](Index first, Index length, Index column) {
    Index width = (sizes[n] % lanes).getConstant() == 0
                      ? e.index(lanes)
                      : (block.numColumns - column).min(lanes);
    e.forRange(0, length, Loop::Rolled, [&](Index term) {
      auto copy = [&](Index count) {
        vectorizeIfStatic(linalg::CopyOp::create(
            e, rhs.from(first + term, column).view(1, count),
            panel.from(term, 0).view(1, count)));
      };
      e.when(
          width == lanes, [&] { copy(e.index(lanes)); },
          [&] {
            vectorizeIfStatic(linalg::FillOp::create(
                e, e.constant(element, 0), panel.from(term, 0).view(1, lanes)));
            copy(width);
          });
    });
    auto emitTiles = [&](IndexOperand begin, Index end, Value sums) {
      Index height = e.dim(sums, 0);
      e.forRange(begin, end, {height, Loop::Rolled}, [&](Index row) {
        emitTile(lhs.from(row, first).view(height, length),
                 panel.view(length, lanes), dest.from(row, column), width,
                 sums);
      });
    };
    emitTiles(0, tiledRows, tileSums);
    emitTiles(tiledRows, block.numRows, rowSums);
  };
  e.forRange(0, numTerms, {kRunTerms, Loop::Rolled}, [&](Index first) {
    Index length = (numTerms - first).min(kRunTerms);
    e.forRange(0, block.numColumns, {lanes, Loop::Rolled},
               [&](Index column) { emitPanel(first, length, column); });
  });
}

void ProductTiler::emit() {
  Index numMatrices = e.index(1);
  for (unsigned loop : batchLoops)
    numMatrices = sizes[loop] * numMatrices;
  Index numSums = numMatrices * sizes[m] * sizes[n];
  Index blocksAcross = sizes[n].ceilDiv(kBlockColumns).max(1);
  Index blocksPerMatrix = sizes[m].ceilDiv(kBlockRows).max(1) * blocksAcross;
  // An empty product may have any number of rows, and must not walk them.
  Index numBlocks = e.select(numSums == 0, 0, numMatrices * blocksPerMatrix);
  Index numPieces = (sizes[k] / kLeastPieceTerms)
                        .min(e.index(kEnoughTasks) / numBlocks.max(1))
                        .min(e.index(kMostPartialSums) / numSums.max(1))
                        .max(1);
  Index pieceTerms = sizes[k].ceilDiv(numPieces);
  Scratch scratch(e);
  // The first piece adds to the destination itself.
  Value partials = scratch.allocate(element, {(numPieces - 1) * numSums});
  Value base =
      memref::ExtractStridedMetadataOp::create(e, partials).getBaseBuffer();
  auto getPartial = [&](Index piece, Index batch) -> Matrix {
    return {base,
            (piece - 1) * numSums + batch * sizes[m] * sizes[n],
            {sizes[n], e.index(1)}};
  };
  auto forEachBlock = [&](Index copies,
                          function_ref<void(const DestBlock &, Index)> body) {
    auto run = [&](Index task) {
      Index number = task / copies, place = number % blocksPerMatrix;
      Index row = place / blocksAcross * kBlockRows;
      Index column = place % blocksAcross * kBlockColumns;
      Index numRows = (sizes[m] - row).min(kBlockRows);
      Index numColumns = (sizes[n] - column).min(kBlockColumns);
      body({number / blocksPerMatrix, row, column, numRows, numColumns},
           task % copies);
    };
    forEachTask(e, numBlocks * copies, run, /*mayAlias=*/true);
  };

  forEachBlock(numPieces, [&](const DestBlock &block, Index piece) {
    Matrix to = getMatrix(dest, m, n, block.batch);
    Matrix own = getPartial(piece, block.batch);
    Bool isFirst = piece == 0;
    e.when(!isFirst, [&] {
      linalg::FillOp::create(e, emitFloat(e, element, -0.0), block.view(own));
    });
    auto pick = [&](Index first, Index later) {
      return isEqualConstantIntOrValue(first.value, later.value)
                 ? first
                 : e.select(isFirst, first, later);
    };
    to = {emitSelect(isFirst, to.buffer, own.buffer),
          pick(to.offset, own.offset),
          {pick(to.strides[0], own.strides[0]),
           pick(to.strides[1], own.strides[1])}};
    Index first = piece * pieceTerms;
    Matrix left = getMatrix(lhs, m, k, block.batch).from(block.row, first);
    Matrix right = getMatrix(rhs, k, n, block.batch).from(first, block.column);
    emitBlock(left, right, to.from(block.row, block.column), block,
              (sizes[k] - first).min(pieceTerms));
  });
  e.when(numPieces > 1, [&] {
    forEachBlock(e.index(1), [&](const DestBlock &block, Index) {
      Value to = block.view(getMatrix(dest, m, n, block.batch));
      e.forRange(1, numPieces, Loop::Rolled, [&](Index piece) {
        Value own = block.view(getPartial(piece, block.batch));
        linalg::AddOp::create(e, ValueRange{to, own}, to);
      });
    });
  });
}

static bool isWorthTiling(linalg::LinalgOp op) {
  auto isPlain = [](Type type) {
    auto memref = dyn_cast<MemRefType>(type);
    return memref && memref.isStrided() && !memref.getMemorySpace();
  };
  double work = 1;
  for (int64_t size : op.getStaticLoopRanges())
    work *=
        static_cast<double>(ShapedType::isDynamic(size) ? kLeastWork : size);
  return isMatrixProduct(op) && llvm::all_of(op->getOperandTypes(), isPlain) &&
         work >= kLeastWork && !op->getParentOfType<linalg::LinalgOp>();
}

namespace {
struct TileDenseOpsPass final
    : segops::impl::TileDenseOpsPassBase<TileDenseOpsPass> {
  void runOnOperation() override {
    SmallVector<linalg::LinalgOp> ops;
    getOperation()->walk([&](linalg::LinalgOp op) {
      if (isWorthTiling(op))
        ops.push_back(op);
    });
    for (linalg::LinalgOp op : ops) {
      ProductTiler(op).emit();
      op.erase();
    }
  }
};
} // namespace
