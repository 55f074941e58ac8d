//===- SelectStrategies.cpp - The choice of strategy, at run time ---------===//

#include "Strategy.h"
#include "Thresholds.h"

#include "Support/LoopState.h"
#include "Target/CPU/Outline.h"
#include "Target/Passes.h"

namespace mlir::segops {
#define GEN_PASS_DEF_SELECTSTRATEGIESPASS
#include "Target/Passes.h.inc"
} // namespace mlir::segops

using namespace mlir;
using namespace mlir::segops;
using namespace mlir::segops::cpu;

namespace {
class Selector {
public:
  Selector(KeyedReduceOp op, KernelOutliner &outliner)
      : e(op), plan(e, op), outliner(outliner) {}

  void emit(std::optional<Strategy> forced);

private:
  /// Returns whether the work is done.
  Bool call(Strategy strategy);
  /// Calls `strategy` if `condition` holds, and otherwise emits `otherwise`.
  void callIf(Bool condition, Strategy strategy,
              function_ref<void()> otherwise);
  void callPartitioned();
  bool canForce(Strategy strategy) const;
  Bool hasFewKeys(KeyOrder order) const;
  void selectByKeys();

  Emitter e;
  Plan plan;
  KernelOutliner &outliner;
};
} // namespace

Bool Selector::call(Strategy strategy) {
  bool mayGiveUp = strategy == Strategy::Sorted;
  auto complete = [&](func::FuncOp kernel) {
    kernel->setAttr(kStrategyAttrName, e.getStringAttr(getName(strategy)));
    kernel->setAttr(kDisjointAttrName, e.getUnitAttr());
    if (!mayGiveUp)
      return;
    Operation *terminator = kernel.front().getTerminator();
    terminator->setOperands(Emitter(terminator).boolean(true).value);
    kernel.setType(e.getFunctionType(kernel.getArgumentTypes(), e.getI1Type()));
  };
  func::CallOp call =
      outliner.outline(e.clone(*plan.op), getName(strategy), complete);
  return mayGiveUp ? Bool{&e, call.getResult(0)} : e.boolean(true);
}

void Selector::callIf(Bool condition, Strategy strategy,
                      function_ref<void()> otherwise) {
  e.when(condition, [&] { call(strategy); }, otherwise);
}

void Selector::callPartitioned() {
  call(plan.isCheapToMove ? Strategy::ManyKeys : Strategy::WideRows);
}

/// Whether each task can afford a table of every key, and gains from one.
Bool Selector::hasFewKeys(KeyOrder order) const {
  Index affordable =
      plan.numItems / (plan.numKeys * plan.getLeastItemsPerRow());
  Bool isLong = plan.valueBytes >= kLongRowBytes;
  isLong = isLong | plan.e.boolean(plan.op.getFused() && !plan.isCheapToMove);
  Index mostBytes = plan.e.select(isLong, kLargeTableBytes, kCachedTableBytes);
  Bool isSorted = order.ascends & order.differs;
  Bool isAffordable = affordable >= plan.numThreads.min(plan.maxTasks);
  return (plan.tableBytes <= mostBytes) & isAffordable & !isSorted;
}

/// For an op whose table would not fit in one bucket.
void Selector::selectByKeys() {
  if (plan.isStaged) {
    KeyOrder unknown = {e.boolean(false), e.boolean(false)};
    return callIf(hasFewKeys(unknown), Strategy::FewKeys,
                  [&] { call(Strategy::SparseUpdates); });
  }
  KeyOrder order = emitSampledOrder(plan);
  callIf(hasFewKeys(order), Strategy::FewKeys, [&] {
    Bool isDone = choose(
        order.ascends, [&] { return call(Strategy::Sorted); },
        [&] { return e.boolean(false); });
    e.when(!isDone, [&] { callPartitioned(); });
  });
}

bool Selector::canForce(Strategy strategy) const {
  if (strategy == Strategy::Small || strategy == Strategy::FewKeys)
    return true;
  if (strategy == Strategy::SparseUpdates)
    return !plan.op.getFresh();
  return strategy != Strategy::Empty && strategy != Strategy::Offsets &&
         !plan.isStaged;
}

void Selector::emit(std::optional<Strategy> forced) {
  auto selectUngrouped = [&] {
    if (forced && canForce(*forced))
      return e.when(!call(*forced), [&] { callPartitioned(); });
    callIf(plan.isSmall, Strategy::Small, [&] {
      callIf(plan.tableBytes <= kBucketBytes, Strategy::FewKeys,
             [&] { selectByKeys(); });
    });
  };
  Bool isEmpty = (plan.numKeys == 0) | (plan.width == 0);
  if (!plan.op.getFresh())
    isEmpty = isEmpty | (plan.numItems == 0);
  callIf(isEmpty, Strategy::Empty, [&] {
    callIf(plan.emitIsGrouped(), Strategy::Offsets, selectUngrouped);
  });
}

namespace {
struct SelectStrategiesPass final
    : segops::impl::SelectStrategiesPassBase<SelectStrategiesPass> {
  using Base::Base;

  void runOnOperation() override {
    std::optional<Strategy> forced = parseStrategy(strategy);
    if (!forced && !strategy.empty()) {
      emitError(getOperation().getLoc())
          << "there is no strategy '" << strategy.getValue() << "'";
      return signalPassFailure();
    }
    SmallVector<KeyedReduceOp> ops;
    for (auto func : getOperation().getOps<func::FuncOp>())
      if (!func->hasAttr(kStrategyAttrName))
        func.walk([&](KeyedReduceOp op) { ops.push_back(op); });
    KernelOutliner outliner(getOperation());
    for (KeyedReduceOp op : ops) {
      if (!op.hasPureBufferSemantics()) {
        op.emitOpError("must be bufferized for the CPU lowering");
        return signalPassFailure();
      }
      Selector(op, outliner).emit(forced);
      op.erase();
    }
  }
};
} // namespace
