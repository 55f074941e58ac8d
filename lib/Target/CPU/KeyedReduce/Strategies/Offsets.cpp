//===- Offsets.cpp - Items that are grouped already -----------------------===//
//
// Adding an item is one step, and ending a key is another. Every task takes the
// same number of steps, so that neither a hot key nor a long series of empty
// ones holds up the rest. (This is the merge path of Merrill and Garland.)
//
//   if the items read memory out of order: collect their scalars, in parallel
//   parallel for each task:
//     for each key that it has steps of:
//       combine those of the key's items that are the task's
//       if the key goes on in a later task: keep that as the task's tail
//       else if it began in an earlier one: keep that as the task's head
//       else: commit the key
//   for each head: commit the merge of the tails before it, and of itself
//
//===----------------------------------------------------------------------===//

#include "Target/CPU/KeyedReduce/Prefetch.h"
#include "Target/CPU/KeyedReduce/Strategy.h"
#include "Target/CPU/KeyedReduce/Table.h"
#include "Target/CPU/KeyedReduce/Thresholds.h"

#include "Target/CPU/Hints.h"

#include "mlir/Dialect/MemRef/IR/MemRef.h"

using namespace mlir;
using namespace mlir::segops;
using namespace mlir::segops::cpu;

namespace {
/// A point between two steps.
struct Cut {
  /// The first key that is not yet ended, and the first position not yet added.
  Index key, position;
};

/// The scalars of the items, by position. Those that must be read out of order
/// are collected first, while no rows pass through the cache to evict them.
class Scalars {
public:
  Scalars(const Plan &plan, Index count);
  Values get(Index position) const;
  /// Starts to fetch the value of an item some way past `position`.
  void prefetch(Index position) const;

private:
  Values compute(Index position) const {
    return plan.emitItem(plan.emitItemNumber(position), Checks::Drop).scalars;
  }

  const Plan &plan;
  Emitter &e;
  Scratch scratch;
  Index count;
  /// Empty; or an array for each scalar, which is null if nothing needs it.
  Values collected;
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
  void emitTask(Index task, const Scalars &scalars,
                const Table &partials) const;
  void emitMerge(const Table &partials) const;

  const Plan &plan;
  Emitter &e;
  Index numSteps, stepsPerTask, numTasks;
};
} // namespace

Scalars::Scalars(const Plan &plan, Index count)
    : plan(plan), e(plan.e), scratch(e), count(count) {
  KeyedReduceOp op = plan.op;
  if (!op.getOrder() ||
      llvm::none_of(
          getNeededOps(op.getItem(), plan.structured.getYieldedScalars()),
          llvm::IsaPred<memref::LoadOp>))
    return;
  for (auto [number, scalar] :
       llvm::enumerate(plan.structured.getScalarArguments()))
    collected.push_back(plan.structured.usesScalar(number)
                            ? scratch.allocate(scalar.getType(), count)
                            : Value());
  forEachChunk(e, Chunks(count, count), [&](Index, Index begin, Index end) {
    e.forRange(begin, end, Loop::Rolled, [&](Index position) {
      for (auto [scalar, array] : llvm::zip_equal(compute(position), collected))
        if (array)
          e.store(scalar, array, {position});
    });
  });
}

Values Scalars::get(Index position) const {
  if (collected.empty())
    return compute(position);
  return llvm::map_to_vector(collected, [&](Value array) {
    return array ? e.load(array, {position}) : Value();
  });
}

void Scalars::prefetch(Index position) const {
  KeyedReduceOp op = plan.op;
  if (!op.getOrder() && !op.getFused())
    return;
  if (!op.getOrder())
    emitReadAhead(e, op.getInOrder(), position);
  else if (collected.empty())
    emitPrefetchAhead(e, op.getOrder(), position, 2 * kReadAhead);
  for (Value array : collected)
    if (array)
      emitPrefetchAhead(e, array, position, kReadAhead);
  emitValuePrefetch(plan,
                    get((position + getPrefetchDistance(plan)).min(count - 1)));
}

/// The rows of a task's partial results.
static constexpr int64_t kHead = 0, kTail = 1;

OffsetsStrategy::OffsetsStrategy(const Plan &plan) : plan(plan), e(plan.e) {
  numSteps = getOffset(plan.numKeys) + plan.numKeys;
  Index wanted = plan.maxTasks.min(kMaxOffsetTasks);
  stepsPerTask = numSteps.ceilDiv(wanted).max(kLeastStepsPerOffsetTask);
  numTasks = numSteps.ceilDiv(stepsPerTask);
}

/// Where `task` starts. The step that ends key `k` is `offsets[k + 1] + k`.
Cut OffsetsStrategy::findCut(Index task) const {
  Index step = (task * stepsPerTask).min(numSteps);
  Index key = emitBinarySearch(e, e.index(0), plan.numKeys, [&](Index each) {
    return getOffset(each + 1) + each >= step;
  });
  return {.key = key, .position = step - key};
}

void OffsetsStrategy::emitTask(Index task, const Scalars &scalars,
                               const Table &partials) const {
  Cut from = findCut(task), to = findCut(task + 1);
  Scratch scratch(e);
  Table run = Table::allocateRow(scratch, plan);
  Index zero = e.index(0);
  e.forRange(from.key, (to.key + 1).min(plan.numKeys), [&](Index key) {
    Index begin = getOffset(key);
    Index end = getOffset(key + 1).min(to.position);
    run.clear(zero);
    e.forRange(begin.max(from.position), end, Loop::Rolled,
               [&](Index position) {
                 scalars.prefetch(position);
                 run.add(zero, plan.getState(scalars.get(position)));
               });
    run.settle(zero);
    RowState state = run.read(zero);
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
    total.merge(zero, partials[task - 1].read(e.index(kTail)));
    Cut from = findCut(task);
    Bool hasBegun = getOffset(from.key) < from.position;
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
  Scalars scalars(plan, getOffset(plan.numKeys));
  forEachTask(e, numTasks,
              [&](Index task) { emitTask(task, scalars, partials); });
  emitMerge(partials);
}

void cpu::emitOffsets(const Plan &plan) { OffsetsStrategy(plan).emit(); }
