//===- SelectStrategies.cpp - The choice of strategy, at run time ---------===//

#include "Crowding.h"
#include "Strategy.h"
#include "Thresholds.h"

#include "Builder/LoopState.h"
#include "HotKeys.h"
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
  void callFewKeys(const Crowding &found);
  void callPartitioned();
  bool canForce(Strategy strategy) const;
  Bool canAffordTables() const;
  Bool selectByKeys(const Crowding &found, Bool wouldDrift);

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

void Selector::callFewKeys(const Crowding &found) {
  if (!plan.takesBatches()) {
    call(Strategy::FewKeys);
    return;
  }
  Bool isCrowded = found.repeats | found.drops | found.strides;
  callIf(isCrowded, Strategy::CrowdedKeys, [&] { call(Strategy::FewKeys); });
}

void Selector::callPartitioned() {
  call(plan.isCheapToMove ? Strategy::ManyKeys : Strategy::WideRows);
}

/// Whether each task can afford a table of every key.
Bool Selector::canAffordTables() const {
  Index affordable =
      plan.numItems / (plan.numKeys * plan.getLeastItemsPerRow());
  Bool isLong = plan.valueBytes >= kLongRowBytes;
  isLong = isLong | plan.e.boolean(plan.op.getFused() && !plan.isCheapToMove);
  Index mostBytes = plan.e.select(isLong, kLargeTableBytes, kCachedTableBytes);
  // To sort instead takes twice the work, which only a known thread repays.
  Index numThreads =
      plan.op.getExact() ? plan.numThreads : plan.e.index(kLeastAssumedThreads);
  Bool isAffordable = affordable >= numThreads.min(plan.maxTasks);
  return (plan.tableBytes <= mostBytes) & isAffordable;
}

/// For an op whose table would not fit in one bucket. Calls a strategy unless
/// the op has few keys, and returns whether it has.
Bool Selector::selectByKeys(const Crowding &found, Bool wouldDrift) {
  KeyOrder unknown = {e.boolean(false), e.boolean(false)};
  KeyOrder order = plan.isStaged ? unknown : plan.emitSampledOrder();
  // Of the strategies with tables, only one has no branch on dropped items.
  Bool prefersBuckets = order.ascends & order.spreads & !found.drops;
  // Buckets gain little on runs of a key, and one item out of place undoes
  // them.
  prefersBuckets = prefersBuckets &
                   !(found.repeats & (plan.tableBytes <= kMostRunTableBytes));
  Bool isFew = canAffordTables() & !(prefersBuckets & !wouldDrift);
  auto callByBuckets = [&] {
    // The other two add the items of an update straight to its destination.
    callIf(wouldDrift | e.boolean(plan.isStaged), Strategy::SparseUpdates, [&] {
      Bool isDone = choose(
          order.ascends, [&] { return call(Strategy::Sorted); },
          [&] { return e.boolean(false); });
      e.when(!isDone, [&] { callPartitioned(); });
    });
  };
  // A narrow row costs less to sort than to fetch through a grouping's order.
  Bool takesGrouping = plan.emitIsGrouped() & e.boolean(!plan.isCheapToMove);
  e.when(!isFew,
         [&] { callIf(takesGrouping, Strategy::Offsets, callByBuckets); });
  return isFew;
}

bool Selector::canForce(Strategy strategy) const {
  if (strategy == Strategy::Small || strategy == Strategy::FewKeys)
    return true;
  if (strategy == Strategy::CrowdedKeys)
    return plan.takesBatches();
  if (strategy == Strategy::SparseUpdates)
    return !plan.op.getFresh();
  return strategy != Strategy::Empty && strategy != Strategy::Offsets &&
         !plan.isStaged;
}

void Selector::emit(std::optional<Strategy> forced) {
  auto selectByIds = [&] {
    if (forced && canForce(*forced))
      return e.when(!call(*forced), [&] { callPartitioned(); });
    Bool wouldDrift = emitWouldDriftInPlace(plan);
    callIf(plan.isSmall & !wouldDrift, Strategy::Small, [&] {
      Crowding found = emitSampledCrowding(plan);
      Bool isFew = choose(
          plan.tableBytes <= kBucketBytes, [&] { return e.boolean(true); },
          [&] { return selectByKeys(found, wouldDrift); });
      e.when(isFew, [&] { callFewKeys(found); });
    });
  };
  Bool isEmpty = (plan.numKeys == 0) | (plan.width == 0);
  if (!plan.op.getFresh())
    isEmpty = isEmpty | (plan.numItems == 0);
  callIf(isEmpty, Strategy::Empty, [&] {
    // Only an order can make a grouping slower than its ids.
    bool takesGrouping = plan.op.getKeyless() || !plan.op.getOrder() ||
                         forced == Strategy::Offsets;
    callIf(plan.emitIsGrouped() & e.boolean(takesGrouping), Strategy::Offsets,
           selectByIds);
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
