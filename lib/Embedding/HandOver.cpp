//===- HandOver.cpp - Leaving only what stock passes can take -------------===//

#include "Steps.h"

#include "Builder/Tensors.h"
#include "Transforms/Passes.h"
#include "Upstream/Reshapes.h"

namespace mlir::segops {
#define GEN_PASS_DEF_HANDOVERPASS
#include "Transforms/Passes.h.inc"
} // namespace mlir::segops

using namespace mlir;
using namespace mlir::segops;

/// The slice of ours that `tensor` will be a view of, or null.
static tensor::ExtractSliceOp findSlice(Value tensor) {
  Operation *op = tensor.getDefiningOp();
  if (!op || isHostOp(op))
    return nullptr;
  if (isa<tensor::BitcastOp, tensor::CastOp, tensor::CollapseShapeOp,
          tensor::ExpandShapeOp>(op))
    return findSlice(op->getOperand(0));
  return dyn_cast<tensor::ExtractSliceOp>(op);
}

/// Whether bufferization may have to copy a view of `slice` for `use`.
static bool mayCopy(OpOperand &use, tensor::ExtractSliceOp slice) {
  Operation *user = use.getOwner();
  if (isa<tensor::ReshapeOp>(user))
    return true;
  auto reader = dyn_cast<linalg::LinalgOp>(user);
  if (llvm::all_of(slice.getMixedOffsets(), isZeroInteger) ||
      (reader && reader.isDpsInput(&use)) ||
      isa<tensor::DimOp, tensor::ExtractOp>(user))
    return false;
  // The conversion of strings rebuilds calls and loops, without their marks.
  return isHostOp(user) ||
         isa<func::FuncDialect, scf::SCFDialect>(user->getDialect());
}

/// Makes that copy ourselves. The host's would need MLIR's runtime library, and
/// run on one thread.
static void copyForHost(Value view) {
  tensor::ExtractSliceOp slice = findSlice(view);
  auto needsCopy = [&](OpOperand &use) { return mayCopy(use, slice); };
  if (!slice || llvm::none_of(view.getUses(), needsCopy))
    return;
  Emitter e(view.getDefiningOp());
  e.setInsertionPointAfterValue(view);
  RankedTensorType type = getTensorType(view);
  Value dest = emitEmpty(e, type.getElementType(), e.dims(view));
  Value copy = linalg::CopyOp::create(e, view, dest).getResult(0);
  view.replaceUsesWithIf(emitCast(e, copy, type.getShape()), needsCopy);
}

static void walkOwnOps(Operation *root, function_ref<void(Operation *)> visit) {
  SmallVector<Operation *> ops;
  root->walk([&](Operation *op) {
    if (!isHostOp(op) && !op->getParentOfType<linalg::LinalgOp>())
      ops.push_back(op);
  });
  llvm::for_each(ops, visit);
}

namespace {
struct HandOverPass final : segops::impl::HandOverPassBase<HandOverPass> {
  void runOnOperation() override {
    walkOwnOps(getOperation(), [](Operation *op) {
      if (auto expansion = dyn_cast<tensor::ExpandShapeOp>(op))
        avoidAmbiguousExpansion(expansion);
    });
    walkOwnOps(getOperation(), [](Operation *op) {
      llvm::for_each(op->getResults(), copyForHost);
    });
    walkOwnOps(getOperation(), [](Operation *op) {
      if (isa<linalg::LinalgOp>(op))
        host::markAsGenerated(op);
      else if (auto bitcast = dyn_cast<tensor::BitcastOp>(op))
        IRRewriter(op).replaceOpWithNewOp<SignCastOp>(op, bitcast.getType(),
                                                      bitcast.getSource());
    });
  }
};
} // namespace
