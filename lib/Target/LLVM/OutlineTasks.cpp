//===- OutlineTasks.cpp - scf.forall as a launch of a function ------------===//

#include "Builder/Regions.h"
#include "Target/Passes.h"

#include "mlir/Dialect/Arith/Utils/Utils.h"

namespace mlir::segops {
#define GEN_PASS_DEF_OUTLINETASKSPASS
#include "Target/Passes.h.inc"
} // namespace mlir::segops

using namespace mlir;
using namespace mlir::segops;

static LogicalResult outline(scf::ForallOp loop, SymbolTable &symbols) {
  if (loop.getRank() != 1 || !loop.isNormalized() || loop.getNumResults() != 0)
    return loop.emitOpError(
        "expected one dimension from 0 in steps of 1, and no results");
  IRRewriter rewriter(loop);
  Location loc = loop.getLoc();
  Value numTasks = getValueOrCreateConstantIndexOp(
      rewriter, loc, loop.getMixedUpperBound().front());
  rewriter.setInsertionPoint(loop.getTerminator());
  rewriter.replaceOpWithNewOp<func::ReturnOp>(loop.getTerminator());
  Region &body = loop.getRegion();
  SmallVector<Value> captures = isolate(body);

  auto parent = loop->getParentOfType<func::FuncOp>();
  auto task = func::FuncOp::create(
      loc, (parent.getName() + ".task").str(),
      rewriter.getFunctionType(body.getArgumentTypes(), {}));
  task.setPrivate();
  if (Attribute disjoint = loop->getAttr(kDisjointAttrName))
    task->setAttr(kDisjointAttrName, disjoint);
  if (Attribute kernel = parent->getAttr(kKernelAttrName))
    task->setAttr(kKernelAttrName, kernel);
  task.getBody().takeBody(body);
  symbols.insert(task, parent->getIterator());

  rewriter.setInsertionPoint(loop);
  rewriter.replaceOpWithNewOp<LaunchOp>(loop, task.getName(), numTasks,
                                        captures);
  return success();
}

namespace {
struct OutlineTasksPass final
    : segops::impl::OutlineTasksPassBase<OutlineTasksPass> {
  void runOnOperation() override {
    SymbolTable symbols(getOperation());
    SmallVector<scf::ForallOp> loops;
    for (auto func : getOperation().getOps<func::FuncOp>())
      func.walk([&](scf::ForallOp loop) { loops.push_back(loop); });
    for (scf::ForallOp loop : loops)
      if (failed(outline(loop, symbols)))
        return signalPassFailure();
  }
};
} // namespace
