//===- LinalgToGPU.cpp - linalg ops and copies as kernels -----------------===//

#include "Items.h"
#include "Launch.h"

#include "Support/Copies.h"
#include "Target/Passes.h"

#include "mlir/Dialect/Linalg/Transforms/Transforms.h"
#include "mlir/Interfaces/ValueBoundsOpInterface.h"
#include "llvm/ADT/TypeSwitch.h"

namespace mlir::segops {
#define GEN_PASS_DEF_LINALGTOGPUPASS
#include "Target/Passes.h.inc"
} // namespace mlir::segops

using namespace mlir;
using namespace mlir::segops;

static bool takesWholeRows(memref::SubViewOp view) {
  if (!view.hasUnitStride() ||
      view.getType().getRank() != view.getSourceType().getRank())
    return false;
  using Bounds = ValueBoundsConstraintSet;
  return llvm::all_of(
      llvm::seq<int64_t>(1, view.getType().getRank()), [&](int64_t dim) {
        return Bounds::compare(view.getMixedSizes()[dim], Bounds::EQ,
                               {view.getSource(), dim});
      });
}

/// Whether the elements of `memref` are known to lie end to end.
static bool isDense(Value memref) {
  auto type = cast<MemRefType>(memref.getType());
  if (type.getLayout().isIdentity() ||
      type.areTrailingDimsContiguous(type.getRank()))
    return true;
  Operation *op = memref.getDefiningOp();
  if (auto view = dyn_cast_if_present<memref::SubViewOp>(op))
    return takesWholeRows(view) && isDense(view.getSource());
  return isa_and_present<memref::CastOp, memref::CollapseShapeOp,
                         memref::ExpandShapeOp>(op) &&
         isa<MemRefType>(op->getOperand(0).getType()) &&
         isDense(op->getOperand(0));
}

/// The runtime has no kernels, so it cannot pack a strided result itself.
static void packResult(PublishOp op) {
  Value view = op.getBuffer();
  auto type = dyn_cast<MemRefType>(view.getType());
  if (!type || isDense(view))
    return;
  Emitter e(op);
  Value packed = e.allocate(type.getElementType(), e.dims(view));
  memref::CopyOp::create(e, view, packed);
  op.getBufferMutable().assign(packed);
  e.setInsertionPointAfter(op);
  e.release(packed);
}

static LogicalResult verifyBody(linalg::LinalgOp op) {
  WalkResult walk = op.getBlock()->walk([](Operation *inner) -> WalkResult {
    if (isa<func::CallOp>(inner))
      return inner->emitError("a recursive or external function cannot be "
                              "called on the device, from a linalg op");
    if (isa<memref::AllocOp, memref::DeallocOp, linalg::LinalgOp>(inner))
      return inner->emitError("the body of a linalg op runs on the device, "
                              "where it cannot make or update a tensor");
    return success();
  });
  return failure(walk.wasInterrupted());
}

///   for each point of the parallel dimensions, in parallel:
///     for each point of the others, in order: the body
static LogicalResult lower(linalg::LinalgOp op) {
  if (failed(verifyBody(op)))
    return failure();
  Emitter e(op);
  SmallVector<Index> sizes;
  for (const Range &range : op.createLoopRanges(e, e.getLoc()))
    sizes.push_back(
        e.index(getValueOrCreateConstantIndexOp(e, e.getLoc(), range.size)));
  SmallVector<unsigned> parallel;
  op.getParallelDims(parallel);
  Index count = e.product(
      llvm::map_to_vector(parallel, [&](unsigned dim) { return sizes[dim]; }));
  // An empty op may have any number of rows, and must not walk them.
  count = e.select(e.product(sizes) == 0, 0, count);

  bool lowered = false;
  auto emitPoint = [&](Index point) {
    SmallVector<Value> indices(sizes.size());
    for (unsigned dim : llvm::reverse(parallel)) {
      indices[dim] = dim == parallel.front() ? point : point % sizes[dim];
      point = point / sizes[dim];
    }
    Operation *inside = e.clone(*op);
    IRRewriter rewriter(inside);
    FailureOr<linalg::LinalgLoops> loops =
        linalg::linalgOpToLoops(rewriter, cast<linalg::LinalgOp>(inside));
    inside->erase();
    lowered = succeeded(loops);
    for (unsigned dim : lowered ? parallel : SmallVector<unsigned>()) {
      auto loop = cast<scf::ForOp>((*loops)[dim]);
      loop.getBody()->getTerminator()->erase();
      rewriter.inlineBlockBefore(loop.getBody(), loop, indices[dim]);
      loop.erase();
    }
  };
  simt::launchEach(e, "linalg", count, [&](Index point) {
    if (hasChecks(op->getRegion(0)))
      simt::emitAttempt(e, point, [&] { emitPoint(point); });
    else
      emitPoint(point);
  });
  if (!lowered)
    return op.emitOpError("cannot be lowered to loops");
  op.erase();
  return success();
}

namespace {
struct LinalgToGPUPass final
    : segops::impl::LinalgToGPUPassBase<LinalgToGPUPass> {
  void runOnOperation() override {
    getOperation()->walk(packResult);
    convertCopiesToLinalg(getOperation());
    WalkResult walk =
        getOperation()->walk<WalkOrder::PreOrder>([](linalg::LinalgOp op) {
          if (op.hasPureBufferSemantics() && failed(lower(op)))
            return WalkResult::interrupt();
          return WalkResult::skip();
        });
    if (walk.wasInterrupted())
      signalPassFailure();
  }
};
} // namespace
