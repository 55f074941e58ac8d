//===- LinalgToCPU.cpp - linalg ops as loops on the thread pool -----------===//

#include "Tasks.h"

#include "Support/Copies.h"
#include "Support/Types.h"
#include "Target/Passes.h"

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

static LogicalResult lower(linalg::LinalgOp op, bool parallel) {
  parallel = parallel && !op->getParentOfType<scf::ForallOp>() &&
             !op->getParentOfType<linalg::LinalgOp>();
  if (parallel && isDenseCopy(op)) {
    lowerDenseCopy(op);
    return success();
  }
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
  outer.walk([&](scf::ForOp row) {
    if (row->hasAttr(kRowAttrName) &&
        outer.isDefinedOutsideOfLoop(row.getUpperBound()))
      work = work * cpu::getRowWork(e.index(row.getUpperBound()));
  });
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
