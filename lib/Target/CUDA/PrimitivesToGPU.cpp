//===- PrimitivesToGPU.cpp - The GPU lowering -----------------------------===//

#include "Kernels.h"

#include "Target/Passes.h"

#include "mlir/Dialect/LLVMIR/NVVMDialect.h"
#include "llvm/ADT/TypeSwitch.h"

namespace mlir::segops {
#define GEN_PASS_DEF_PRIMITIVESTOGPUPASS
#include "Target/Passes.h.inc"
} // namespace mlir::segops

using namespace mlir;
using namespace mlir::segops;

namespace {
struct PrimitivesToGPUPass final
    : segops::impl::PrimitivesToGPUPassBase<PrimitivesToGPUPass> {
  using Base::Base;

  void runOnOperation() override {
    auto name = getOperation()->getAttrOfType<StringAttr>(kStrategyAttrName);
    auto forced = llvm::StringSwitch<std::optional<simt::Strategy>>(
                      name ? name.getValue() : "")
                      .Case("", simt::Strategy::Any)
                      .Case("global-atomics", simt::Strategy::GlobalAtomics)
                      .Case("shared-atomics", simt::Strategy::SharedAtomics)
                      .Case("ordered", simt::Strategy::Ordered)
                      .Default(std::nullopt);
    if (!forced) {
      emitError(getOperation().getLoc()) << "there is no strategy " << name;
      return signalPassFailure();
    }
    SymbolTable symbols(getOperation());
    WalkResult walk = getOperation()->walk([&](Operation *op) -> WalkResult {
      if (!isPrimitive(op))
        return success();
      if (auto sort = dyn_cast<GroupByOp>(op);
          isa<GroupSpansOp, GroupedProductOp>(op) ||
          (sort && sort.hasDestPerKey()))
        return op->emitOpError(
            "was prepared for the CPU: use --segops-prepare=target=gpu");
      if (!cast<DestinationStyleOpInterface>(op).hasPureBufferSemantics())
        return op->emitOpError("must be bufferized for the GPU lowering");
      if (op->getParentOfType<linalg::LinalgOp>())
        return op->emitError("a segops op cannot run on the device inside the "
                             "body of a linalg op");
      Emitter e(op);
      TypeSwitch<Operation *>(op)
          .Case([&](KeyedReduceOp op) {
            simt::emitKernels(e, op, deterministic, *forced);
          })
          .Case([&](CopySpansOp op) { simt::emitKernels(e, op, symbols); })
          .Case<MapItemsOp, GroupByOp, ScanOp>(
              [&](auto op) { simt::emitKernels(e, op); });
      op->erase();
      return success();
    });
    if (walk.wasInterrupted())
      signalPassFailure();
  }
};
} // namespace
