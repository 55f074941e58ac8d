//===- OutlineKernels.cpp - Each gpu.launch as a kernel -------------------===//

#include "Target/CUDA/Launch.h"
#include "Target/Passes.h"

#include "mlir/Dialect/GPU/Utils/GPUUtils.h"
#include "mlir/Dialect/LLVMIR/NVVMDialect.h"

namespace mlir::segops {
#define GEN_PASS_DEF_OUTLINEKERNELSPASS
#include "Target/Passes.h.inc"
} // namespace mlir::segops

using namespace mlir;
using namespace mlir::segops;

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
    if (failed(simt::sinkConstants(launch)))
      return failure();
    simt::keepLoopsRolled(launch);

    std::string name =
        (launch.getFunction().value_or("kernel") + "_" + Twine(numKernels++))
            .str();
    SmallVector<Value> captures;
    gpu::GPUFuncOp kernel = outlineKernelFunc(launch, name, captures);
    // It may be one that the runtime never launches, such as 0.
    kernel.removeKnownGridSizeAttr();
    // Given only a block's size, ptxas spills a few registers to fit more
    // blocks.
    Attribute leastBlocks = launch->getAttr(simt::kLeastBlocksAttrName);
    kernel->setAttr(NVVM::NVVMDialect::getMinctasmAttrName(),
                    leastBlocks ? leastBlocks
                                : Builder(launch).getI32IntegerAttr(1));
    kernelSymbols.insert(kernel);
    importCallees(kernel);

    for (Operation *op = launch->getPrevNode(); op && !isa<LaunchKernelOp>(op);
         op = op->getPrevNode())
      if (auto question = dyn_cast<ResidentBlocksOp>(op))
        question.setKernel(name);

    IRRewriter rewriter(launch);
    Location loc = launch.getLoc();
    Value bytes = arith::ConstantIndexOp::create(rewriter, loc, 0);
    if (Value given = launch.getDynamicSharedMemorySize())
      bytes = rewriter.createOrFold<arith::IndexCastOp>(loc, bytes.getType(),
                                                        given);
    auto queued = rewriter.replaceOpWithNewOp<LaunchKernelOp>(
        launch, name, launch.getGridSizeX(), launch.getBlockSizeX(), bytes,
        captures);
    kernel.walk([&](ArriveOp) {
      queued->setAttr(simt::kHasCountersAttrName, rewriter.getUnitAttr());
    });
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
    // A launch that would do nothing may have been removed.
    getOperation().walk([](ResidentBlocksOp op) {
      if (!op.getKernel())
        IRRewriter(op).replaceOpWithNewOp<arith::ConstantIndexOp>(op, 1);
    });
  }
};
} // namespace
