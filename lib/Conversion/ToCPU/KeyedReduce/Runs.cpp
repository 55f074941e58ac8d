//===- Runs.cpp - Summing each key's entries in one go --------------------===//
//
// Wide rows are bound by how many cache misses a core can have in flight. A
// table of accumulators takes a share of those; one accumulator takes none.
//
//===----------------------------------------------------------------------===//

#include "KeyedReduce.h"

#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/Dialect/SCF/IR/SCF.h"

using namespace mlir;
using namespace mlir::segops;
using namespace mlir::segops::cpu;

/// A row up to this size is on the stack, where LLVM can keep it in registers.
static constexpr int64_t kStackRowBytes = 1024;

/// A stable counting sort of `from[begin, end)` by row, to the start of `to`.
static void emitSortByRow(Emitter &e, const Entries &from, Index begin,
                          Index end, Index numRows, const Entries &to) {
  Value next = e.allocate(e.getIndexType(), numRows);
  auto forEachEntry = [&](function_ref<void(Index, Index, Index)> body) {
    e.forRange(begin, end, [&](Index entry) {
      Index row = from.loadRow(entry), position = e.loadIndex(next, {row});
      e.store(position + 1, next, {row});
      if (body)
        body(entry, row, position);
      else
        from.prefetch(entry, kReadAhead);
    });
    keepRolled(e);
  };
  e.forRange(0, numRows, [&](Index row) { e.store(e.index(0), next, {row}); });
  forEachEntry(nullptr);
  e.foldIndex(0, numRows, 0, [&](Index row, Index sum) {
    Index count = e.loadIndex(next, {row});
    e.store(sum, next, {row});
    return sum + count;
  });
  keepRolled(e);
  forEachEntry([&](Index entry, Index row, Index position) {
    to.store(position, row, from.loadScalars(entry));
  });
  e.release(next);
}

static Value emitStackRow(Emitter &e, const Plan &plan) {
  if ((plan.valueBytes <= kStackRowBytes).getConstant() != true)
    return nullptr;
  OpBuilder::InsertionGuard guard(e);
  Operation *parent = e.getInsertionBlock()->getParentOp();
  auto task = isa<scf::ForallOp>(parent)
                  ? cast<scf::ForallOp>(parent)
                  : parent->getParentOfType<scf::ForallOp>();
  e.setInsertionPointToStart(task.getBody());
  return memref::AllocaOp::create(
      e,
      MemRefType::get({1, plan.width.getConstant().value_or(0)},
                      plan.combiner.type),
      e.getI64IntegerAttr(kCacheLine));
}

///   for row in the bucket:
///     sum = identity; take(row, sum); flush(row, sum)
///
/// `take` carries `state` from row to row, and appends the count of its row.
static Values foldRows(
    Emitter &e, const Plan &plan, const Schedule::Task &task,
    ArrayRef<Value> state, FlushFn flush,
    function_ref<Values(Index row, const Table &sum, ValueRange state)> take) {
  Value stackRow = emitStackRow(e, plan);
  Index zero = e.index(0);
  Table sum = {plan,
               stackRow
                   ? stackRow
                   : e.allocate(plan.combiner.type, {e.index(1), plan.width}),
               nullptr, zero};
  Values last = e.fold(0, plan.getNumRows(task.bucket), state,
                       [&](Index row, ValueRange before) {
                         sum.store(zero, zero, [&](Index) {
                           return plan.combiner.emitIdentity(e);
                         });
                         Values after = take(row, sum, before);
                         flush(row, e.index(after.pop_back_val()),
                               [&](Index j) { return sum.load(zero, j); });
                         return after;
                       });
  if (!stackRow)
    sum.release();
  return last;
}

///   while the next entry is of this row:
///     prefetch the value of a later one; sum = combine(sum, its value)
void cpu::emitEntryRuns(Emitter &e, const Plan &plan,
                        const Schedule::Task &task, const Entries &partition,
                        FlushFn flush) {
  Index count = task.end - task.begin, distance = getPrefetchDistance(plan);
  Entries sorted(e, plan, count + 1);
  emitSortByRow(e, partition, task.begin, task.end,
                plan.getNumRows(task.bucket), sorted);
  sorted.storeRow(count, e.index(-1));
  auto take = [&](Index row, const Table &sum, ValueRange first) {
    auto isOfRow = [&](ValueRange next) {
      return sorted.loadRow(e.index(next[0])) == row;
    };
    Values last = e.repeat({first[0]}, isOfRow, [&](ValueRange next) {
      Index entry = e.index(next[0]);
      emitValuePrefetch(e, plan,
                        sorted.loadScalars((entry + distance).min(count - 1)));
      Values scalars = sorted.loadScalars(entry);
      sum.combine(e.index(0),
                  [&](Index j) { return sorted.loadValue(entry, j, scalars); });
      return Values{entry + 1};
    });
    return Values{last[0], e.index(last[0]) - e.index(first[0])};
  };
  foldRows(e, plan, task, {e.index(0)}, flush, take);
  sorted.release();
}

///   while the next item is not of a later row:
///     if it is of this one: sum = combine(sum, its value); else pass it over
Bool cpu::emitItemRuns(Emitter &e, const Plan &plan, const Schedule &schedule,
                       const Schedule::Task &task, FlushFn flush) {
  Region &item = plan.op.getItem(), &value = plan.op.getValue();
  Index distance = getPrefetchDistance(plan);
  auto passOver = [&](Index i, Value inOrder) -> Value {
    schedule.passOver(task, i);
    return Bool{&e, inOrder} & !schedule.inspect(task, i).isOwn;
  };
  // The state is the next item, whether all were in order, and the row's count.
  auto take = [&](Index row, const Table &sum, ValueRange before) {
    auto goesOn = [&](ValueRange state) {
      Index i = e.index(state[0]);
      return Bool{&e, e.choose(
                          i < task.end,
                          [&] {
                            Schedule::Candidate next =
                                schedule.inspect(task, i);
                            return Values{(next.row <= row) | !next.isKept};
                          },
                          [&] { return Values{e.boolean(false)}; })[0]};
    };
    return e.repeat(
        {before[0], before[1], e.index(0)}, goesOn, [&](ValueRange state) {
          Index i = e.index(state[0]);
          emitItemReadAhead(e, item, i);
          if (plan.op.getFused() && canDeferChecks(item)) {
            Index later = (i + distance).min(task.end - 1);
            emitValuePrefetch(e, plan,
                              inlineItem(e, item, later, Checks::Drop).scalars);
          }
          Schedule::Candidate next = schedule.inspect(task, i);
          auto add = [&] {
            sum.combine(e.index(0), [&](Index j) {
              return inlineValue(e, value, j, next.scalars);
            });
            return Values{i + 1, state[1], e.index(state[2]) + 1};
          };
          return e.choose(
              emitLikely(next.isKept & (next.row == row)), add,
              [&] { return Values{i + 1, passOver(i, state[1]), state[2]}; });
        });
  };
  Values state =
      foldRows(e, plan, task, {task.begin, e.boolean(true)}, flush, take);
  return {&e, e.fold(e.index(state[0]), task.end, {state[1]},
                     [&](Index i, ValueRange inOrder) {
                       return Values{passOver(i, inOrder[0])};
                     })[0]};
}
