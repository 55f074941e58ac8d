//===- GroupingChecks.cpp - Checks that share a reduction's kernel --------===//

#include "GroupingChecks.h"

#include "Builder/Generics.h"
#include "Target/CUDA/Dense/Loops.h"

#include "mlir/Dialect/MemRef/IR/MemRef.h"

using namespace mlir;
using namespace mlir::segops;
using namespace mlir::segops::simt;

/// The bound that `loop` checks the elements of `order` against, or null.
static Value findBound(linalg::LinalgOp loop, Value order) {
  auto checks = loop.getBlock()->getOps<CheckOp>();
  if (!order || !llvm::hasSingleElement(checks) ||
      !llvm::equal(loop->getOperands(), ArrayRef(order)))
    return nullptr;
  Value bound = (*checks.begin()).getArguments().back();
  return bound.getParentBlock() == loop.getBlock() ? Value() : bound;
}

GroupingChecks::GroupingChecks(KeyedReduceOp op) {
  // Any other reduction has checks of its own, whose errors must come later.
  if (!op.getKeyless() || !op.getFresh())
    return;
  for (Operation *before = op->getPrevNode(); before;
       before = before->getPrevNode()) {
    if (isPure(before) || isa<memref::DimOp, memref::AllocOp>(before))
      continue;
    auto part = before->getAttrOfType<StringAttr>(kChecksGroupingAttrName);
    auto loop = dyn_cast<linalg::LinalgOp>(before);
    if (!part || !loop || loop.getNumLoops() != 1)
      return;
    if (part == "order") {
      Value bound = findBound(loop, op.getOrder());
      if (numRows || !bound)
        return;
      numRows = bound;
    }
    loops.insert(loops.begin(), loop);
  }
}

void GroupingChecks::emit(const Thread &thread) const {
  Emitter &e = *thread.id.e;
  Index firstRank = e.index(0);
  for (linalg::LinalgOp loop : loops) {
    Index length = Loops(e, loop).numPoints, first = thread.getGlobalId();
    e.forRange(first, length, thread.getGridSize(), [&](Index i) {
      emitAttempt(e, firstRank + i, [&] {
        inlineIteration(e, loop, i.value, [&](OpOperand &use) {
          return e.load(use.get(), emitOperandIndices(e, loop, use, i.value));
        });
      });
    });
    firstRank = firstRank + length;
  }
}

void GroupingChecks::launchAlone(Emitter &e) const {
  for (linalg::LinalgOp loop : loops)
    emitKernels(e, loop);
}

void GroupingChecks::erase() {
  for (linalg::LinalgOp loop : std::exchange(loops, {}))
    loop.erase();
}
