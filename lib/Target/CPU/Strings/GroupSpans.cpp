//===- GroupSpans.cpp - A counting sort of bytes --------------------------===//

#include "Target/CPU/Hints.h"
#include "Target/CPU/Kernels.h"
#include "Target/CPU/Parallel/Tasks.h"

#include "Target/Common/Reduction.h"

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

/// With many keys, the items are first sorted into buckets of keys; with few,
/// they are all one bucket. A task is a piece of a bucket's items, and has a
/// cursor of its own for each of the bucket's keys.
class Tasks {
public:
  Tasks(Emitter &e, GroupSpansOp op);

  struct Task {
    Index number, begin, end;
  };
  void forEach(function_ref<void(const Task &)> body);
  Span getSpan(Index entry, Checks checks);
  /// The first task of the bucket `distance` after that of `key`.
  Index getFirstTask(Index key, int64_t distance = 0) const {
    return e.loadIndex(firstTasks, {(key >> shift) + distance});
  }
  /// Which of a task's cursors is that of `key`.
  Index getCursor(Index key) const { return key & mask; }
  Index numItems, numKeys;
  Chunks chunks;
  Bool isSorted;
  Index count, numCursors;

private:
  Emitter &e;
  Scratch scratch;
  GroupSpansOp op;
  Index shift, mask, numBuckets;
  Value entries, starts, firstTasks;
};
} // namespace

Tasks::Tasks(Emitter &e, GroupSpansOp op)
    : numItems(e.index(op.getNumItems())),
      numKeys(e.dim(op.getOffsets(), 0) - 1),
      chunks(numItems, numItems * kSpanWork, emitNumThreads(e)), e(e),
      scratch(e), op(op) {
  isSorted = numKeys * chunks.count * kLeastItemsPerCursor > numItems;
  isSorted = isSorted & (numKeys > kCachedKeys);
  Index bucketKeys = numKeys.ceilDiv(kMaxBuckets).max(kCachedKeys / 4);
  shift = e.select(isSorted, bucketKeys - 1, numKeys).getBitWidth();
  mask = (e.index(1) << shift) - 1;
  numCursors = (mask + 1).min(numKeys);
  numBuckets = (numKeys >> shift) + 1;
  entries = scratch.allocate(e.getIndexType(),
                             {e.select(isSorted, numItems, 0), e.index(3)});
  starts = scratch.allocate(e.getIndexType(), numBuckets + 1);
  auto item = [&](Index i, Checks checks) {
    Values span = inlineRegion(e, op.getItem(), i.value, checks);
    return Item{e.index(span[0]) >> shift, span};
  };
  auto move = [&](const Item &current, Index entry) {
    emitPrefetchAhead(e, entries, entry, 2 * kWriteAhead);
    for (int64_t field : {0, 1, 2})
      e.store(current.scalars[field], entries, {entry, e.index(field)});
  };
  e.when(
      isSorted,
      [&] {
        emitCountingSort(e,
                         {numItems,
                          e.index(2),
                          op.getItem(),
                          op.getInOrder(),
                          {},
                          item,
                          move},
                         starts);
      },
      [&] {
        e.store(e.index(0), starts, {e.index(0)});
        e.store(numItems, starts, {e.index(1)});
      });

  firstTasks = scratch.allocate(e.getIndexType(), numBuckets + 1);
  count = e.foldIndex(0, numBuckets, Loop::Rolled, 0,
                      [&](Index bucket, Index first) {
                        e.store(first, firstTasks, {bucket});
                        Index length = e.loadIndex(starts, {bucket + 1}) -
                                       e.loadIndex(starts, {bucket});
                        return first + length.ceilDiv(chunks.length);
                      });
  e.store(count, firstTasks, {numBuckets});
}

void Tasks::forEach(function_ref<void(const Task &)> body) {
  forEachTask(e, count, [&](Index task) {
    Index bucket = emitBinarySearch(e, e.index(0), numBuckets, [&](Index each) {
      return e.loadIndex(firstTasks, {each + 1}) > task;
    });
    Index piece = task - e.loadIndex(firstTasks, {bucket});
    Index begin = e.loadIndex(starts, {bucket}) + piece * chunks.length;
    body({task, begin,
          (begin + chunks.length).min(e.loadIndex(starts, {bucket + 1}))});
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
  Scratch scratch(e);
  // A part's size, and later its next byte; and beside that, its end.
  Value cursors = scratch.allocate(
      e.getIndexType(),
      {tasks.count, tasks.numCursors + kPaddingBytes / 16, e.index(2)});
  auto next = [&](Index task, Index key) {
    return Values{task, tasks.getCursor(key), e.index(0)};
  };
  auto end = [&](Index task, Index key) {
    return Values{task, tasks.getCursor(key), e.index(1)};
  };

  tasks.forEach([&](const Tasks::Task &task) {
    e.forRange(0, tasks.numCursors, Loop::Rolled, [&](Index cursor) {
      e.store(e.index(0), cursors, next(task.number, cursor));
    });
    e.forRange(task.begin, task.end, [&](Index i) {
      Span span = tasks.getSpan(i, Checks::Keep);
      Values at = next(task.number, span.key);
      e.store(e.loadIndex(cursors, at) + span.length + separator, cursors, at);
    });
  });

  auto foldParts = [&](Index key, Index first,
                       function_ref<Index(Index, Index)> step) {
    return e.foldIndex(tasks.getFirstTask(key), tasks.getFirstTask(key, 1),
                       Loop::Rolled, first, step);
  };
  auto measureGroup = [&](Index key) {
    Index size = foldParts(key, e.index(0), [&](Index task, Index sum) {
      return sum + e.loadIndex(cursors, next(task, key));
    });
    return (size - separator).max(0);
  };
  auto placeParts = [&](Index key, Index first) {
    Index last = first + measureGroup(key);
    foldParts(key, first, [&](Index task, Index position) {
      Index after = position + e.loadIndex(cursors, next(task, key));
      e.store(position, cursors, next(task, key));
      e.store(after.min(last), cursors, end(task, key));
      return after;
    });
  };
  emitScan(e, tasks.numKeys, e.select(tasks.isSorted, 1, tasks.count),
           op.getOffsets(), measureGroup, placeParts);

  SpanCopier copier = {e, op.getSource(), op.getDest(), op.getSeparator()};
  tasks.forEach([&](const Tasks::Task &task) {
    auto getLater = [&](Index i, int64_t distance) {
      return tasks.getSpan((i + distance).min(task.end - 1), Checks::Drop);
    };
    // Whether keys jump about, by a guess that only decides on prefetching.
    Index travel =
        e.foldIndex(task.begin, task.end.min(task.begin + kPrefetchDistance),
                    Loop::Rolled, 0, [&](Index i, Index sum) {
                      Index step = getLater(i, 1).key - getLater(i, 0).key;
                      return sum + step.max(e.index(0) - step);
                    });
    Bool jumps = (travel > kCachedKeys / 4) & !tasks.isSorted;
    e.forRange(task.begin, task.end, [&](Index i) {
      e.when(tasks.isSorted, [&] {
        emitPrefetch(e, op.getSource(), {getLater(i, kPrefetchDistance).begin});
      });
      e.when(jumps, [&] {
        Index key = getLater(i, 2 * kPrefetchDistance).key;
        emitPrefetch(e, cursors, next(task.number, key));
        key = getLater(i, kPrefetchDistance).key;
        Index to = e.loadIndex(cursors, next(task.number, key));
        emitPrefetch(e, op.getDest(), {to});
        emitPrefetch(e, op.getDest(), {to + kShortString});
      });
      Span span = tasks.getSpan(i, Checks::Drop);
      Index to = e.loadIndex(cursors, next(task.number, span.key));
      Index limit = e.loadIndex(cursors, end(task.number, span.key));
      e.store(to + span.length + separator, cursors,
              next(task.number, span.key));
      copier.emit(span.begin, span.length, to, limit, [&] { return limit; });
    });
  });
}
