//===- AtomicReduce.cpp - Combining items as they come --------------------===//

#include "KeyedReduce.h"
#include "Target/CUDA/Warp.h"

#include "Builder/Types.h"

#include "mlir/Dialect/UB/IR/UBOps.h"

using namespace mlir;
using namespace mlir::segops;
using namespace mlir::segops::simt;

/// A large table leaves room for few blocks on a multiprocessor, which must
/// still be enough threads to keep memory busy.
static constexpr int64_t kPrivateBlockSize = 512;

/// No chip runs more such blocks on a multiprocessor, so copies of a table cost
/// no occupancy up to this share of its shared memory.
static constexpr int64_t kMostPrivateBlocks = 4;

/// A merge reaches neighbouring cells together, so a block's own table pays
/// with as few items per key as this.
static constexpr int64_t kLeastItemsPerKey = 2;

/// A table of single numbers that is too large for a block is cut into up to so
/// many ranges of keys. Each range reads every item, mostly from the cache.
static constexpr int64_t kMostRanges = 4;

/// Counts in registers and shared memory have 32 bits.
static constexpr int64_t kMaxItemsPerBlock = int64_t{1} << 30;

/// A sum in registers is in `f32`, and a span may add a quarter to this.
static constexpr int64_t kMaxTermsPerGroup = kMostNarrowTerms / 2;

/// Equal to no key, not even that of a dropped item.
static constexpr int64_t kNoKey = -2;

namespace {
/// The items of one key that a lane has combined in registers.
struct Partial {
  /// Of the walk's type for keys.
  Value key;
  Value count;
  Values elements;

  static Partial read(ValueRange values) {
    return {values[0], values[1], values.drop_front(2)};
  }
  Values write() const {
    Values values = {key, count};
    llvm::append_range(values, elements);
    return values;
  }
};

/// The keys, cut into `count` ranges of `size`.
struct Ranges {
  Index count, size;
};

/// One lane's walk over the items. A *team* is one block for each chunk and
/// each range. It numbers the keys from the first of its range.
class Walk {
public:
  using Sink = function_ref<void(const Partial &)>;

  Walk(const RowLanes &lanes, const Thread &thread, const Table &table,
       Ranges ranges, Checks checks, Type keyType)
      : e(lanes.e), lanes(lanes), thread(thread), table(table), ranges(ranges),
        checks(checks), keyType(keyType), batchSize(lanes.getBatchSize()),
        numItems(e.index(lanes.op.getNumItems())),
        teamSize(lanes.numChunks * ranges.count),
        column(lanes.getColumn(thread.block % lanes.numChunks, thread.id)),
        firstKey(thread.block / lanes.numChunks % ranges.count * ranges.size) {
    // Vectors in rows of a dynamic width take too many addresses.
    if ((lanes.vectorLength == 1 || lanes.width.getConstant()) &&
        lanes.isLight(/*numStates=*/table.hasFilter(lanes) ? 4 : 2))
      thread.askForHalfOccupancy();
  }

  /// A group takes `span` batches in a row, which is a power of two.
  void run(Index span, Sink sink);

  Emitter &e;
  const RowLanes &lanes;
  const Thread &thread;
  const Table &table;
  Ranges ranges;
  Checks checks;
  /// One that holds every key. With 32 bits, each takes one register.
  Type keyType;
  int64_t batchSize;
  Index numItems, teamSize, column, firstKey;

private:
  /// -1 for an item that is dropped, or is another block's.
  Index getKey(const Item &item) const {
    if (ranges.count.getConstant() == 1)
      return item.key;
    Index key = item.key - firstKey;
    return e.select(key.isBelow(ranges.size), key, -1);
  }

  Partial start(IndexOperand key) const {
    return {e.integer(keyType, key.get(e)), e.constant(e.getI32Type(), 0),
            lanes.emitIdentity()};
  }

  /// `partial` with `other` combined in, if `condition` holds.
  Partial add(const Partial &partial, const Partial &other,
              Bool condition) const {
    Value count = arith::AddIOp::create(e, partial.count, other.count);
    return {
        partial.key,
        e.createOrFold<arith::SelectOp>(condition.value, count, partial.count),
        lanes.emitCombine(partial.elements, other.elements, condition)};
  }

  /// If one of the items fails a check, drops them all and clears `ok`.
  SmallVector<Partial> loadBatch(Index first, Bool &ok) const;
  Index sampleHotKey(Index first) const;
  Partial combineGroups(const Partial &partial) const;
};
} // namespace

SmallVector<Partial> Walk::loadBatch(Index first, Bool &ok) const {
  // A lane past the end of the row keeps step, but nothing of it is kept.
  Index safeColumn = column.min(lanes.width - lanes.vectorLength);
  auto drop = [&] {
    Partial dropped = start(-1);
    dropped.elements.assign(lanes.vectorLength,
                            ub::PoisonOp::create(e, lanes.getCombiner().type));
    Values values;
    for (int64_t n = 0; n < batchSize; ++n)
      llvm::append_range(values, dropped.write());
    values.push_back(e.boolean(false));
    return values;
  };
  auto loadValues = [&](ArrayRef<Item> items) {
    Values values;
    for (const Item &item : items) {
      Partial one = {e.integer(keyType, getKey(item)),
                     e.constant(e.getI32Type(), 1),
                     lanes.inlineValues(safeColumn, item.scalars)};
      // The batch reads its rows of the table together, before any atomic.
      one.elements = table.filter(lanes, e.index(one.key).max(0), safeColumn,
                                  one.elements);
      llvm::append_range(values, one.write());
    }
    values.push_back(e.boolean(true));
    return values;
  };
  auto load = [&](std::optional<Index> limit) {
    return tryItems(e, lanes.op.getItem(), {first, 1, batchSize, limit}, checks,
                    loadValues, drop);
  };
  // With no limit to mind, LLVM merges the loads of neighbouring items.
  Values values = e.choose(
      first + batchSize <= numItems, [&] { return load(std::nullopt); },
      [&] { return load(numItems); });
  ok = {&e, values.pop_back_val()};
  size_t size = values.size() / batchSize;
  return llvm::map_to_vector(llvm::seq<size_t>(batchSize), [&](size_t n) {
    return Partial::read(ArrayRef(values).slice(n * size, size));
  });
}

/// The commonest key among the items from `first`, one per lane.
Index Walk::sampleHotKey(Index first) const {
  Batch sample = {first + thread.getLane(), 1, 1, numItems};
  Values key = tryItems(
      e, lanes.op.getItem(), sample, checks,
      [&](ArrayRef<Item> items) { return Values{getKey(items[0])}; },
      [&] { return Values{e.index(-1)}; });
  return emitCommonestKey(thread, e.integer(keyType, e.index(key[0])), kNoKey);
}

/// The total of the warp's groups, whose partials have one key.
Partial Walk::combineGroups(const Partial &partial) const {
  auto step = [&](ValueRange own, ValueRange other) {
    return add(Partial::read(own), Partial::read(other), e.boolean(true))
        .write();
  };
  return Partial::read(
      emitAcrossLanes(e, partial.write(), lanes.groupShift, kWarpShift, step));
}

/// Atomics on one address take turns, so a key that is common gets as few as
/// can be: one for each run of it, or, if it is the hot key, one per warp.
///
///   hot = the commonest key of a sample
///   for each span of the group, for each batch of the span, for each item:
///     if key == hot.key: hot += item
///     else: if key != run.key: sink(run), and start a new one; run += item
///   sink(run); sink(hot, over all the warp's groups)
void Walk::run(Index span, Sink sink) {
  Index team = thread.block / teamSize;
  Index inTeams = team * thread.blockSize + thread.id;
  Index numGroups =
      (thread.numBlocks / teamSize * thread.blockSize) >> lanes.groupShift;
  Bool isInRow = column < lanes.width;
  auto flush = [&](const Partial &partial, Bool wanted) {
    e.when((e.index(partial.key) >= 0) & isInRow & wanted,
           [&] { sink(partial); });
  };

  Index firstOfWarp = ((inTeams - thread.getLane()) >> lanes.groupShift) * span;
  // The run, the hot key's items, the first batch to fail, and the next batch.
  Values state = start(-1).write();
  size_t size = state.size();
  llvm::append_range(state,
                     start(sampleHotKey(firstOfWarp * batchSize)).write());
  state.append({e.index(-1), (inTeams >> lanes.groupShift) * span});
  auto read = [&](ValueRange values, size_t which) {
    return Partial::read(values.slice(which * size, size));
  };

  Index gap = (numGroups - 1) * span;
  auto takeBatch = [&](ValueRange values) {
    Index batch = e.index(values.back());
    Partial run = read(values, 0), hot = read(values, 1);
    Bool ok{};
    for (const Partial &item : loadBatch(batch * batchSize, ok)) {
      Bool isHot = e.index(item.key) == e.index(hot.key);
      Bool joinsRun = !isHot;
      joinsRun = (e.index(item.key) >= 0) & joinsRun;
      auto restart = [&] {
        flush(run, e.boolean(true));
        return start(e.index(item.key)).write();
      };
      run = Partial::read(
          e.choose((e.index(item.key) != e.index(run.key)) & joinsRun, restart,
                   [&] { return run.write(); }));
      run = add(run, item, joinsRun);
      hot = add(hot, item, isHot);
    }
    Values next = run.write();
    llvm::append_range(next, hot.write());
    Index failed = e.index(values[2 * size]);
    next.push_back(failed.apply<arith::MinUIOp>(e.select(ok, -1, batch)));
    next.push_back(batch + 1 +
                   e.select(((batch + 1) & (span - 1)) == 0, gap, 0));
    return next;
  };
  // As two nested loops, this would have LLVM keep two copies of each address.
  state = e.repeat(
      state,
      [&](ValueRange values) {
        return e.index(values.back()) * batchSize < numItems;
      },
      takeBatch);

  flush(read(state, 0), e.boolean(true));
  Partial hot = read(state, 1);
  e.when(e.index(hot.key) >= 0, [&] {
    Bool isFirstGroup = (thread.getLane() >> lanes.groupShift) == 0;
    flush(combineGroups(hot), isFirstGroup);
  });
  Index failed = e.index(state[2 * size]);
  if (checks == Checks::Keep)
    e.when(failed >= 0, [&] {
      checkItems(e, lanes.op.getItem(),
                 {failed * batchSize, 1, batchSize, numItems});
    });
}

namespace {
/// How the items are shared among `maxBlocks` blocks, or more if a block would
/// have too many.
struct Grid {
  Grid(const RowLanes &lanes, int64_t blockSize, Index maxBlocks,
       Index teamSize) {
    Emitter &e = lanes.e;
    Index numItems = e.index(lanes.op.getNumItems());
    int64_t batchSize = lanes.getBatchSize();
    Index groups = e.index(blockSize) >> lanes.groupShift;
    Index mostItems = lanes.held.front().mayDrift()
                          ? groups * kMaxTermsPerGroup
                          : e.index(kMaxItemsPerBlock);
    Index teams =
        (maxBlocks / teamSize).max(1).max(numItems.ceilDiv(mostItems));
    // A long span cuts few runs. It is kept to a batch per lane, so that a warp
    // reads memory that is close together, and to what occupies every group.
    Index batches = numItems / (teams * groups * batchSize);
    span = e.index(1) << (batches.getBitWidth() - 1).clamp(0, lanes.groupShift);
    numBlocks =
        teams.min(numItems.ceilDiv(groups * span * batchSize)) * teamSize;
  }

  Index span, numBlocks;
};
} // namespace

static void emitIntoGlobal(const RowLanes &lanes, const Table &table,
                           Checks checks) {
  Emitter &e = lanes.e;
  Grid grid(lanes, kBlockSize, emitResidentBlocks(e), lanes.numChunks);
  TraceOp::create(e, "global atomics: vectors of {0}, {1} blocks",
                  ValueRange{e.index(lanes.vectorLength), grid.numBlocks});
  launch(e, "reduce_global", grid.numBlocks, [&](const Thread &thread) {
    Walk walk(lanes, thread, table, {e.index(1), e.dim(table.values, 0)},
              checks, e.getIntegerType(lanes.op.getNarrow() ? 32 : 64));
    walk.run(grid.span, [&](const Partial &partial) {
      table.combine(lanes, e.index(partial.key), walk.column, partial.elements);
      if (table.counts)
        e.when(walk.column == 0, [&] {
          table.addCount(e, e.index(partial.key), e.index(partial.count));
        });
    });
  });
}

/// A small table has a copy for each group of a warp, since atomics on floats
/// in shared memory are loops that retry on a collision.
///
///   own[key, copy] = identity; barrier
///   walk the items into own[key, the group's copy]; barrier
///   for each key: table[key] += the total of its copies
static void emitThroughShared(const RowLanes &lanes, const Table &table,
                              Checks checks, Index chunkWidth, Index rowBytes,
                              Ranges ranges) {
  Emitter &e = lanes.e;
  Index numKeys = ranges.size, teamSize = lanes.numChunks * ranges.count;
  Index tableBytes = (numKeys * rowBytes).max(1);
  Index copiesBytes = e.index(MaxSharedBytesOp::create(e)) / kMostPrivateBlocks;
  Index copyShift = (copiesBytes / tableBytes).getBitWidth() - 1;
  copyShift = copyShift.clamp(0, e.index(kWarpShift) - lanes.groupShift);
  Index numCopies = e.index(1) << copyShift;
  // An atomic on a short type works on the whole word around it.
  Index bytes = (tableBytes << copyShift).ceilDiv(4) * 4;
  Index resident = emitResidentBlocks(e, kPrivateBlockSize, bytes);
  Index affordable = e.index(lanes.op.getNumItems()) /
                     (numKeys * ranges.count * kLeastItemsPerKey).max(1) *
                     teamSize;
  Grid grid(lanes, kPrivateBlockSize, affordable.min(resident), teamSize);
  TraceOp::create(
      e, "shared atomics: vectors of {0}, {1} blocks, {2} copies, {3} ranges",
      ValueRange{e.index(lanes.vectorLength), grid.numBlocks, numCopies,
                 ranges.count});

  auto kernel = [&](const Thread &thread) {
    Type word = e.getI32Type();
    Index numRows = numKeys << copyShift;
    // The counts come after the values, or before if those are shorter.
    Type element = Table::getElementType(lanes, /*isShared=*/true);
    int64_t elementSize = getElementSize(element);
    bool countsFirst = table.counts && elementSize * lanes.vectorLength < 4;
    Table own = {thread.share(element, {numRows, chunkWidth},
                              numRows * (countsFirst ? 4 : 0)),
                 nullptr};
    if (table.counts)
      own.counts =
          thread.share(word, numRows,
                       numRows * chunkWidth * (countsFirst ? 0 : elementSize));
    Walk walk(lanes, thread, own, ranges, checks, word);
    Index ownColumn = lanes.getColumn(e.index(0), thread.id);
    Index group = thread.id >> lanes.groupShift;
    // Each group takes some of `count` rows.
    auto forEachRow = [&](Index count, function_ref<void(Index)> body) {
      e.when(walk.column < lanes.width, [&] {
        e.forRange(group, count, e.index(thread.blockSize) >> lanes.groupShift,
                   body);
      });
    };
    auto whenCounting = [&](function_ref<void()> body) {
      if (table.counts)
        e.when(walk.column == 0, body);
    };

    forEachRow(numRows, [&](Index row) {
      own.clear(lanes, row, ownColumn);
      whenCounting([&] { e.store(e.constant(word, 0), own.counts, {row}); });
    });
    gpu::BarrierOp::create(e);
    Index copy = group & (numCopies - 1);
    walk.run(grid.span, [&](const Partial &partial) {
      Index row = (e.index(partial.key) << copyShift) + copy;
      own.combine(lanes, row, ownColumn, partial.elements);
      whenCounting([&] { own.addCount(e, row, e.index(partial.count)); });
    });
    gpu::BarrierOp::create(e);
    Index keysLeft = e.dim(table.values, 0) - walk.firstKey;
    forEachRow(numKeys.min(keysLeft), [&](Index key) {
      // Neighbouring groups start at different copies, and so banks.
      auto getRow = [&](Index n) {
        return (key << copyShift) + ((n + copy) & (numCopies - 1));
      };
      Values total = e.fold(
          0, numCopies, lanes.emitIdentity(), [&](Index n, ValueRange sum) {
            Values part = own.read(lanes, getRow(n), ownColumn);
            return lanes.emitCombine(sum, part, e.boolean(true));
          });
      Index row = walk.firstKey + key;
      table.combine(lanes, row, walk.column,
                    table.filter(lanes, row, walk.column, total));
      whenCounting([&] {
        Index count = e.foldIndex(0, numCopies, 0, [&](Index n, Index sum) {
          return sum + e.loadIndex(own.counts, {getRow(n)});
        });
        e.when(count != 0, [&] { table.addCount(e, row, count); });
      });
    });
  };
  launch(e, "reduce_shared", grid.numBlocks, kernel, kPrivateBlockSize, bytes);
}

void simt::emitAtomicReduce(const RowLanes &lanes, const Table &table,
                            Checks checks, Strategy forced) {
  Emitter &e = lanes.e;
  Index numKeys = e.dim(table.values, 0);
  Index chunkWidth = lanes.width.min(kWarpSize * lanes.vectorLength);
  Index rowBytes =
      chunkWidth *
          getElementSize(Table::getElementType(lanes, /*isShared=*/true)) +
      (table.counts ? 4 : 0);
  Index mostKeys =
      (e.index(MaxSharedBytesOp::create(e)) / rowBytes.max(1)).max(1);
  Index numRanges = e.select(
      lanes.width == 1, numKeys.ceilDiv(mostKeys).clamp(1, kMostRanges), 1);
  Ranges ranges = {numRanges, numKeys.ceilDiv(numRanges)};
  Bool fits = ranges.size <= mostKeys;
  // Every multiprocessor must have a block that is worth its table.
  Index leastItems = numKeys * kLeastItemsPerKey;
  leastItems = leastItems *
               emitNumMultiprocessors(e).ceilDiv(lanes.numChunks * numRanges);
  Bool pays = forced == Strategy::Any
                  ? e.index(lanes.op.getNumItems()) >= leastItems
                  : e.boolean(forced == Strategy::SharedAtomics);
  e.when(
      pays & fits,
      [&] {
        emitThroughShared(lanes, table, checks, chunkWidth, rowBytes, ranges);
      },
      [&] { emitIntoGlobal(lanes, table, checks); });
}
