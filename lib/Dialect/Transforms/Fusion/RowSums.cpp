//===- RowSums.cpp - Fusing gathers into a sum along rows -----------------===//

#include "Fusion.h"

#include "Dialect/Transforms/Passes.h"
#include "Support/Products.h"
#include "Support/Types.h"

#include "mlir/Dialect/Arith/Utils/Utils.h"
#include "mlir/Dialect/Linalg/Utils/Utils.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"

namespace mlir::segops {
#define GEN_PASS_DEF_FUSEROWSUMSPASS
#include "Dialect/Transforms/Passes.h.inc"
} // namespace mlir::segops

using namespace mlir;
using namespace mlir::segops;

static linalg::LinalgOp getPointwiseProducer(Value tensor) {
  Operation *producer = skipReshapes(tensor).getDefiningOp();
  return isPointwise(producer) ? cast<linalg::LinalgOp>(producer) : nullptr;
}

/// Whether `op`, or a pointwise op that leads to it, is a gather.
static bool readsGatheredRows(linalg::LinalgOp op) {
  SetVector<Operation *> ops;
  ops.insert(op);
  for (size_t next = 0; next < ops.size(); ++next) {
    auto each = cast<linalg::LinalgOp>(ops[next]);
    if (!isHostOp(each) &&
        !each.getBlock()->getOps<tensor::ExtractOp>().empty())
      return true;
    for (Value input : each.getDpsInputs())
      if (linalg::LinalgOp producer = getPointwiseProducer(input))
        ops.insert(producer);
  }
  return false;
}

/// Whether `op` reduces its last loop alone, along the rows of its inputs, and
/// reads no computed element twice.
static bool reducesRows(linalg::LinalgOp op) {
  unsigned numLoops = op.getNumLoops();
  if (!op.hasPureTensorSemantics() || op->getNumResults() != 1 ||
      op.getNumReductionLoops() != 1 || isMatrixProduct(op) ||
      !linalg::isReductionIterator(op.getIteratorTypesArray().back()) ||
      llvm::is_contained(op.getDpsInputs(), op.getDpsInits()[0]))
    return false;
  AffineMap all = AffineMap::getMultiDimIdentityMap(numLoops, op.getContext());
  auto isAlongRows = [&](OpOperand *input) {
    AffineMap map = op.getMatchingIndexingMap(input);
    if (getPointwiseProducer(input->get()))
      return map == all;
    return !map.isFunctionOfDim(numLoops - 1) ||
           map.getResults().back() == all.getResults().back();
  };
  return op.getIndexingMapsArray().back() == all.dropResult(numLoops - 1) &&
         llvm::all_of(op.getDpsInputOperands(), isAlongRows);
}

/// Whether `op` only adds to its result. Halves would round too differently in
/// another order.
static bool isSum(linalg::LinalgOp op) {
  Value before = op.getRegionOutputArgs()[0];
  Value after = op.getBlock()->getTerminator()->getOperand(0);
  Operation *add = after.getDefiningOp();
  return isa_and_present<arith::AddFOp, arith::AddIOp>(add) &&
         before.hasOneUse() && after.hasOneUse() &&
         llvm::is_contained(add->getOperands(), before) &&
         getArithmeticType(after.getType()) == after.getType();
}

static bool gainsByFusion(linalg::LinalgOp op) {
  return reducesRows(op) && canJoinKernel(op) &&
         ((op.getNumLoops() > 1 && readsGatheredRows(op)) ||
          (!isHostOp(op) && isSum(op)));
}

static void fuse(linalg::LinalgOp op) {
  Emitter e(op);
  Value init = op.getDpsInits()[0];
  int64_t rank = op.getNumLoops() - 1;
  Index length = e.index(getValueOrCreateConstantIndexOp(
      e, e.getLoc(), op.createLoopRanges(e, e.getLoc()).back().size));
  auto sums = linalg::GenericOp::create(
      e, init.getType(), ValueRange(), init, e.getMultiDimIdentityMap(rank),
      SmallVector<utils::IteratorType>(rank, utils::IteratorType::parallel));
  Block *block = e.createBlock(
      &sums.getRegion(), {}, getTensorType(init).getElementType(), e.getLoc());
  Values loops =
      llvm::map_to_vector(llvm::seq(rank), [&](int64_t dim) -> Value {
        return linalg::IndexOp::create(e, dim);
      });
  Value sum = e.fold(
      0, length, {block->getArgument(0)}, [&](Index column, ValueRange before) {
        loops.push_back(column);
        return Values{inlineIteration(e, op, loops, init, before[0])};
      })[0];
  linalg::YieldOp::create(e, sum);
  auto loop = sum.getDefiningOp<scf::ForOp>();
  if (isSum(op))
    loop->setAttr(kRowAttrName, e.getUnitAttr());
  IRRewriter(op).replaceOp(op, sums);
  absorbProducers(loop.getRegion(),
                  [&](Value index) { return index == loops.front(); });
}

namespace {
struct FuseRowSumsPass final
    : segops::impl::FuseRowSumsPassBase<FuseRowSumsPass> {
  void runOnOperation() override {
    SmallVector<linalg::LinalgOp> ops;
    getOperation()->walk([&](linalg::LinalgOp op) {
      if (gainsByFusion(op))
        ops.push_back(op);
    });
    // Backwards, so that no sum is taken for a pointwise op of a later one.
    llvm::for_each(llvm::reverse(ops), fuse);
  }
};
} // namespace
