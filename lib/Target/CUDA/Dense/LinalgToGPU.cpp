//===- LinalgToGPU.cpp - linalg ops and copies as kernels -----------------===//

#include "Target/CUDA/Kernels.h"

#include "Target/Passes.h"
#include "Upstream/Copies.h"

#include "mlir/Interfaces/ValueBoundsOpInterface.h"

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
  // On the device, an argument whose rows may be spaced is dense all the same.
  if (auto argument = dyn_cast<BlockArgument>(memref))
    return argument.getOwner()->getParentOp()->hasAttr(kSignatureAttrName);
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
  Scratch scratch(e);
  Value packed = scratch.allocate(type.getElementType(), e.dims(view));
  memref::CopyOp::create(e, view, packed);
  op.getBufferMutable().assign(packed);
  e.setInsertionPointAfter(op);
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

static LogicalResult lower(linalg::LinalgOp op) {
  if (failed(verifyBody(op)))
    return failure();
  Emitter e(op);
  simt::emitKernels(e, op);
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
