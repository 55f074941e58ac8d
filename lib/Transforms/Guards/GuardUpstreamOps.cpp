//===- GuardUpstreamOps.cpp - Check or refuse each upstream op ------------===//

#include "Dialect/Internal/Internal.h"
#include "Guard.h"
#include "Transforms/Passes.h"

#include "mlir/Conversion/AffineToStandard/AffineToStandard.h"
#include "mlir/Dialect/Affine/Transforms/Transforms.h"
#include "mlir/Dialect/Bufferization/IR/Bufferization.h"
#include "mlir/Dialect/Index/IR/IndexDialect.h"
#include "mlir/Dialect/UB/IR/UBOps.h"
#include "mlir/Dialect/Vector/IR/VectorOps.h"
#include "mlir/Interfaces/RuntimeVerifiableOpInterface.h"
#include "mlir/Transforms/DialectConversion.h"

namespace mlir::segops {
#define GEN_PASS_DEF_GUARDUPSTREAMOPSPASS
#include "Transforms/Passes.h.inc"
} // namespace mlir::segops

using namespace mlir;
using namespace mlir::segops;

/// Upstream's pass would also fold other ops, and so lose what they claim.
static LogicalResult lowerAffine(Operation *root) {
  RewritePatternSet patterns(root->getContext());
  populateAffineToStdConversionPatterns(patterns);
  populateAffineToVectorConversionPatterns(patterns);
  affine::populateAffineExpandIndexOpsPatterns(patterns);
  ConversionTarget target(*root->getContext());
  target.markUnknownOpDynamicallyLegal([](Operation *) { return true; });
  target.addIllegalDialect<affine::AffineDialect>();
  return applyPartialConversion(root, target, std::move(patterns));
}

/// Upstream's guards of these have been read, and miss nothing.
static bool guardAsUpstreamDoes(Operation *op) {
  if (!isa<tensor::CastOp, tensor::DimOp, memref::AtomicRMWOp, memref::CastOp,
           memref::CopyOp, memref::DimOp, memref::GenericAtomicRMWOp>(op))
    return false;
  Guard guard(op);
  cast<RuntimeVerifiableOpInterface>(op).generateRuntimeVerification(
      guard.e, op->getLoc(), [&](Operation *, StringRef message) {
        return guard.prefix + message.str();
      });
  return true;
}

/// Whether no data can make `op`, which has no guard, trap or go out of bounds.
/// Each allocation is checked when it is lowered, and so is each call's stack.
static bool needsNoGuard(Operation *op) {
  if (isSegopsOp(op) ||
      isa_and_present<arith::ArithDialect, cf::ControlFlowDialect,
                      complex::ComplexDialect, func::FuncDialect,
                      index::IndexDialect, math::MathDialect, scf::SCFDialect>(
          op->getDialect()))
    return true;
  // Of these, what is left works on values alone.
  if (isa_and_present<vector::VectorDialect>(op->getDialect()))
    return !isa<vector::MaskOp>(op) &&
           llvm::none_of(op->getOperandTypes(), llvm::IsaPred<BaseMemRefType>);
  if (auto slot = dyn_cast<memref::AllocaOp>(op))
    return slot.getType().hasStaticShape();
  return isa<UnrealizedConversionCastOp, bufferization::AllocTensorOp,
             linalg::IndexOp, linalg::YieldOp, memref::AllocOp,
             memref::AtomicYieldOp, memref::CollapseShapeOp,
             memref::GetGlobalOp, memref::GlobalOp, tensor::BitcastOp,
             tensor::CollapseShapeOp, tensor::FromElementsOp,
             tensor::GenerateOp, tensor::RankOp, tensor::SplatOp,
             tensor::YieldOp, ub::PoisonOp>(op);
}

static LogicalResult guardOrRefuse(Operation *op) {
  auto isScalable = [](Type type) {
    auto vector = dyn_cast<VectorType>(type);
    return vector && vector.isScalable();
  };
  if (llvm::any_of(op->getResultTypes(), isScalable) ||
      llvm::any_of(op->getOperandTypes(), isScalable))
    return op->emitOpError("is not supported on scalable vectors");
  if (guardArithmetic(op) || guardArrayOp(op) || guardLinalgOp(op) ||
      guardVectorOp(op) || guardAsUpstreamDoes(op) || needsNoGuard(op))
    return success();
  return op->emitOpError("is not supported, since segops has no check that "
                         "keeps it safe on bad data");
}

namespace {
struct GuardUpstreamOpsPass final
    : segops::impl::GuardUpstreamOpsPassBase<GuardUpstreamOpsPass> {
  void runOnOperation() override {
    if (failed(lowerAffine(getOperation())))
      return signalPassFailure();
    // Collected first, so that the checks are not themselves checked.
    SmallVector<Operation *> ops;
    getOperation()->walk<WalkOrder::PreOrder>([&](Operation *op) {
      // What `--segops-prepare` has made has its own checks.
      if (isPrimitive(op) || op->hasAttr(kGeneratedAttrName))
        return WalkResult::skip();
      if (op != getOperation() && !op->removeAttr(kInBoundsAttrName))
        ops.push_back(op);
      return WalkResult::advance();
    });
    for (Operation *op : ops)
      if (failed(guardOrRefuse(op)))
        return signalPassFailure();
  }
};
} // namespace
