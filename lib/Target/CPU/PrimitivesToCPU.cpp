//===- PrimitivesToCPU.cpp - The tuned CPU lowering -----------------------===//

#include "Kernels.h"
#include "Target/CPU/KeyedReduce/Strategy.h"

#include "Builder/LoopHints.h"
#include "Target/Passes.h"

#include "llvm/ADT/TypeSwitch.h"

namespace mlir::segops {
#define GEN_PASS_DEF_PRIMITIVESTOCPUPASS
#include "Target/Passes.h.inc"
} // namespace mlir::segops

using namespace mlir;
using namespace mlir::segops;

/// Outside their tasks, kernels only keep books. Vectorising that gains
/// nothing, and costs much compile time.
static void keepSerialLoopsRolled(Operation *root) {
  root->walk<WalkOrder::PreOrder>([](Operation *op) {
    if (isa<scf::ForOp>(op))
      setHint(op, Loop::Rolled);
    return isa<scf::ForallOp>(op) ? WalkResult::skip() : WalkResult::advance();
  });
}

static LogicalResult expand(Emitter &e, KeyedReduceOp op) {
  auto kernel = op->getParentOfType<func::FuncOp>();
  auto name = kernel ? kernel->getAttrOfType<StringAttr>(kStrategyAttrName)
                     : StringAttr();
  std::optional<cpu::Strategy> strategy =
      cpu::parseStrategy(name ? name.getValue() : "");
  if (!strategy)
    return op.emitOpError("has no strategy: run --segops-select-strategies");
  Bool isDone = cpu::emitStrategy(*strategy, cpu::Plan(e, op));
  if (kernel.getNumResults() == 1)
    kernel.front().getTerminator()->setOperand(0, isDone);
  return success();
}

template <typename OpTy>
static LogicalResult expand(Emitter &e, OpTy op) {
  cpu::emitKernel(e, op);
  return success();
}

template <typename OpTy>
static LogicalResult lower(OpTy op) {
  if (!op.hasPureBufferSemantics())
    return op.emitOpError("must be bufferized for the CPU lowering");
  Emitter e(op);
  Operation *before = op->getPrevNode();
  if (failed(expand(e, op)))
    return failure();
  for (Operation *added = op->getPrevNode(); added != before;
       added = added->getPrevNode())
    keepSerialLoopsRolled(added);
  op.erase();
  return success();
}

namespace {
struct PrimitivesToCPUPass final
    : segops::impl::PrimitivesToCPUPassBase<PrimitivesToCPUPass> {
  void runOnOperation() override {
    getOperation()->walk([&](Operation *op) {
      TypeSwitch<Operation *>(op)
          .Case<KeyedReduceOp, MapItemsOp, GroupByOp, ScanOp, CopySpansOp,
                GroupSpansOp>([&](auto primitive) {
            if (failed(lower(primitive)))
              signalPassFailure();
          });
    });
  }
};
} // namespace
