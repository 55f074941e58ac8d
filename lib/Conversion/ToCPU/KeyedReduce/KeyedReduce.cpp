//===- KeyedReduce.cpp - The choice of strategy at run time ---------------===//

#include "KeyedReduce.h"
#include "../Kernels.h"

using namespace mlir;
using namespace mlir::segops;
using namespace mlir::segops::cpu;

static void emitTrace(Emitter &e, const Plan &plan, const Schedule &schedule,
                      Bool isPartitioned) {
  auto trace = [&](StringRef strategy) {
    return [&, strategy] {
      TraceOp::create(
          e,
          (strategy + ": {0} buckets, {1} of them in pieces, {2} tasks").str(),
          getValues({plan.numBuckets, schedule.numMerges, schedule.numTasks}));
    };
  };
  e.when(plan.isSmall, trace("small"), [&] {
    e.when(plan.numBuckets == 1, trace("few keys"), [&] {
      e.when(isPartitioned, trace(plan.movesValues ? "many keys" : "wide rows"),
             trace("sorted"));
    });
  });
}

/// Sets `ranges` to ranges of the items if that will do; returns whether it
/// does.
static Bool emitItemRanges(Emitter &e, const Plan &plan, Ranges ranges,
                           Bool takesAll, Bool isExact) {
  auto takeAll = [&] {
    e.store(e.index(0), ranges.first, {e.index(0)});
    e.store(plan.numItems, ranges.last, {e.index(0)});
    return Values{e.boolean(true)};
  };
  auto survey = [&] {
    return e.choose(
        plan.mayBeInOrder | (plan.numBuckets == 1),
        [&] { return Values{emitSurvey(e, plan, ranges, isExact)}; },
        [&] { return Values{e.boolean(false)}; });
  };
  return {&e, e.choose(takesAll, takeAll, survey)[0]};
}

/// Returns whether a survey that was not exact turned out wrong.
static Bool emitAttempt(Emitter &e, const Plan &plan, Bool isExact) {
  bool isFresh = plan.op.getFresh();
  Ranges ranges = {e.allocate(e.getIndexType(), plan.numBuckets),
                   e.allocate(e.getIndexType(), plan.numBuckets)};
  // One bucket has all the items, which the tasks check as they go. That is too
  // late for an update in place, unless it goes through slots.
  Bool takesAll = isFresh ? plan.numBuckets == 1 : plan.hasFewKeys;
  Bool isPartitioned = !emitItemRanges(e, plan, ranges, takesAll, isExact);
  isPartitioned = isPartitioned & (plan.numBuckets > 1);

  Entries partition(e, plan, e.select(isPartitioned, plan.numItems, 0));
  e.when(isPartitioned, [&] { emitPartition(e, plan, partition, ranges); });
  Schedule schedule(e, plan, ranges,
                    /*alwaysPrivate=*/takesAll & e.boolean(!isFresh));
  emitTrace(e, plan, schedule, isPartitioned);
  emitAccumulate(e, plan, schedule, partition, isPartitioned);
  Bool hasStrays = schedule.emitHasStrays();

  schedule.emitRelease();
  partition.release();
  e.release({ranges.first, ranges.last});
  return hasStrays;
}

/// A fresh result can be made again, so it first trusts samples of the keys.
static void emitReduction(Emitter &e, KeyedReduceOp op) {
  Plan plan(e, op);
  if (!op.getFresh() || !canDeferChecks(op.getItem()) ||
      plan.isSmall.getConstant() == true) {
    emitAttempt(e, plan, /*isExact=*/e.boolean(true));
    return;
  }
  e.repeat(
      {e.boolean(true), e.boolean(false)},
      [&](ValueRange state) { return Bool{&e, state[0]}; },
      [&](ValueRange state) {
        return Values{emitAttempt(e, plan, {&e, state[1]}), e.boolean(true)};
      });
}

void cpu::emitKernel(Emitter &e, KeyedReduceOp op) {
  auto checkOnly = [&] {
    e.forRange(0, e.index(op.getNumItems()),
               [&](Index i) { inlineItem(e, op.getItem(), i); });
  };
  e.when(e.product(e.dims(op.getDest())) == 0, checkOnly, [&] {
    emitWithCopiedTable(e, op,
                        [&](KeyedReduceOp part) { emitReduction(e, part); });
  });
}
