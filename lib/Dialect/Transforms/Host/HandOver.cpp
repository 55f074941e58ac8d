//===- HandOver.cpp - Leaving only what stock passes can take -------------===//

#include "Dialect/Transforms/Passes.h"
#include "Support/Tensors.h"

namespace mlir::segops {
#define GEN_PASS_DEF_HANDOVERPASS
#include "Dialect/Transforms/Passes.h.inc"
} // namespace mlir::segops

using namespace mlir;
using namespace mlir::segops;

/// Whether `tensor` will be a view that starts inside its buffer.
static bool hasOffset(Value tensor) {
  Operation *op = tensor.getDefiningOp();
  if (!op || isHostOp(op))
    return false;
  if (auto slice = dyn_cast<tensor::ExtractSliceOp>(op);
      slice && !llvm::all_of(slice.getMixedOffsets(), isZeroInteger))
    return true;
  return isa<tensor::BitcastOp, tensor::CastOp, tensor::CollapseShapeOp,
             tensor::ExpandShapeOp, tensor::ExtractSliceOp>(op) &&
         hasOffset(op->getOperand(0));
}

/// Gives the host a tensor of its own in place of such a view. The copy that
/// its bufferization would make needs MLIR's runtime library, and one thread.
static void copyForHost(Value view) {
  auto needsCopy = [](OpOperand &use) {
    Operation *user = use.getOwner();
    if (auto reader = dyn_cast<linalg::LinalgOp>(user);
        reader && reader.isDpsInput(&use))
      return false;
    // The conversion of strings rebuilds these ops, without their marks.
    return isa_and_present<func::FuncDialect, scf::SCFDialect>(
               user->getDialect()) ||
           (isHostOp(user) && !isa<tensor::DimOp, tensor::ExtractOp>(user));
  };
  if (llvm::none_of(view.getUses(), needsCopy) || !hasOffset(view))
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
      llvm::for_each(op->getResults(), copyForHost);
    });
    walkOwnOps(getOperation(), [](Operation *op) {
      if (isa<linalg::LinalgOp>(op))
        op->setAttr(kGeneratedAttrName, UnitAttr::get(op->getContext()));
      else if (auto expansion = dyn_cast<tensor::ExpandShapeOp>(op))
        avoidAmbiguousExpansion(expansion);
      else if (auto bitcast = dyn_cast<tensor::BitcastOp>(op))
        IRRewriter(op).replaceOpWithNewOp<SignCastOp>(op, bitcast.getType(),
                                                      bitcast.getSource());
    });
  }
};
} // namespace
