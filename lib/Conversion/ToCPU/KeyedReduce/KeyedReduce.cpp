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
      e.when(isPartitioned, trace(plan.isNarrow ? "many keys" : "wide rows"),
             trace("sorted"));
    });
  });
}

static void emitReduction(Emitter &e, KeyedReduceOp op) {
  Plan plan(e, op);
  Ranges ranges = {e.allocate(e.getIndexType(), plan.numBuckets),
                   e.allocate(e.getIndexType(), plan.numBuckets)};

  // One bucket has all the items, which the tasks check as they go. That is too
  // late for an update in place, unless it goes through slots.
  Bool skipsSurvey = op.getFresh() ? plan.numBuckets == 1 : plan.hasFewKeys;
  Values inOrder = e.choose(
      skipsSurvey,
      [&] {
        e.store(e.index(0), ranges.first, {e.index(0)});
        e.store(plan.numItems, ranges.last, {e.index(0)});
        return Values{e.boolean(true)};
      },
      [&] { return Values{emitSurvey(e, op, plan, ranges)}; });
  Bool isPartitioned = !Bool{&e, inOrder[0]};
  isPartitioned = isPartitioned & (plan.numBuckets > 1);

  Partition partition(e, op, plan, isPartitioned);
  e.when(isPartitioned, [&] { partition.emitSort(ranges); });
  Schedule schedule(e, plan, ranges, op.getFresh(),
                    /*alwaysPrivate=*/skipsSurvey & e.boolean(!op.getFresh()));
  emitTrace(e, plan, schedule, isPartitioned);
  emitAccumulate(e, op, plan, schedule, partition, isPartitioned);

  schedule.emitRelease();
  partition.emitRelease();
  e.release({ranges.first, ranges.last});
}

void cpu::emitKernel(Emitter &e, KeyedReduceOp op) {
  auto checkOnly = [&] {
    e.forRange(0, e.index(op.getNumItems()),
               [&](Index i) { inlineItem(e, op.getItem(), i); });
  };
  e.when(e.product(e.dims(op.getDest())) == 0, checkOnly,
         [&] { emitReduction(e, op); });
}
