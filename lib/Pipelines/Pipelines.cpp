//===- Pipelines.cpp - The ways to lower segops ---------------------------===//

#include "segops/Pipelines/Pipelines.h"

#include "Internal.h"
#include "Target/Passes.h"
#include "Transforms/Passes.h"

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

/// For memrefs. On tensors, upstream's pass could move a cast above its check.
static void addCleanup(OpPassManager &pm) {
  pm.addPass(createCanonicalizerPass());
  pm.addPass(createCSEPass());
}

/// From the public ops to primitives on tensors of numbers.
static void addDecomposition(OpPassManager &pm, DecomposePassOptions options) {
  pm.addPass(createDecomposePass(options));
  pm.addPass(createSimplifyPass());
  pm.addPass(createRearrangeSpansPass());
  pm.addPass(createConvertStringsPass());
  pm.addPass(createEraseSignsPass());
  pm.addPass(createSimplifyPass());
}

namespace {
enum class Processor : uint8_t { CPU, GPU };
} // namespace

/// The first of the two steps: from the public ops to fused primitives. It
/// changes every op that is not marked as the host's.
static void addPreparation(OpPassManager &pm, Processor processor,
                           bool isForHost) {
  bool isGPU = processor == Processor::GPU;
  // Whether to share a grouping depends on the ids, for which a GPU would wait.
  // A CPU takes half as long again over a running softmax as over three passes.
  addDecomposition(pm, {.groupSpans = !isGPU,
                        .groupProducts = !isGPU,
                        .shareGroupings = !isGPU,
                        .slicesApart = isForHost && !isGPU,
                        .runningSoftmax = isGPU,
                        .markChecks = isGPU && !isForHost});
  pm.addPass(createFusePass());
  if (!isForHost) {
    pm.addPass(createGeneralizeMapsPass());
    pm.addPass(createSimplifyPass());
    pm.addPass(createMoveInitsToInputsPass());
    pm.addPass(createFuseElementwisePass());
  }
  pm.addPass(createWidenSumsPass({/*products=*/isGPU}));
  pm.addPass(createSimplifyPass());
}

static void addBufferization(OpPassManager &pm, bool tilesChains) {
  // Or a tensor that was fused away would be allocated, just for its sizes.
  pm.addPass(memref::createResolveRankedShapeTypeResultDimsPass());
  if (tilesChains) {
    pm.addPass(createTileChainsPass());
    pm.addPass(createSimplifyPass());
  }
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
  // From here on, an `scf.forall` means tasks for the thread pool.
  pm.addPass(createForallToForLoopPass());
  if (tilesChains)
    pm.addPass(createTilesToTasksPass());
}

/// From any program to entry points with no calls left to inline.
static void addFrontEnd(OpPassManager &pm, bool guardUpstreamOps,
                        bool isTuned) {
  pm.addPass(createFlattenModulesPass());
  pm.addPass(createExpandStringConstantsPass());
  pm.addPass(createImportTensorOpsPass());
  pm.addPass(createConvertElementwiseToLinalgPass());
  pm.addPass(createExpandUpstreamOpsPass());
  if (guardUpstreamOps)
    pm.addPass(createGuardUpstreamOpsPass());
  pm.addPass(createAssertsToChecksPass());
  auto addCanonicalizer = [](OpPassManager &pm) {
    pm.addPass(createSimplifyPass({.keepEmptyScatters = true}));
  };
  pm.addPass(createInlinerPass({}, addCanonicalizer));
  pm.addPass(createSymbolDCEPass());
  addCanonicalizer(pm);
  // It reads attributes of the arguments, which the next pass replaces.
  if (isTuned)
    pm.addPass(createMoveDenseOpsPass());
  pm.addPass(createDefineEntryPointsPass());
  pm.addPass(createPublishSlicesPass());
}

/// Rewrites the views, scalar ops and types that LLVM lacks in terms of those
/// it has.
static void addExpansion(OpPassManager &pm) {
  pm.addPass(createLowerExpandShapePass());
  pm.addPass(memref::createExpandStridedMetadataPass());
  pm.addPass(createLowerAffinePass());
  pm.addPass(createApproximateMathPass());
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

/// The second step starts here, from a module of kernels on memrefs.
static void addStrategies(OpPassManager &pm, const std::string &strategy) {
  pm.addPass(createCopyGatheredMatricesPass());
  pm.addPass(createSelectStrategiesPass({strategy}));
}

static void addCPULoops(OpPassManager &pm, bool isParallel,
                        int64_t registerBytes = cpu::kUsualRegisterBytes) {
  pm.addPass(createPrimitivesToCPUPass());
  if (isParallel)
    pm.addPass(createTileDenseOpsPass({registerBytes}));
  pm.addPass(createLinalgToCPUPass({isParallel}));
  addCleanup(pm);
  pm.addPass(createVectorizeRowsPass());
  addCleanup(pm);
}

void segops::buildKernelPipeline(OpPassManager &pm) {
  addCleanup(pm);
  pm.addPass(createSpecializeWidthsPass());
  addStrategies(pm, /*strategy=*/"");
  addCPULoops(pm, /*isParallel=*/true);
  pm.addPass(createOutlineTasksPass());
  addExpansion(pm);
}

/// From primitives and linalg ops on memrefs to launches.
static void addLaunches(OpPassManager &pm, bool deterministic) {
  // Spells out that a `memref.reshape` reads its shape, on the host.
  pm.addPass(memref::createExpandOpsPass());
  pm.addPass(createPrimitivesToGPUPass({deterministic}));
  pm.addPass(createLinalgToGPUPass());
  addCleanup(pm);
  pm.addPass(createPlaceBuffersPass());
}

void segops::buildGPUKernelPipeline(OpPassManager &pm, bool deterministic) {
  addCleanup(pm);
  addLaunches(pm, deterministic);
  addExpansion(pm);
  pm.addPass(createLowerLaunchesForHostPass());
  pm.addPass(createLowerErrorsPass({ErrorSink::ReadBack, ""}));
}

static void addHostPreparation(OpPassManager &pm, Processor processor) {
  pm.addPass(createMoveDenseOpsPass());
  pm.addPass(createMarkHostOpsPass({.gpu = processor == Processor::GPU}));
  pm.addPass(createExpandStringConstantsPass());
  pm.addPass(createSimplifyPass());
  addPreparation(pm, processor, /*isForHost=*/true);
  pm.addPass(createHandOverPass());
  pm.addPass(createUnmarkHostOpsPass());
}

void segops::buildPreparePipeline(OpPassManager &pm) {
  addHostPreparation(pm, Processor::CPU);
}

void segops::buildPrepareForGPUPipeline(OpPassManager &pm) {
  addHostPreparation(pm, Processor::GPU);
}

/// From kernels and the calls to them, to what needs no runtime.
static void addHostPlumbing(OpPassManager &pm, const std::string &errorHandler,
                            const LowerForHostPassOptions &options) {
  if (!errorHandler.empty())
    pm.addPass(createLowerErrorsPass({ErrorSink::Handler, errorHandler}));
  pm.addPass(createLowerForHostPass(options));
  pm.addPass(createLowerErrorsPass({ErrorSink::Assert, ""}));
}

void segops::buildExpandCPUPipeline(OpPassManager &pm,
                                    const ExpandCPUOptions &options) {
  pm.addPass(createExtractKernelsPass());
  addHostPlumbing(pm, options.errorHandler,
                  {options.threads, options.allocate, options.deallocate});
}

void segops::buildExpandGPUPipeline(OpPassManager &pm,
                                    const ExpandGPUOptions &options) {
  pm.addPass(createPlaceHostBuffersPass());
  pm.addPass(createExtractKernelsPass({/*gpu=*/true, options.deterministic}));
  addHostPlumbing(pm, options.errorHandler, {});
  pm.addPass(createQueueDeviceOpsPass());
}

void segops::buildToLoopsPipeline(OpPassManager &pm) {
  pm.addPass(createMarkHostOpsPass({.wholeFunctions = true}));
  pm.addPass(createExpandStringConstantsPass());
  pm.addPass(createSimplifyPass());
  addDecomposition(pm, {});
  pm.addPass(createPrimitivesToLoopsPass());
  pm.addPass(createSimplifyPass());
  pm.addPass(createLowerErrorsPass({ErrorSink::Assert, ""}));
  pm.addPass(createSimplifyPass());
  pm.addPass(createUnmarkHostOpsPass());
}

/// From any program to functions on memrefs. On the tuned path, each primitive
/// and each linalg op is then in a kernel.
static void addCPUKernels(OpPassManager &pm, const ToLLVMOptions &options,
                          const CPUOptions &cpu) {
  addFrontEnd(pm, options.guardUpstreamOps, /*isTuned=*/!options.portable);
  if (options.portable) {
    addDecomposition(pm, {});
    pm.addPass(createPrimitivesToLoopsPass());
    pm.addPass(createSimplifyPass());
  } else {
    addPreparation(pm, Processor::CPU, /*isForHost=*/false);
  }
  addBufferization(pm, /*tilesChains=*/!options.portable);
  if (options.portable)
    return;
  pm.addPass(createShareKernelsPass());
  if (cpu.strategy.empty())
    pm.addPass(cpu.defersKernels ? createDeferWidthsPass()
                                 : createSpecializeWidthsPass());
  addStrategies(pm, cpu.strategy);
  if (cpu.defersKernels)
    pm.addPass(createDeferKernelsPass());
}

static void addCPUConversion(OpPassManager &pm) {
  pm.addPass(createOutlineTasksPass());
  pm.addPass(createLowerVectorOpsPass());
  addExpansion(pm);
  pm.addPass(createSCFToControlFlowPass());
  addHostConversion(pm);
}

/// Adds passes that are skipped for a module which has been through them.
static void addStage(OpPassManager &pm, StringRef name,
                     function_ref<void(OpPassManager &)> build) {
  OpPassManager stage(ModuleOp::getOperationName(),
                      OpPassManager::Nesting::Implicit);
  build(stage);
  pm.addPass(createRunStagePass({name.str(), {std::move(stage)}}));
}

void segops::buildStrategyLoopsPipeline(OpPassManager &pm,
                                        const ToLLVMOptions &options,
                                        const std::string &strategy) {
  addStage(pm, "cpu-loops", [&](OpPassManager &stage) {
    addCPUKernels(stage, options, {strategy});
    addCPULoops(stage, /*isParallel=*/!options.portable);
  });
}

void segops::buildToCPULoopsPipeline(OpPassManager &pm,
                                     const ToLLVMOptions &options) {
  buildStrategyLoopsPipeline(pm, options, /*strategy=*/"");
}

void segops::buildToLLVMPipeline(OpPassManager &pm,
                                 const ToLLVMOptions &options) {
  buildToCPULoopsPipeline(pm, options);
  addCPUConversion(pm);
}

void segops::buildCPUPipeline(OpPassManager &pm, const ToLLVMOptions &options,
                              const CPUOptions &cpu) {
  addCPUKernels(pm, options, cpu);
  addCPULoops(pm, /*isParallel=*/!options.portable, cpu.registerBytes);
  addCPUConversion(pm);
}

void segops::buildDeferredKernelPipeline(OpPassManager &pm, int64_t width,
                                         int64_t registerBytes) {
  if (width > 0) {
    pm.addPass(createFixWidthPass({width}));
    addStrategies(pm, /*strategy=*/"");
    pm.addPass(createDeferKernelsPass());
  }
  addCPULoops(pm, /*isParallel=*/true, registerBytes);
  addCPUConversion(pm);
}

static void addGPULoops(OpPassManager &pm, const ToNVVMOptions &options) {
  addFrontEnd(pm, options.guardUpstreamOps, /*isTuned=*/true);
  addPreparation(pm, Processor::GPU, /*isForHost=*/false);
  addBufferization(pm, /*tilesChains=*/false);
  addLaunches(pm, options.deterministic);
}

void segops::buildToGPULoopsPipeline(OpPassManager &pm,
                                     const ToNVVMOptions &options) {
  addStage(pm, "gpu-loops",
           [&](OpPassManager &stage) { addGPULoops(stage, options); });
}

void segops::buildToNVVMPipeline(OpPassManager &pm,
                                 const ToNVVMOptions &options) {
  buildToGPULoopsPipeline(pm, options);
  addExpansion(pm);
  pm.addPass(createOutlineKernelsPass());
  pm.addPass(createSCFToControlFlowPass());
  pm.addPass(createLowerErrorsPass({ErrorSink::Device, ""}));
  OpPassManager &kernels = pm.nest<gpu::GPUModuleOp>();
  kernels.addPass(createConvertKernelsToNVVMPass({options.chip}));
  kernels.addPass(createReconcileUnrealizedCastsPass());
  if (options.format != "nvvm")
    pm.addPass(createSerializeKernelsPass({options.format}));
  addHostConversion(pm);
}

void segops::buildDifferentiatePipeline(OpPassManager &pm, StringRef function,
                                        ArrayRef<unsigned> arguments) {
  DifferentiatePassOptions options;
  options.function = function.str();
  options.arguments.assign(arguments.begin(), arguments.end());
  pm.addPass(createDifferentiatePass(options));
}

void segops::buildImportTensorOpsPipeline(OpPassManager &pm) {
  pm.addPass(createImportTensorOpsPass());
}

void segops::buildImportStableHLOPipeline(OpPassManager &pm, bool keepOthers) {
  pm.addPass(createImportStableHLOPass({keepOthers}));
}

void segops::buildImportTensorFlowPipeline(OpPassManager &pm) {
  pm.addPass(createImportTensorFlowPass());
}
