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
static void addDecomposition(OpPassManager &pm,
                             DecomposePassOptions options = {}) {
  pm.addPass(createDecomposePass(options));
  pm.addPass(createCanonicalizerPass());
  pm.addPass(createRearrangeSpansPass());
  pm.addPass(createConvertStringsPass());
  pm.addPass(createEraseSignsPass());
  addCleanup(pm);
}

static void addFusion(OpPassManager &pm) {
  pm.addPass(createFusePass());
  addCleanup(pm);
  pm.addPass(createLinalgElementwiseOpFusionPass());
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

/// From any program to entry points with no calls left to inline.
static void addFrontEnd(OpPassManager &pm, bool guardUpstreamOps) {
  pm.addPass(createExpandStringConstantsPass());
  pm.addPass(createConvertElementwiseToLinalgPass());
  pm.addPass(createExpandUpstreamOpsPass());
  if (guardUpstreamOps)
    pm.addPass(createGuardUpstreamOpsPass());
  pm.addPass(createAssertsToChecksPass());
  pm.addPass(createInlinerPass());
  pm.addPass(createSymbolDCEPass());
  pm.addPass(createCanonicalizerPass());
  pm.addPass(createDefineEntryPointsPass());
}

/// Rewrites the views, scalar ops and types that LLVM lacks in terms of those
/// it has.
static void addExpansion(OpPassManager &pm) {
  pm.addPass(createLowerExpandShapePass());
  pm.addPass(memref::createExpandStridedMetadataPass());
  pm.addPass(createLowerAffinePass());
  pm.addPass(createConvertComplexToStandardPass());
  pm.addPass(createConvertMathToFuncs());
  pm.addPass(math::createMathExtendToSupportedTypes());
  pm.addPass(arith::createArithEmulateUnsupportedFloats({{"bf16"}, "f32"}));
  pm.addPass(createExpandBF16Pass());
  pm.addPass(arith::createArithExpandOpsPass());
}

/// From unstructured control flow on the host to the LLVM dialect.
static void addHostConversion(OpPassManager &pm) {
  pm.addPass(createExpM1ToLibmPass());
  pm.addPass(createConvertMathToLLVMPass({/*approximateLog1p=*/false}));
  pm.addPass(createConvertMathToLibmPass());
  pm.addPass(createLowerErrorsPass());
  pm.addPass(segops::createConvertToLLVMPass());
  pm.addPass(createReconcileUnrealizedCastsPass());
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
  addFrontEnd(pm, options.guardUpstreamOps);
  addDecomposition(pm, {/*groupSpans=*/!options.portable});
  if (options.portable) {
    pm.addPass(createPrimitivesToLoopsPass());
    addCleanup(pm);
  } else {
    addFusion(pm);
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
  addExpansion(pm);
  pm.addPass(createSCFToControlFlowPass());
  addHostConversion(pm);
}

void segops::buildToGPULoopsPipeline(OpPassManager &pm,
                                     const ToNVVMOptions &options) {
  addFrontEnd(pm, options.guardUpstreamOps);
  addDecomposition(pm);
  addFusion(pm);
  addBufferization(pm);
  pm.addPass(createForallToForLoopPass());
  // Spells out that a `memref.reshape` reads its shape, on the host.
  pm.addPass(memref::createExpandOpsPass());
  pm.addPass(createPrimitivesToGPUPass({options.deterministic}));
  pm.addPass(createLinalgToGPUPass());
  addCleanup(pm);
  pm.addPass(createPlaceBuffersPass());
}

void segops::buildToNVVMPipeline(OpPassManager &pm,
                                 const ToNVVMOptions &options) {
  buildToGPULoopsPipeline(pm, options);
  addExpansion(pm);
  pm.addPass(createOutlineKernelsPass());
  pm.addPass(createSCFToControlFlowPass());
  OpPassManager &kernels = pm.nest<gpu::GPUModuleOp>();
  kernels.addPass(createLowerKernelErrorsPass());
  kernels.addPass(createConvertKernelsToNVVMPass({options.chip}));
  kernels.addPass(createReconcileUnrealizedCastsPass());
  if (options.format != "nvvm")
    pm.addPass(createSerializeKernelsPass({options.format}));
  addHostConversion(pm);
}

void segops::buildImportTensorFlowPipeline(OpPassManager &pm) {
  pm.addPass(createImportTensorFlowPass());
}
