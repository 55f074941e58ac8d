//===- LinalgToCPU.cpp - linalg ops as loops on the thread pool -----------===//

#include "Target/CPU/Parallel/Tasks.h"
#include "Target/CPU/Vector/Blocks.h"
#include "Target/CPU/Vector/Polynomials.h"

#include "Builder/Regions.h"
#include "Builder/Types.h"
#include "Target/Passes.h"
#include "Upstream/Copies.h"

#include "mlir/Dialect/Linalg/Transforms/Transforms.h"
#include "mlir/IR/TypeUtilities.h"

namespace mlir::segops {
#define GEN_PASS_DEF_LINALGTOCPUPASS
#include "Target/Passes.h.inc"
} // namespace mlir::segops

using namespace mlir;
using namespace mlir::segops;

static bool isDenseCopy(linalg::LinalgOp op) {
  auto isDense = [](Type type) {
    auto memref = dyn_cast<MemRefType>(type);
    return memref && !memref.getMemorySpace() && memref.getRank() > 0 &&
           memref.getElementType().isIntOrIndexOrFloat() &&
           (memref.getElementType().isIndex() ||
            llvm::isPowerOf2_32(memref.getElementTypeBitWidth())) &&
           memref.areTrailingDimsContiguous(memref.getRank());
  };
  return linalg::isaCopyOpInterface(op) &&
         llvm::all_of(op->getOperandTypes(), isDense);
}

/// The C library's copy need not read the lines that it overwrites.
static void lowerDenseCopy(linalg::LinalgOp op) {
  Emitter e(op);
  Value source = op->getOperand(0), dest = op->getOperand(1);
  int64_t size = getElementSize(getElementTypeOrSelf(dest));
  Index count = e.product(e.dims(dest));
  auto getAddress = [&](Value buffer, Index position) {
    Index base =
        e.index(memref::ExtractAlignedPointerAsIndexOp::create(e, buffer));
    Index offset = e.index(
        memref::ExtractStridedMetadataOp::create(e, buffer).getOffset());
    return LLVM::IntToPtrOp::create(
        e, e.getType<LLVM::LLVMPointerType>(),
        e.integer(e.getI64Type(), base + (offset + position) * size));
  };
  auto copy = [&](Index, Index begin, Index end) {
    Value to = getAddress(dest, begin), from = getAddress(source, begin);
    LLVM::MemmoveOp::create(e, to, from,
                            e.integer(e.getI64Type(), (end - begin) * size),
                            /*isVolatile=*/false);
  };
  cpu::forEachChunk(e, cpu::Chunks(count, cpu::getRowWork(count)), copy,
                    /*mayAlias=*/true);
  op.erase();
}

/// Merges the neighbouring loops of a pointwise op that every operand either
/// walks as one run or lacks. LLVM unrolls short loops, and takes seconds over
/// a deep nest of them.
static linalg::LinalgOp mergeLoops(linalg::LinalgOp op) {
  auto isDense = [](Type type) {
    auto memref = dyn_cast<MemRefType>(type);
    return !memref || (memref.getLayout().isIdentity() &&
                       !llvm::is_contained(memref.getShape(), 0));
  };
  if (op.getNumLoops() < 3 || !op.isAllParallelLoops() ||
      op.hasIndexSemantics() || !llvm::all_of(op->getOperandTypes(), isDense))
    return op;
  SmallVector<AffineMap> maps = op.getIndexingMapsArray();
  if (!llvm::all_of(maps,
                    [](AffineMap map) { return map.isProjectedPermutation(); }))
    return op;
  SmallVector<ReassociationIndices> groups = {{0}};
  for (int64_t loop : llvm::seq<int64_t>(1, op.getNumLoops())) {
    if (!linalg::areDimSequencesPreserved(maps, {{loop - 1, loop}}))
      groups.emplace_back();
    groups.back().push_back(loop);
  }
  llvm::erase_if(groups,
                 [](ArrayRef<int64_t> group) { return group.size() < 2; });
  if (groups.empty())
    return op;
  IRRewriter rewriter(op);
  // Upstream would keep the name of an op, though not its rank.
  if (auto generic = linalg::generalizeNamedOp(rewriter, op);
      succeeded(generic))
    op = *generic;
  if (!isa<linalg::GenericOp>(op))
    return op;
  rewriter.setInsertionPoint(op);
  FailureOr<linalg::CollapseResult> merged =
      linalg::collapseOpIterationDims(op, groups, rewriter);
  if (failed(merged))
    return op;
  op.erase();
  return merged->collapsedOp;
}

/// Up to here LLVM would leave a row to scalar code: it takes longer to prove
/// that the operands do not overlap than vectors would save.
static constexpr int64_t kWidestShortRow = 64;

/// Whether the last loop of `op` is pointwise, perhaps on gathered rows, and
/// LLVM would make slow code of it.
static bool isBetterWidenedHere(linalg::LinalgOp op) {
  auto isPlain = [](Operation &inner) {
    return isa<memref::LoadOp>(inner) || isPure(&inner);
  };
  if (op.getNumLoops() < 2 ||
      !linalg::isParallelIterator(op.getIteratorTypesArray().back()) ||
      !llvm::all_of(op.getBlock()->without_terminator(), isPlain))
    return false;
  int64_t width = op.getStaticLoopRanges().back();
  return width > 1 &&
         (width <= kWidestShortRow || cpu::hasPolynomials(*op.getBlock()));
}

/// Whether `op` is a loop over vectors that does nothing but check them.
static bool onlyChecks(linalg::LinalgOp op) {
  Region &body = op->getRegion(0);
  auto isSafe = [](Operation &inner) {
    return isa<CheckOp>(inner) ||
           (isPure(&inner) && inner.getNumRegions() == 0);
  };
  return op.getNumDpsInits() == 0 && op.getNumLoops() == 1 && hasChecks(body) &&
         llvm::all_of(body.front().without_terminator(), isSafe);
}

/// Runs the body of `loop` only in the blocks where one of its checks fails.
static void checkInBlocks(scf::ForOp loop) {
  Emitter e(loop);
  auto passes = [&](Index i) {
    return inlineRegionUnchecked(e, loop.getRegion(), i.value).second;
  };
  cpu::forEachBlock(
      e, e.index(loop.getLowerBound()), e.index(loop.getUpperBound()), passes,
      [](Index) {},
      [&](Index i) { inlineRegion(e, loop.getRegion(), i.value); });
  loop.erase();
}

static LogicalResult lower(linalg::LinalgOp op, bool parallel) {
  parallel = parallel && !op->getParentOfType<scf::ForallOp>() &&
             !op->getParentOfType<linalg::LinalgOp>();
  if (parallel && isDenseCopy(op)) {
    lowerDenseCopy(op);
    return success();
  }
  op = mergeLoops(op);
  bool isCheck = onlyChecks(op),
       isWidened = parallel && isBetterWidenedHere(op);
  IRRewriter rewriter(op);
  FailureOr<linalg::LinalgLoops> loops = linalg::linalgOpToLoops(rewriter, op);
  if (failed(loops))
    return op.emitOpError("cannot be lowered to loops");
  parallel = parallel && !loops->empty() &&
             linalg::isParallelIterator(op.getIteratorTypesArray().front());
  op.erase();
  if (loops->empty())
    return success();

  auto outer = cast<scf::ForOp>(loops->front());
  Emitter e(outer);
  auto sizes = llvm::map_to_vector(*loops, [&](Operation *loop) {
    return e.index(cast<scf::ForOp>(loop).getUpperBound());
  });
  // An empty op may have any number of rows, and must not walk them.
  Index work = e.product(sizes);
  Index rows = e.select(work == 0, 0, sizes.front());
  if (isWidened)
    setHint(loops->back(), Loop::AlongRow);
  if (!parallel) {
    outer.setUpperBound(rows);
    return success();
  }
  cpu::forEachChunk(
      e, cpu::Chunks(rows, work),
      [&](Index, Index begin, Index end) {
        outer->moveBefore(e.getInsertionBlock(), e.getInsertionPoint());
        outer.setLowerBound(begin);
        outer.setUpperBound(end);
        if (isCheck)
          checkInBlocks(outer);
      },
      /*mayAlias=*/true);
  return success();
}

namespace {
struct LinalgToCPUPass final
    : segops::impl::LinalgToCPUPassBase<LinalgToCPUPass> {
  using Base::Base;

  void runOnOperation() override {
    convertCopiesToLinalg(getOperation());
    SmallVector<linalg::LinalgOp> ops;
    getOperation()->walk([&](linalg::LinalgOp op) {
      if (op.hasPureBufferSemantics())
        ops.push_back(op);
    });
    for (linalg::LinalgOp op : ops)
      if (failed(lower(op, parallel)))
        return signalPassFailure();
  }
};
} // namespace
