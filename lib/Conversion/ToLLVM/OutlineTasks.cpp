//===- OutlineTasks.cpp - scf.forall as a launch of a function ------------===//

#include "segops/Conversion/Passes.h"

#include "mlir/Dialect/Arith/Utils/Utils.h"
#include "mlir/Transforms/RegionUtils.h"

namespace mlir::segops {
#define GEN_PASS_DEF_OUTLINETASKSPASS
#include "segops/Conversion/Passes.h.inc"
} // namespace mlir::segops

using namespace mlir;
using namespace mlir::segops;

/// Rebuilding views also leaves one captured memref per buffer, which
/// `kDisjointAttrName` relies on.
static bool isRebuiltInTask(Operation *op) {
  return op && isMemoryEffectFree(op) &&
         (op->hasTrait<OpTrait::ConstantLike>() ||
          isa<ViewLikeOpInterface, memref::GetGlobalOp>(op));
}

/// Makes `body` take what it uses from outside as further arguments, and
/// returns those values. (`makeRegionIsolatedFromAbove` misses uses in nested
/// regions.)
static SmallVector<Value> isolate(Region &body) {
  auto b = OpBuilder::atBlockBegin(&body.front());
  SmallVector<Value> captures;
  IRMapping inside;
  auto import = [&](auto &self, Value value) -> void {
    if (inside.contains(value))
      return;
    Operation *op = value.getDefiningOp();
    if (!isRebuiltInTask(op)) {
      captures.push_back(value);
      inside.map(value, body.addArgument(value.getType(), value.getLoc()));
      return;
    }
    for (Value operand : op->getOperands())
      self(self, operand);
    b.clone(*op, inside);
  };
  SetVector<Value> used;
  getUsedValuesDefinedAbove(body, used);
  for (Value value : used) {
    import(import, value);
    replaceAllUsesInRegionWith(value, inside.lookup(value), body);
  }
  return captures;
}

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
