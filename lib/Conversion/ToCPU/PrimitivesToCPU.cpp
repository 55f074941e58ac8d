//===- PrimitivesToCPU.cpp - The tuned CPU lowering -----------------------===//

#include "Kernels.h"

#include "segops/Conversion/Passes.h"

#include "llvm/ADT/TypeSwitch.h"

namespace mlir::segops {
#define GEN_PASS_DEF_PRIMITIVESTOCPUPASS
#include "segops/Conversion/Passes.h.inc"
} // namespace mlir::segops

using namespace mlir;
using namespace mlir::segops;

namespace {
struct PrimitivesToCPUPass final
    : segops::impl::PrimitivesToCPUPassBase<PrimitivesToCPUPass> {
  void runOnOperation() override {
    getOperation()->walk([&](Operation *op) {
      TypeSwitch<Operation *>(op)
          .Case<KeyedReduceOp, GroupByOp, ScanOp, CopySpansOp>([&](auto op) {
            if (!op.hasPureBufferSemantics()) {
              op.emitOpError("must be bufferized for the CPU lowering");
              return signalPassFailure();
            }
            Emitter e(op);
            cpu::emitKernel(e, op);
            op.erase();
          });
    });
  }
};
} // namespace
