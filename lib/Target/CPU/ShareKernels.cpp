//===- ShareKernels.cpp - One function for ops that are alike -------------===//

#include "Outline.h"

#include "Target/Passes.h"
#include "Upstream/Copies.h"

namespace mlir::segops {
#define GEN_PASS_DEF_SHAREKERNELSPASS
#include "Target/Passes.h.inc"
} // namespace mlir::segops

using namespace mlir;
using namespace mlir::segops;

static bool becomesKernel(Operation *op) {
  auto structured = dyn_cast<DestinationStyleOpInterface>(op);
  return structured && structured.hasPureBufferSemantics() &&
         (isa<linalg::LinalgOp>(op) ||
          isa<SegopsInternalDialect>(op->getDialect())) &&
         op->getNumResults() == 0 && !cpu::hasCalls(op);
}

namespace {
struct ShareKernelsPass final
    : segops::impl::ShareKernelsPassBase<ShareKernelsPass> {
  void runOnOperation() override {
    convertCopiesToLinalg(getOperation());
    SmallVector<Operation *> ops;
    for (auto func : getOperation().getOps<func::FuncOp>()) {
      if (func->hasAttr(kKernelAttrName))
        continue;
      func.walk<WalkOrder::PreOrder>([&](Operation *op) {
        if (becomesKernel(op))
          ops.push_back(op);
        return isa<DestinationStyleOpInterface>(op) && !isa<scf::ForallOp>(op)
                   ? WalkResult::skip()
                   : WalkResult::advance();
      });
    }
    cpu::KernelOutliner outliner(getOperation());
    for (Operation *op : ops)
      outliner.outline(op, op->getName().stripDialect());
  }
};
} // namespace
