//===- GroupSpans.cpp - A counting sort of bytes --------------------------===//

#include "Hints.h"
#include "Kernels.h"
#include "Tasks.h"

using namespace mlir;
using namespace mlir::segops;
using namespace mlir::segops::cpu;

/// A task's cursors, and the lines that they point to, fit the level-2 cache up
/// to this many keys.
static constexpr int64_t kCachedKeys = 4096;

/// Sorting writes to one place per bucket, which should stay in that cache too.
static constexpr int64_t kMaxBuckets = 512;

/// With fewer items to each cursor, its clearing and summing cost more than
/// sorting the items by bucket does.
static constexpr int64_t kLeastItemsPerCursor = 2;

/// A trip to memory over the time of an item.
static constexpr int64_t kPrefetchDistance = 16;

/// The work of copying a short span.
static constexpr int64_t kSpanWork = 4;

namespace {
struct Span {
  Index key, begin, length;
};

/// With few keys, a task is a chunk of the items, and has a *copy* of every
/// key's cursor. With many, the items are first sorted into buckets of keys;
/// a task is then a bucket, and one copy serves all.
class Tasks {
public:
  Tasks(Emitter &e, GroupSpansOp op);

  struct Task {
    Index copy, begin, end, firstKey, endKey;
  };
  void forEach(function_ref<void(const Task &)> body);
  Span getSpan(Index entry, Checks checks);
  void emitRelease() { e.release({entries, starts}); }

  Index numItems, numKeys;
  Chunks chunks;
  Bool isSorted;
  Index numCopies, shift;

private:
  Emitter &e;
  GroupSpansOp op;
  Value entries, starts;
};
} // namespace

Tasks::Tasks(Emitter &e, GroupSpansOp op)
    : numItems(e.index(op.getNumItems())),
      numKeys(e.dim(op.getOffsets(), 0) - 1),
      chunks(numItems, numItems * kSpanWork, emitNumThreads(e)), e(e), op(op) {
  isSorted = numKeys * chunks.count * kLeastItemsPerCursor > numItems;
  isSorted = isSorted & (numKeys > kCachedKeys);
  numCopies = e.select(isSorted, 1, chunks.count);
  Index bucketKeys = numKeys.ceilDiv(kMaxBuckets).max(kCachedKeys / 4);
  shift = (bucketKeys - 1).getBitWidth();
  entries = e.allocate(e.getIndexType(),
                       {e.select(isSorted, numItems, 0), e.index(3)});
  starts = e.allocate(e.getIndexType(), (numKeys >> shift) + 2);
  auto item = [&](Index i, Checks checks) {
    emitItemReadAhead(e, op.getItem(), i);
    Values span = inlineRegion(e, op.getItem(), i.value, checks);
    return Item{e.index(span[0]) >> shift, span};
  };
  auto move = [&](const Item &current, Index entry) {
    emitPrefetchAhead(e, entries, entry, 2 * kWriteAhead);
    for (int64_t field : {0, 1, 2})
      e.store(current.scalars[field], entries, {entry, e.index(field)});
  };
  e.when(isSorted, [&] {
    emitCountingSort(e, numItems, e.index(2), starts, item, move);
  });
}

void Tasks::forEach(function_ref<void(const Task &)> body) {
  Index count = e.select(isSorted, e.dim(starts, 0) - 1, chunks.count);
  forEachTask(e, count, [&](Index n) {
    Values task = e.choose(
        isSorted,
        [&] {
          return Values{e.index(0), e.load(starts, {n}),
                        e.load(starts, {n + 1}), n << shift,
                        ((n + 1) << shift).min(numKeys)};
        },
        [&] {
          return Values{n, chunks.getBegin(n), chunks.getEnd(n), e.index(0),
                        numKeys};
        });
    body({e.index(task[0]), e.index(task[1]), e.index(task[2]),
          e.index(task[3]), e.index(task[4])});
  });
}

Span Tasks::getSpan(Index entry, Checks checks) {
  auto field = [&](int64_t n) { return e.load(entries, {entry, e.index(n)}); };
  Values span = e.choose(
      isSorted, [&] { return Values{field(0), field(1), field(2)}; },
      [&] { return inlineRegion(e, op.getItem(), entry.value, checks); });
  return {e.index(span[0]), e.index(span[1]), e.index(span[2])};
}

///   parallel for task: for span in task: size[task, key] += length + separator
///   next, end = where each part of each group lies, less the last separator
///   parallel for task: for span in task: copy it to next[task, key], and on
void cpu::emitKernel(Emitter &e, GroupSpansOp op) {
  Tasks tasks(e, op);
  int64_t separator = std::ssize(op.getSeparator());
  // A part's size, and later its next byte; and beside that, its end.
  Value cursors = e.allocate(
      e.getIndexType(),
      {tasks.numCopies, tasks.numKeys + kPaddingBytes / 16, e.index(2)});
  Index next = e.index(0), end = e.index(1);

  tasks.forEach([&](const Tasks::Task &task) {
    e.forRange(task.firstKey, task.endKey, [&](Index key) {
      e.store(e.index(0), cursors, {task.copy, key, next});
    });
    keepRolled(e);
    e.forRange(task.begin, task.end, [&](Index i) {
      Span span = tasks.getSpan(i, Checks::Keep);
      Index size = e.loadIndex(cursors, {task.copy, span.key, next});
      e.store(size + span.length + separator, cursors,
              {task.copy, span.key, next});
    });
  });

  auto measureGroup = [&](Index key) {
    Index size = e.foldIndex(0, tasks.numCopies, 0, [&](Index copy, Index sum) {
      return sum + e.loadIndex(cursors, {copy, key, next});
    });
    keepRolled(e);
    return (size - separator).max(0);
  };
  auto placeParts = [&](Index key, Index first) {
    Index last = first + measureGroup(key);
    e.foldIndex(0, tasks.numCopies, first, [&](Index copy, Index position) {
      Index after = position + e.loadIndex(cursors, {copy, key, next});
      e.store(position, cursors, {copy, key, next});
      e.store(after.min(last), cursors, {copy, key, end});
      return after;
    });
    keepRolled(e);
  };
  emitScan(e, tasks.numKeys, tasks.numCopies, op.getOffsets(), measureGroup,
           placeParts);

  SpanCopier copier = {e, op.getSource(), op.getDest(), op.getSeparator()};
  tasks.forEach([&](const Tasks::Task &task) {
    auto getLater = [&](Index i, int64_t distance) {
      return tasks.getSpan((i + distance).min(task.end - 1), Checks::Drop);
    };
    // Whether keys jump about, by a guess that only decides on prefetching.
    Index travel =
        e.foldIndex(task.begin, task.end.min(task.begin + kPrefetchDistance), 0,
                    [&](Index i, Index sum) {
                      Index step = getLater(i, 1).key - getLater(i, 0).key;
                      return sum + step.max(e.index(0) - step);
                    });
    keepRolled(e);
    Bool jumps = (travel > kCachedKeys / 4) & !tasks.isSorted;
    e.forRange(task.begin, task.end, [&](Index i) {
      e.when(tasks.isSorted, [&] {
        emitPrefetch(e, op.getSource(), {getLater(i, kPrefetchDistance).begin});
      });
      e.when(jumps, [&] {
        Index key = getLater(i, 2 * kPrefetchDistance).key;
        emitPrefetch(e, cursors, {task.copy, key, next});
        key = getLater(i, kPrefetchDistance).key;
        Index to = e.loadIndex(cursors, {task.copy, key, next});
        emitPrefetch(e, op.getDest(), {to});
        emitPrefetch(e, op.getDest(), {to + kShortString});
      });
      Span span = tasks.getSpan(i, Checks::Drop);
      Index to = e.loadIndex(cursors, {task.copy, span.key, next});
      Index limit = e.loadIndex(cursors, {task.copy, span.key, end});
      e.store(to + span.length + separator, cursors,
              {task.copy, span.key, next});
      copier.emit(span.begin, span.length, to, limit, [&] { return limit; });
    });
  });
  e.release(cursors);
  tasks.emitRelease();
}
