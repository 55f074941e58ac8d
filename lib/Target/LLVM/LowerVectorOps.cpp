//===- LowerVectorOps.cpp - Vector ops as those that LLVM has -------------===//

#include "Target/Passes.h"

#include "mlir/Conversion/VectorToLLVM/ConvertVectorToLLVM.h"
#include "mlir/Conversion/VectorToSCF/VectorToSCF.h"
#include "mlir/Dialect/Vector/Transforms/LoweringPatterns.h"
#include "mlir/Dialect/Vector/Transforms/VectorRewritePatterns.h"
#include "mlir/Transforms/GreedyPatternRewriteDriver.h"

namespace mlir::segops {
#define GEN_PASS_DEF_LOWERVECTOROPSPASS
#include "Target/Passes.h.inc"
} // namespace mlir::segops

using namespace mlir;
using namespace mlir::segops;
using namespace mlir::vector;

/// False for all that `--segops-vectorize-rows` makes, which spares most
/// functions the greedy driver.
static bool needsLowering(Operation *op) {
  if (!isa_and_present<VectorDialect>(op->getDialect()))
    return false;
  auto hasRows = [](Type type) {
    auto vector = dyn_cast<VectorType>(type);
    return vector && vector.getRank() != 1;
  };
  return !isa<BroadcastOp, ExtractOp, LoadOp, ShuffleOp, StoreOp>(op) ||
         llvm::any_of(op->getOperandTypes(), hasRows) ||
         llvm::any_of(op->getResultTypes(), hasRows);
}

/// What upstream's passes do before they convert, in their order.
static void lower(Operation *func) {
  auto apply = [&](function_ref<void(RewritePatternSet &)> populate) {
    RewritePatternSet patterns(func->getContext());
    populate(patterns);
    // What is left is named in an error by the conversion to LLVM.
    (void)applyPatternsGreedily(func, std::move(patterns));
  };
  apply([](RewritePatternSet &patterns) {
    populateVectorMultiReductionLoweringPatterns(
        patterns, VectorMultiReductionLowering::InnerParallel);
    populateVectorMaskLoweringPatternsForSideEffectingOps(patterns);
    MaskOp::getCanonicalizationPatterns(patterns, patterns.getContext());
    populateVectorTransferPermutationMapLoweringPatterns(patterns);
    populateVectorScanLoweringPatterns(patterns);
  });
  apply([](RewritePatternSet &patterns) {
    populateVectorToSCFConversionPatterns(
        patterns, VectorTransferToSCFOptions().enableFullUnroll());
  });
  apply([](RewritePatternSet &patterns) {
    populateVectorToVectorCanonicalizationPatterns(patterns);
    populateVectorBitCastLoweringPatterns(patterns);
    populateVectorBroadcastLoweringPatterns(patterns);
    populateVectorContractLoweringPatterns(
        patterns, VectorContractLowering::OuterProduct);
    populateVectorMaskOpLoweringPatterns(patterns);
    populateVectorShapeCastLoweringPatterns(patterns);
    populateVectorInterleaveLoweringPatterns(patterns);
    populateVectorTransposeLoweringPatterns(patterns,
                                            VectorTransposeLowering::EltWise);
    populateVectorTransferLoweringPatterns(patterns, /*maxTransferRank=*/1);
    populateVectorMaskMaterializationPatterns(
        patterns, /*force32BitVectorIndices=*/false);
    populateVectorInsertExtractStridedSliceTransforms(patterns);
    populateVectorStepLoweringPatterns(patterns);
    populateVectorRankReducingFMAPattern(patterns);
    populateVectorGatherLoweringPatterns(patterns);
    populateVectorFromElementsUnrollPatterns(patterns);
    populateVectorToElementsUnrollPatterns(patterns);
  });
}

namespace {
struct LowerVectorOpsPass final
    : segops::impl::LowerVectorOpsPassBase<LowerVectorOpsPass> {
  void runOnOperation() override {
    SetVector<Operation *> funcs;
    getOperation()->walk([&](Operation *op) {
      if (needsLowering(op))
        if (auto func = op->getParentOfType<func::FuncOp>())
          funcs.insert(func);
    });
    llvm::for_each(funcs, lower);
  }
};
} // namespace
