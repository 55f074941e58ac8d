//===- Offsets.cpp - Items that are grouped already -----------------------===//
//
// Adding an item is one step, and ending a key is another. Every task takes
// about as many steps, so that neither a hot key nor a long series of empty
// ones holds up the rest. (This is the merge path of Merrill and Garland.)
//
//   if the op has keys: check the offsets, and each number as it is read
//   collect what the items read out of order for their scalars, in parallel
//   parallel for each task:
//     for each key that it has steps of:
//       combine those of the key's items that are the task's
//       if the key goes on in a later task: keep that as the task's tail
//       else if it began in an earlier one: keep that as the task's head
//       else: commit the key
//   for each head: commit the merge of the tails before it, and of itself
//
//===----------------------------------------------------------------------===//

#include "Target/CPU/KeyedReduce/GroupedItems.h"
#include "Target/CPU/KeyedReduce/Run.h"
#include "Target/CPU/KeyedReduce/Strategy.h"
#include "Target/CPU/KeyedReduce/Table.h"
#include "Target/CPU/KeyedReduce/Thresholds.h"

#include "Builder/LoopState.h"

using namespace mlir;
using namespace mlir::segops;
using namespace mlir::segops::cpu;

namespace {
/// A point between two steps.
struct Cut {
  /// The first key that is not yet ended, and the first position not yet added.
  Index key, position;
};

class OffsetsStrategy {
public:
  explicit OffsetsStrategy(const Plan &plan);
  void emit() const;

private:
  Index getOffset(Index key) const {
    return e.loadIndex(plan.op.getOffsets(), {key});
  }
  Cut findCut(Index task) const;
  void emitTask(Index task, const GroupedItems &items,
                const Table &partials) const;
  void emitMerge(const Table &partials) const;

  const Plan &plan;
  Emitter &e;
  Index numSteps, stepsPerTask, numTasks;
};
} // namespace

/// The rows of a task's partial results.
static constexpr int64_t kHead = 0, kTail = 1;

OffsetsStrategy::OffsetsStrategy(const Plan &plan) : plan(plan), e(plan.e) {
  numSteps = getOffset(plan.numKeys) + plan.numKeys;
  Index wanted = plan.maxTasks.min(kMaxOffsetTasks);
  stepsPerTask = numSteps.ceilDiv(wanted).max(kLeastStepsPerOffsetTask);
  numTasks = numSteps.ceilDiv(stepsPerTask);
}

/// Where `task` starts. The step that ends key `k` is `offsets[k + 1] + k`. A
/// key that has only just begun is left whole, which saves merging its parts.
Cut OffsetsStrategy::findCut(Index task) const {
  Index step = (task * stepsPerTask).min(numSteps);
  Index key = emitBinarySearch(e, e.index(0), plan.numKeys, [&](Index each) {
    return getOffset(each + 1) + each >= step;
  });
  Index position = step - key, first = getOffset(key);
  return {.key = key,
          .position =
              e.select(position - first <= stepsPerTask / 2, first, position)};
}

void OffsetsStrategy::emitTask(Index task, const GroupedItems &items,
                               const Table &partials) const {
  Cut from = findCut(task), to = findCut(task + 1);
  Run run(plan);
  e.forRange(from.key, (to.key + 1).min(plan.numKeys), [&](Index key) {
    Index begin = getOffset(key);
    Index end = getOffset(key + 1).min(to.position);
    RowState state =
        run.combine(begin.max(from.position), end,
                    [&](Index position) { return items.getState(position); });
    Bool isTail = key == to.key;
    e.when(
        isTail | (begin < from.position),
        [&] { partials[task].write(e.select(isTail, kTail, kHead), state); },
        [&] { plan.commit(key, state); });
  });
}

void OffsetsStrategy::emitMerge(const Table &partials) const {
  Scratch scratch(e);
  Table total =
      Table::allocate(scratch, plan, plan.getLayoutOfTotals(), e.index(1));
  Index zero = e.index(0);
  total.clear(zero);
  e.forRange(1, numTasks, [&](Index task) {
    Cut from = findCut(task);
    Bool hasBegun = getOffset(from.key) < from.position;
    e.when(hasBegun,
           [&] { total.merge(zero, partials[task - 1].read(e.index(kTail))); });
    Bool ends = getOffset(from.key + 1) + from.key < (task + 1) * stepsPerTask;
    e.when(hasBegun & ends, [&] {
      total.merge(zero, partials[task].read(e.index(kHead)));
      plan.commit(from.key, total.read(zero));
      total.clear(zero);
    });
  });
}

void OffsetsStrategy::emit() const {
  TraceOp::create(e, "offsets: {0} tasks", getValues({numTasks}));
  Scratch scratch(e);
  Table partials = Table::allocate(scratch, plan, plan.getLayoutOfTotals(),
                                   e.index(2), numTasks);
  GroupedItems items(plan, getOffset(plan.numKeys));
  forEachTask(e, numTasks,
              [&](Index task) { emitTask(task, items, partials); });
  emitMerge(partials);
}

/// Those of a grouping that is only a shortcut.
static void checkOffsets(const Plan &plan) {
  Emitter &e = plan.e;
  Value offsets = plan.op.getOffsets(), order = plan.op.getOrder();
  Index length = order ? e.dim(order, 0) : plan.numItems;
  Bool areValid = (e.loadIndex(offsets, {e.index(0)}) == 0) &
                  (e.loadIndex(offsets, {plan.numKeys}) <= length);
  areValid = fold(e, 0, plan.numKeys, Loop::OneVectorWide, areValid,
                  [&](Index key, Bool before) {
                    Index begin = e.loadIndex(offsets, {key});
                    return before & (begin <= e.loadIndex(offsets, {key + 1}));
                  });
  e.check(areValid, "offsets must rise from 0 to at most {0}", length);
}

void cpu::emitOffsets(const Plan &plan) {
  if (!plan.op.getKeyless())
    checkOffsets(plan);
  OffsetsStrategy(plan).emit();
}
