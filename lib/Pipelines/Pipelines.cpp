//===- Pipelines.cpp - The ways to lower segops ---------------------------===//

#include "segops/Pipelines/Pipelines.h"

#include "Dialect/Transforms/Passes.h"
#include "Pipelines/Internal.h"
#include "Target/Passes.h"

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
  pm.addPass(createFuseRowSumsPass());
  // Or a tensor that was fused away would be allocated, just for its sizes.
  pm.addPass(memref::createResolveRankedShapeTypeResultDimsPass());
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
  pm.addPass(createPublishSlicesPass());
}

/// Rewrites the views, scalar ops and types that LLVM lacks in terms of those
/// it has.
static void addExpansion(OpPassManager &pm) {
  pm.addPass(createLowerExpandShapePass());
  pm.addPass(memref::createExpandStridedMetadataPass());
  pm.addPass(createLowerAffinePass());
  pm.addPass(createApproximateExpPass());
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

/// From any program to functions on memrefs. On the tuned path, each primitive
/// and each linalg op is then in a kernel.
static void addCPUKernels(OpPassManager &pm, const ToLLVMOptions &options,
                          const CPUOptions &cpu) {
  bool isTuned = !options.portable;
  addFrontEnd(pm, options.guardUpstreamOps);
  addDecomposition(pm, {.groupSpans = isTuned, .shareGroupings = isTuned});
  if (isTuned) {
    addFusion(pm);
  } else {
    pm.addPass(createPrimitivesToLoopsPass());
    addCleanup(pm);
  }
  addBufferization(pm);
  // From here on, an `scf.forall` means tasks for the thread pool.
  pm.addPass(createForallToForLoopPass());
  if (!isTuned)
    return;
  pm.addPass(createShareKernelsPass());
  pm.addPass(createCopyGatheredMatricesPass());
  pm.addPass(createSelectStrategiesPass({cpu.strategy}));
  if (cpu.defersKernels)
    pm.addPass(createDeferKernelsPass());
}

static void addCPULoops(OpPassManager &pm, bool isParallel) {
  pm.addPass(createPrimitivesToCPUPass());
  pm.addPass(createLinalgToCPUPass({isParallel}));
  addCleanup(pm);
  pm.addPass(createVectorizeRowsPass());
  addCleanup(pm);
}

static void addCPUConversion(OpPassManager &pm) {
  pm.addPass(createOutlineTasksPass());
  addExpansion(pm);
  pm.addPass(createSCFToControlFlowPass());
  addHostConversion(pm);
}

void segops::buildToCPULoopsPipeline(OpPassManager &pm,
                                     const ToLLVMOptions &options) {
  addCPUKernels(pm, options, {});
  addCPULoops(pm, /*isParallel=*/!options.portable);
}

void segops::buildToLLVMPipeline(OpPassManager &pm,
                                 const ToLLVMOptions &options) {
  buildCPUPipeline(pm, options, {});
}

void segops::buildCPUPipeline(OpPassManager &pm, const ToLLVMOptions &options,
                              const CPUOptions &cpu) {
  addCPUKernels(pm, options, cpu);
  addCPULoops(pm, /*isParallel=*/!options.portable);
  addCPUConversion(pm);
}

void segops::buildDeferredKernelPipeline(OpPassManager &pm) {
  addCPULoops(pm, /*isParallel=*/true);
  addCPUConversion(pm);
}

void segops::buildToGPULoopsPipeline(OpPassManager &pm,
                                     const ToNVVMOptions &options) {
  addFrontEnd(pm, options.guardUpstreamOps);
  addDecomposition(pm, {.shareGroupings = true});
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
