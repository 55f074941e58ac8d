//===- Pipelines.cpp - The ways to lower segops ---------------------------===//

#include "segops/Pipelines/Pipelines.h"

#include "segops/Conversion/Passes.h"
#include "segops/Dialect/Transforms/Passes.h"

#include "mlir/Conversion/AffineToStandard/AffineToStandard.h"
#include "mlir/Conversion/BufferizationToMemRef/BufferizationToMemRef.h"
#include "mlir/Conversion/ComplexToStandard/ComplexToStandard.h"
#include "mlir/Conversion/MathToFuncs/MathToFuncs.h"
#include "mlir/Conversion/MathToLLVM/MathToLLVM.h"
#include "mlir/Conversion/MathToLibm/MathToLibm.h"
#include "mlir/Conversion/ReconcileUnrealizedCasts/ReconcileUnrealizedCasts.h"
#include "mlir/Conversion/SCFToControlFlow/SCFToControlFlow.h"
#include "mlir/Dialect/Arith/Transforms/Passes.h"
#include "mlir/Dialect/Bufferization/Pipelines/Passes.h"
#include "mlir/Dialect/Bufferization/Transforms/Passes.h"
#include "mlir/Dialect/Linalg/Passes.h"
#include "mlir/Dialect/Math/Transforms/Passes.h"
#include "mlir/Dialect/MemRef/Transforms/Passes.h"
#include "mlir/Dialect/SCF/Transforms/Passes.h"
#include "mlir/Pass/PassManager.h"
#include "mlir/Transforms/Passes.h"

using namespace mlir;
using namespace mlir::segops;

static void addCleanup(OpPassManager &pm) {
  pm.addPass(createCanonicalizerPass());
  pm.addPass(createCSEPass());
}

/// From the public ops to primitives on tensors of numbers.
static void addDecomposition(OpPassManager &pm) {
  pm.addPass(createDecomposePass());
  pm.addPass(createCanonicalizerPass());
  pm.addPass(createRearrangeSpansPass());
  pm.addPass(createConvertStringsPass());
  pm.addPass(createEraseSignsPass());
  addCleanup(pm);
}

static void addBufferization(OpPassManager &pm) {
  bufferization::OneShotBufferizePassOptions options;
  options.allowReturnAllocsFromLoops = true;
  options.bufferizeFunctionBoundaries = true;
  options.functionBoundaryTypeConversion =
      bufferization::LayoutMapOption::IdentityLayoutMap;
  pm.addPass(bufferization::createOneShotBufferizePass(options));
  addCleanup(pm);
  bufferization::buildBufferDeallocationPipeline(pm);
  pm.addPass(createConvertBufferizationToMemRefPass());
  pm.addNestedPass<func::FuncOp>(
      bufferization::createOptimizeAllocationLivenessPass());
}

/// Rewrites the scalar ops and types that LLVM lacks in terms of those it has.
static void addScalarExpansion(OpPassManager &pm) {
  pm.addPass(createConvertComplexToStandardPass());
  pm.addPass(createConvertMathToFuncs());
  pm.addPass(math::createMathExtendToSupportedTypes());
  pm.addPass(arith::createArithEmulateUnsupportedFloats({{"bf16"}, "f32"}));
  pm.addPass(createExpandBF16Pass());
  pm.addPass(arith::createArithExpandOpsPass());
  pm.addPass(createConvertMathToLLVMPass({/*approximateLog1p=*/false}));
  pm.addPass(createConvertMathToLibmPass());
}

void segops::buildToLoopsPipeline(OpPassManager &pm) {
  pm.addPass(createExpandStringConstantsPass());
  pm.addPass(createCanonicalizerPass());
  addDecomposition(pm);
  pm.addPass(createPrimitivesToLoopsPass());
  addCleanup(pm);
  pm.addPass(createChecksToAssertsPass());
  addCleanup(pm);
}

void segops::buildToCPULoopsPipeline(OpPassManager &pm,
                                     const ToLLVMOptions &options) {
  pm.addPass(createExpandStringConstantsPass());
  pm.addPass(createConvertElementwiseToLinalgPass());
  pm.addPass(createExpandUpstreamOpsPass());
  if (options.guardUpstreamOps)
    pm.addPass(createGuardUpstreamOpsPass());
  pm.addPass(createAssertsToChecksPass());
  pm.addPass(createInlinerPass());
  pm.addPass(createSymbolDCEPass());
  pm.addPass(createCanonicalizerPass());
  pm.addPass(createDefineEntryPointsPass());
  addDecomposition(pm);
  if (options.portable) {
    pm.addPass(createPrimitivesToLoopsPass());
    addCleanup(pm);
  } else {
    pm.addPass(createLinalgElementwiseOpFusionPass());
  }
  addBufferization(pm);
  // From here on, an `scf.forall` means tasks for the thread pool.
  pm.addPass(createForallToForLoopPass());
  pm.addPass(createPrimitivesToCPUPass());
  pm.addPass(createLinalgToCPUPass({/*parallel=*/!options.portable}));
  addCleanup(pm);
}

void segops::buildToLLVMPipeline(OpPassManager &pm,
                                 const ToLLVMOptions &options) {
  buildToCPULoopsPipeline(pm, options);
  pm.addPass(createOutlineTasksPass());
  pm.addPass(createLowerExpandShapePass());
  pm.addPass(memref::createExpandStridedMetadataPass());
  pm.addPass(createLowerAffinePass());
  addScalarExpansion(pm);
  pm.addPass(createSCFToControlFlowPass());
  pm.addPass(createLowerErrorsPass());
  pm.addPass(segops::createConvertToLLVMPass());
  pm.addPass(createReconcileUnrealizedCastsPass());
}
