//===- TileDenseOps.cpp - Matrix products as tasks ------------------------===//
//
//   parallel for each matrix of the batch, block of it and piece of the sum:
//     the product kernel
//   add the pieces up, in order
//
//===----------------------------------------------------------------------===//

#include "ProductKernel.h"
#include "Target/CPU/Parallel/Tasks.h"

#include "Builder/Products.h"
#include "Target/Passes.h"

#include "mlir/Dialect/Arith/Utils/Utils.h"
#include "mlir/IR/TypeUtilities.h"

namespace mlir::segops {
#define GEN_PASS_DEF_TILEDENSEOPSPASS
#include "Target/Passes.h.inc"
} // namespace mlir::segops

using namespace mlir;
using namespace mlir::segops;
using namespace mlir::segops::cpu;

/// The columns of a task. They are bounded only so that a wide result has
/// several tasks.
static constexpr int64_t kBlockColumns = 512;

/// A small result is cut along its sum too, into pieces of at least this
/// many terms, until there are `kEnoughTasks` or their sums are too large.
static constexpr int64_t kLeastPieceTerms = 1024;
static constexpr int64_t kEnoughTasks = 32;
static constexpr int64_t kMostPartialSums = int64_t{1} << 20;

/// A product with fewer multiplications is not worth the code.
static constexpr int64_t kLeastWork = 4096;

/// A right operand of up to this many elements is given dense rows once, and
/// not by every task.
static constexpr int64_t kLargestRearranged = int64_t{1} << 20;

namespace {
/// The part of one matrix of the result that a task computes.
struct DestBlock {
  Index batch, row, column, numRows, numColumns;
};

class ProductTiler {
public:
  ProductTiler(linalg::LinalgOp op, int64_t registerBytes);
  void emit();

private:
  Matrix getMatrix(OpOperand *operand, unsigned rowLoop, unsigned columnLoop,
                   Index batch);
  Value rearrangeRhs(Scratch &scratch);

  Emitter e;
  linalg::LinalgOp op;
  Type element;
  int64_t registerBytes;
  OpOperand *lhs, *rhs, *dest;
  /// The loops of the matrices; all others are those of the batch.
  unsigned m, n, k;
  SmallVector<unsigned> batchLoops;
  SmallVector<Index> sizes;
};
} // namespace

ProductTiler::ProductTiler(linalg::LinalgOp op, int64_t registerBytes)
    : e(op), op(op), element(getElementTypeOrSelf(op->getOperand(0))),
      registerBytes(registerBytes), lhs(op.getDpsInputOperand(0)),
      rhs(op.getDpsInputOperand(1)), dest(op.getDpsInitOperand(0)) {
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
  Strided array(e, operand->get());
  SmallVector<Index> strides(op.getNumLoops(), e.index(0));
  for (auto [dim, stride] : llvm::enumerate(array.strides))
    strides[op.getMatchingIndexingMap(operand).getDimPosition(dim)] = stride;
  Index offset = array.offset;
  for (unsigned loop : llvm::reverse(batchLoops)) {
    offset = offset + batch % sizes[loop].max(1) * strides[loop];
    batch = batch / sizes[loop].max(1);
  }
  return {array.elements, offset, {strides[rowLoop]}, {strides[columnLoop]}};
}

/// A dense copy of a small right operand that is transposed, as the weights of
/// a layer are; otherwise null.
Value ProductTiler::rearrangeRhs(Scratch &scratch) {
  Matrix given = getMatrix(rhs, k, n, e.index(0));
  if (!batchLoops.empty() || given.columns.stride.getConstant() == 1 ||
      (sizes[k] * sizes[n] <= kLargestRearranged).getConstant() != true ||
      (sizes[m] <= kBlockRows).getConstant() == true)
    return nullptr;
  Value copy = scratch.allocate(element, {sizes[k], sizes[n]});
  e.forRange(0, sizes[k], Loop::Rolled, [&](Index term) {
    e.forRange(0, sizes[n], Loop::Rolled, [&](Index column) {
      e.store(given.load(term, column), copy, {term, column});
    });
  });
  return copy;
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
  if ((sizes[k] < 2 * kLeastPieceTerms).getConstant() == true)
    numPieces = e.index(1);
  Index pieceTerms = sizes[k].ceilDiv(numPieces);
  Scratch scratch(e);
  // The first piece adds to the destination itself.
  Value partials = scratch.allocate(element, {(numPieces - 1) * numSums});
  auto getPartial = [&](Index piece, Index batch) -> Matrix {
    return {Strided(e, partials).elements,
            (piece - 1) * numSums + batch * sizes[m] * sizes[n],
            {sizes[n]},
            {e.index(1)}};
  };
  Value denseRhs = rearrangeRhs(scratch);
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
    Bool isFirst = (numPieces == 1) | (piece == 0);
    e.when(!isFirst, [&] {
      emitClear(own.from(block.row, block.column), block.numRows,
                block.numColumns);
    });
    to = Matrix::select(isFirst, to, own);
    Index first = piece * pieceTerms;
    Matrix right = denseRhs ? Strided(e, denseRhs).getMatrix()
                            : getMatrix(rhs, k, n, block.batch);
    ProductKernel kernel(e, element, sizes[m], sizes[n], registerBytes);
    kernel.emit(getMatrix(lhs, m, k, block.batch).from(block.row, first),
                right.from(first, block.column),
                to.from(block.row, block.column), block.numRows,
                block.numColumns, (sizes[k] - first).min(pieceTerms));
  });
  e.when(numPieces > 1, [&] {
    forEachBlock(e.index(1), [&](const DestBlock &block, Index) {
      emitSumOfPieces(
          getMatrix(dest, m, n, block.batch).from(block.row, block.column),
          getPartial(e.index(1), block.batch).from(block.row, block.column),
          numSums, numPieces - 1, block.numRows, block.numColumns);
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
  using Base::Base;

  void runOnOperation() override {
    getOperation()->walk([&](GroupedProductOp op) {
      if (!op.hasPureBufferSemantics()) {
        op.emitOpError("must be bufferized for the CPU lowering");
        return signalPassFailure();
      }
      emitGroupedProduct(op, registerBytes);
      op.erase();
    });
    SmallVector<linalg::LinalgOp> ops;
    getOperation()->walk([&](linalg::LinalgOp op) {
      if (isWorthTiling(op))
        ops.push_back(op);
    });
    for (linalg::LinalgOp op : ops) {
      ProductTiler(op, registerBytes).emit();
      op.erase();
    }
  }
};
} // namespace
