//===- OutlineKernels.cpp - Each gpu.launch as a kernel -------------------===//

#include "segops/Conversion/Passes.h"

#include "mlir/Dialect/GPU/Utils/GPUUtils.h"

namespace mlir::segops {
#define GEN_PASS_DEF_OUTLINEKERNELSPASS
#include "segops/Conversion/Passes.h.inc"
} // namespace mlir::segops

using namespace mlir;
using namespace mlir::segops;

/// Unrolling a loop whose step is not 1 would cost each thread a division for
/// its trip count, and the kernels batch their loads already.
static void forbidUnrolling(scf::ForOp loop) {
  MLIRContext *context = loop.getContext();
  if (loop.getStaticTripCount())
    return;
  auto unroll = LLVM::LoopUnrollAttr::get(context, BoolAttr::get(context, true),
                                          {}, {}, {}, {}, {}, {});
  loop->setAttr("loop_annotation", LLVM::LoopAnnotationAttr::get(
                                       context, {}, {}, {}, unroll, {}, {}, {},
                                       {}, {}, {}, {}, {}, {}, {}, {}));
}

namespace {
class Outliner {
public:
  explicit Outliner(ModuleOp module)
      : hostSymbols(module), kernelSymbols(createKernelModule(module)) {}

  LogicalResult outline(gpu::LaunchOp launch) {
    if (!llvm::all_of(ValueRange{launch.getGridSizeY(), launch.getGridSizeZ(),
                                 launch.getBlockSizeY(),
                                 launch.getBlockSizeZ()},
                      isOneInteger))
      return launch.emitOpError("expected one dimension");
    if (failed(sinkOperationsIntoLaunchOp(launch, [](Operation *op) {
          return op->hasTrait<OpTrait::ConstantLike>();
        })))
      return failure();
    launch.walk(forbidUnrolling);

    std::string name =
        (launch.getFunction().value_or("kernel") + "_" + Twine(numKernels++))
            .str();
    SmallVector<Value> captures;
    gpu::GPUFuncOp kernel = outlineKernelFunc(launch, name, captures);
    kernelSymbols.insert(kernel);
    importCallees(kernel);

    IRRewriter rewriter(launch);
    Location loc = launch.getLoc();
    Value bytes = arith::ConstantIndexOp::create(rewriter, loc, 0);
    if (Value given = launch.getDynamicSharedMemorySize())
      bytes = rewriter.createOrFold<arith::IndexCastOp>(loc, bytes.getType(),
                                                        given);
    rewriter.replaceOpWithNewOp<LaunchKernelOp>(
        launch, name, launch.getGridSizeX(), launch.getBlockSizeX(), bytes,
        captures);
    return success();
  }

private:
  Operation *createKernelModule(ModuleOp module) {
    OpBuilder detached(module.getContext());
    auto kernels =
        gpu::GPUModuleOp::create(detached, module.getLoc(), "segops.kernels");
    hostSymbols.insert(kernels);
    return kernels;
  }

  /// Copies in the helpers that some `math` ops have become.
  void importCallees(Operation *function) {
    function->walk([&](func::CallOp call) {
      if (kernelSymbols.lookup(call.getCallee()))
        return;
      Operation *callee = hostSymbols.lookup(call.getCallee())->clone();
      kernelSymbols.insert(callee);
      importCallees(callee);
    });
  }

  SymbolTable hostSymbols, kernelSymbols;
  int numKernels = 0;
};

struct OutlineKernelsPass final
    : segops::impl::OutlineKernelsPassBase<OutlineKernelsPass> {
  void runOnOperation() override {
    SmallVector<gpu::LaunchOp> launches;
    getOperation().walk([&](gpu::LaunchOp op) { launches.push_back(op); });
    Outliner outliner(getOperation());
    for (gpu::LaunchOp launch : launches)
      if (failed(outliner.outline(launch)))
        return signalPassFailure();
  }
};
} // namespace
