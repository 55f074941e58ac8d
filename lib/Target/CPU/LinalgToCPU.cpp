//===- LinalgToCPU.cpp - linalg ops as loops on the thread pool -----------===//

#include "Tasks.h"

#include "Support/Copies.h"
#include "Target/Passes.h"

#include "mlir/Dialect/Linalg/Transforms/Transforms.h"

namespace mlir::segops {
#define GEN_PASS_DEF_LINALGTOCPUPASS
#include "Target/Passes.h.inc"
} // namespace mlir::segops

using namespace mlir;
using namespace mlir::segops;

static LogicalResult lower(linalg::LinalgOp op, bool parallel) {
  IRRewriter rewriter(op);
  FailureOr<linalg::LinalgLoops> loops = linalg::linalgOpToLoops(rewriter, op);
  if (failed(loops))
    return op.emitOpError("cannot be lowered to loops");
  parallel = parallel && !loops->empty() &&
             linalg::isParallelIterator(op.getIteratorTypesArray().front()) &&
             !op->getParentOfType<scf::ForallOp>() &&
             !op->getParentOfType<linalg::LinalgOp>();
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
