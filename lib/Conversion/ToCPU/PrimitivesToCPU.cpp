//===- PrimitivesToCPU.cpp - The tuned CPU lowering -----------------------===//

#include "Kernels.h"

#include "segops/Codegen/Loops.h"
#include "segops/Conversion/Passes.h"

#include "llvm/ADT/TypeSwitch.h"

namespace mlir::segops {
#define GEN_PASS_DEF_PRIMITIVESTOCPUPASS
#include "segops/Conversion/Passes.h.inc"
} // namespace mlir::segops

using namespace mlir;
using namespace mlir::segops;

/// Outside their tasks, kernels only keep books. Vectorising that gains
/// nothing, and costs much compile time.
static void keepSerialLoopsRolled(Operation *root) {
  root->walk<WalkOrder::PreOrder>([](Operation *op) {
    if (isa<scf::ForOp>(op))
      keepRolled(op);
    return isa<scf::ForallOp>(op) ? WalkResult::skip() : WalkResult::advance();
  });
}

namespace {
struct PrimitivesToCPUPass final
    : segops::impl::PrimitivesToCPUPassBase<PrimitivesToCPUPass> {
  void runOnOperation() override {
    getOperation()->walk([&](Operation *op) {
      TypeSwitch<Operation *>(op)
          .Case<KeyedReduceOp, GroupByOp, ScanOp, CopySpansOp, GroupSpansOp>(
              [&](auto op) {
                if (!op.hasPureBufferSemantics()) {
                  op.emitOpError("must be bufferized for the CPU lowering");
                  return signalPassFailure();
                }
                Emitter e(op);
                Operation *before = op->getPrevNode();
                cpu::emitKernel(e, op);
                for (Operation *added = op->getPrevNode(); added != before;
                     added = added->getPrevNode())
                  keepSerialLoopsRolled(added);
                op.erase();
              });
    });
  }
};
} // namespace
