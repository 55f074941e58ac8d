//===- OrderedReduce.cpp - Combining sorted items in order ----------------===//
//
// A key's items are a *run* of positions, in a sort or in the op's own
// grouping. One kernel combines every run, and writes each row once:
//
//   for each multiple of the piece size that lies in a longer run, by a warp:
//     combine the piece of the run from there
//     until one piece is left, or another warp is the last of 32 neighbours:
//       combine those neighbours into one
//   for each other run, by a few lanes: combine it
//
// So a long run is parallel, and no warp waits for another. The order of
// combination depends on the keys and the sizes alone.
//
//===----------------------------------------------------------------------===//

#include "KeyedReduce.h"
#include "Target/CUDA/Warp.h"

#include "Builder/LoopState.h"

using namespace mlir;
using namespace mlir::segops;
using namespace mlir::segops::simt;

/// How many pieces the last of them combines.
static constexpr int64_t kFanIn = 32;

/// A shorter run takes a lane less time than a launch does.
static constexpr int64_t kLeastPieceSize = 64;

/// A lane adds up so many terms before it adds their sum to its total.
static constexpr int64_t kTermsPerSum = kMostNarrowTerms / 2;

namespace {
/// The positions `[begin, end)`, which have one key. It may be empty.
struct Run {
  Index key, begin, end;
  auto fields() { return std::tie(key, begin, end); }
};

struct Runs {
  Index count, numPositions;
  function_ref<Run(Index number)> get;
  /// The run that holds a position, or one that does not.
  function_ref<Run(Index position)> findAt;
  function_ref<Values(Index position)> getScalars;
};

/// A lane's work: a vector of the row, over a *part* of a range. One lane for
/// each vector of a narrow row would read far from its neighbours, so
/// `1 << partShift` neighbouring lanes each take a part.
struct Task {
  Run run;
  Index begin, end;
  /// The lane's place among those of the run or the piece.
  Index lane, partShift;
  /// The number of the piece, or -1 for a whole run.
  Index piece;
  auto fields() { return std::tie(run, begin, end, lane, partShift, piece); }
};

class OrderedKernel {
public:
  OrderedKernel(const RowLanes &lanes, const Runs &runs);
  void launch(Prologue prologue) const;

private:
  Task findPiece(Index number) const;
  Task findRun(Index number, Bool isActive) const;
  /// The total of what `load` gives for `[begin, end)`.
  Values combine(Index begin, Index end, int64_t batchSize,
                 function_ref<Values(Index)> load) const;
  Values combineItems(Index begin, Index end, Index column) const;
  /// The total of the task's run, if the warp is the one that gets it.
  std::pair<Values, Bool> joinPieces(const Task &task, Values total,
                                     Index column, Bool holdsTotal) const;
  void emitTask(Index number, Bool isActive) const;

  Emitter &e;
  Scratch scratch;
  const RowLanes &lanes;
  const Runs &runs;
  Index vectorsPerRow, runShift, pieceShift;
  Index pieceSize, warpsPerPiece, numPieceLanes;
  /// For each accumulator, a matrix with a row for each piece.
  Values totals;
};
} // namespace

OrderedKernel::OrderedKernel(const RowLanes &lanes, const Runs &runs)
    : e(lanes.e), scratch(e), lanes(lanes), runs(runs),
      vectorsPerRow(lanes.width / lanes.vectorLength) {
  // The cuts must not depend on the vectors' length, which alignment decides.
  int64_t longest =
      RowLanes::getLongestVector(lanes.reduction, /*isOrdered=*/true);
  Index lanesOfRow = (lanes.width.ceilDiv(longest).max(1) - 1).getBitWidth();
  pieceShift = (e.index(kWarpShift) - lanesOfRow).max(0);
  // A part of a run of average length is about one batch.
  runShift = (runs.numPositions / (runs.count.max(1) * kBatchSize))
                 .getBitWidth()
                 .min(pieceShift);

  // Each warp of each piece has a counter.
  Index mostWarps = (lanes.width << pieceShift).ceilDiv(kWarpSize).max(1);
  Index mostPieces = (e.index(runtime::kNumCounters) / mostWarps).max(1);
  pieceSize = runs.numPositions.ceilDiv(mostPieces).max(kLeastPieceSize);
  Index numPieces = e.select(runs.numPositions > pieceSize,
                             runs.numPositions.ceilDiv(pieceSize), 0);
  warpsPerPiece = (vectorsPerRow << pieceShift).ceilDiv(kWarpSize).max(1);
  numPieceLanes = numPieces * warpsPerPiece * kWarpSize;
  for (const Accumulator &each : lanes.held)
    totals.push_back(scratch.allocate(each.type, {numPieces, lanes.width}));
}

Task OrderedKernel::findPiece(Index number) const {
  Index numLanes = warpsPerPiece * kWarpSize, piece = number / numLanes;
  Index position = piece * pieceSize;
  Run run = runs.findAt(position);
  Bool exists = run.end - run.begin > pieceSize;
  exists = exists & (position - run.begin).isBelow(run.end - run.begin);
  // The first piece also has what lies before it.
  Index begin = e.select(position - run.begin < pieceSize, run.begin, position);
  Index end = e.select(exists, run.end.min(position + pieceSize), begin);
  return {run, begin, end, number - piece * numLanes, pieceShift, piece};
}

Task OrderedKernel::findRun(Index number, Bool isActive) const {
  Index numLanes = vectorsPerRow << runShift, which = number / numLanes;
  Run run = runs.get(which);
  Bool isWhole = isActive & (run.end - run.begin <= pieceSize);
  return {run,
          run.begin,
          e.select(isWhole, run.end, run.begin),
          number - which * numLanes,
          runShift,
          e.index(-1)};
}

Values OrderedKernel::combine(Index begin, Index end, int64_t batchSize,
                              function_ref<Values(Index)> load) const {
  auto takeBatch = [&](Index first, ValueRange before) {
    SmallVector<Values> batch;
    for (int64_t n : llvm::seq(batchSize))
      batch.push_back(load((first + n).min(end - 1)));
    Values total = before;
    for (int64_t n : llvm::seq(batchSize))
      total = lanes.emitCombine(total, batch[n], first + n < end);
    return total;
  };
  return e.fold(begin, end, batchSize, lanes.emitIdentity(), takeBatch);
}

Values OrderedKernel::combineItems(Index begin, Index end, Index column) const {
  auto load = [&](Index position) {
    return lanes.inlineValues(column, runs.getScalars(position));
  };
  if (llvm::none_of(lanes.held, std::mem_fn(&Accumulator::mayDrift)))
    return combine(begin, end, kBatchSize, load);
  return e.fold(begin, end, kTermsPerSum, lanes.emitIdentity(),
                [&](Index first, ValueRange before) {
                  Values sum = combine(first, end.min(first + kTermsPerSum),
                                       kBatchSize, load);
                  return lanes.emitCombine(before, sum, e.boolean(true));
                });
}

/// A node of the tree is kept in the row of its first piece, and has the
/// counter of its second child, which is no other node's.
std::pair<Values, Bool> OrderedKernel::joinPieces(const Task &task,
                                                  Values total, Index column,
                                                  Bool holdsTotal) const {
  struct Node {
    /// Its first piece, among those of the run, and how many it may cover.
    Index first, span;
    Bool isOwn;
    Values total;
    auto fields() { return std::tie(first, span, isOwn, total); }
  };
  Index firstPiece = task.run.begin.ceilDiv(pieceSize);
  Index numPieces = task.run.end.ceilDiv(pieceSize) - firstPiece;
  auto store = [&](const Node &node) {
    size_t length = lanes.vectorLength;
    for (auto [number, matrix] : llvm::enumerate(totals))
      lanes.store(ValueRange(node.total).slice(number * length, length), matrix,
                  firstPiece + node.first, column);
  };
  auto climb = [&](const Node &node) {
    Index span = node.span * kFanIn, first = node.first & (e.index(0) - span);
    Index numChildren = (numPieces - first).ceilDiv(node.span).min(kFanIn);
    auto load = [&](Index child) {
      Values state;
      for (Value matrix : totals)
        state.append(
            lanes.load(matrix, firstPiece + first + child * node.span, column));
      return state;
    };
    auto meet = [&] {
      e.when(holdsTotal, [&] { store(node); });
      Index counter = (firstPiece + first + node.span) * warpsPerPiece;
      Bool isLast =
          emitArriveAsWarp(task.lane & (kWarpSize - 1),
                           counter + (task.lane >> kWarpShift), numChildren);
      Index numRead = e.select(isLast & holdsTotal, numChildren, 0);
      return Node{first, span, isLast,
                  combine(e.index(0), numRead, lanes.getBatchSize(), load)};
    };
    return choose(numChildren > 1, meet,
                  [&] { return Node{first, span, node.isOwn, node.total}; });
  };
  Node root = repeat(
      e,
      Node{task.piece - firstPiece, e.index(1), task.begin < task.end,
           std::move(total)},
      [&](const Node &node) { return node.isOwn & (node.span < numPieces); },
      climb);
  return {root.total, root.isOwn};
}

void OrderedKernel::emitTask(Index number, Bool isActive) const {
  // All the lanes of a warp have pieces, or none has.
  Task task = choose(
      number < numPieceLanes, [&] { return findPiece(number); },
      [&] { return findRun(number - numPieceLanes, isActive); });
  Index part = task.lane & ((e.index(1) << task.partShift) - 1);
  Index column = (task.lane >> task.partShift) * lanes.vectorLength;
  Bool isInRow = column < lanes.width;
  Index length = e.select(isInRow, task.end - task.begin, 0);
  Index begin = task.begin + ((length * part) >> task.partShift);
  Index end = task.begin + ((length * (part + 1)) >> task.partShift);
  Values total =
      emitAcrossLanes(e, combineItems(begin, end, column), 0, task.partShift,
                      [&](ValueRange own, ValueRange later) {
                        return lanes.emitCombine(own, later, e.boolean(true));
                      });

  Bool holdsTotal = isInRow & (part == 0);
  auto takePieces = [&] {
    auto [all, isDone] = joinPieces(task, total, column, holdsTotal);
    all.push_back(isDone);
    return all;
  };
  auto takeRun = [&] {
    // An update in place leaves a row with no items as it is.
    Bool isDone = lanes.op.getFresh() ? isActive & (task.end == task.run.end)
                                      : task.begin < task.end;
    Values all = total;
    all.push_back(isDone);
    return all;
  };
  Values all = e.choose(task.piece >= 0, takePieces, takeRun);
  e.when(Bool{&e, all.pop_back_val()} & holdsTotal, [&] {
    lanes.finish(all, task.run.key, column,
                 [&] { return task.run.end - task.run.begin; });
  });
}

void OrderedKernel::launch(Prologue prologue) const {
  launchEachInStep(
      e, "reduce_ordered",
      numPieceLanes + ((runs.count * vectorsPerRow) << runShift),
      [&](Index number, Bool isActive) { emitTask(number, isActive); },
      [&](const Thread &thread) {
        if (lanes.isLight(/*numStates=*/2))
          thread.askForHalfOccupancy();
        if (prologue)
          prologue(thread);
      });
}

static void launchOrdered(const Reduction &reduction, const Runs &runs,
                          StringRef strategy, Prologue prologue = nullptr) {
  Emitter &e = reduction.e;
  RowLanes::choose(reduction, /*isOrdered=*/true, [&](const RowLanes &lanes) {
    TraceOp::create(e, (strategy + ": vectors of {0}").str(),
                    e.index(lanes.vectorLength).value);
    OrderedKernel(lanes, runs).launch(prologue);
  });
}

void simt::emitSortedReduce(const Reduction &reduction) {
  Emitter &e = reduction.e;
  Index numItems = reduction.numItems, numKeys = reduction.numKeys;
  SortedItems sorted(e, reduction.op.getItem(), numItems, numKeys);
  auto getScalars = [&](Index position) {
    return sorted.getItem(position).scalars;
  };
  if (reduction.op.getFresh()) {
    Scratch scratch(e);
    Value offsets = scratch.allocate(e.getIndexType(), numKeys + 1);
    sorted.launchOffsets(offsets);
    auto get = [&](Index key) {
      return Run{key, e.loadIndex(offsets, {key}),
                 e.loadIndex(offsets, {key + 1})};
    };
    auto findAt = [&](Index position) {
      return get(sorted.getKey(position).min(numKeys - 1));
    };
    return launchOrdered(
        reduction, {numKeys, numItems, get, findAt, getScalars}, "ordered");
  }

  // Each position has a run, which is empty unless it is its key's first. So a
  // few updates to a huge `dest` cost only those.
  auto getRun = [&](Index key, Index begin, Bool exists) {
    return Run{key, begin,
               choose(
                   exists & (key < numKeys),
                   [&] { return sorted.findFirst(key + 1); },
                   [&] { return begin; })};
  };
  auto get = [&](Index position) {
    Index key = sorted.getKey(position);
    Bool isFirst = sorted.getKey(position.max(1) - 1) != key;
    return getRun(key, position, (position == 0) | isFirst);
  };
  auto findAt = [&](Index position) {
    Index key = sorted.getKey(position);
    return getRun(key, sorted.findFirst(key), e.boolean(true));
  };
  launchOrdered(reduction, {numItems, numItems, get, findAt, getScalars},
                "ordered");
}

/// The grouping may turn out to be bad, so what it holds is clamped.
void simt::emitGroupedReduce(const Reduction &reduction,
                             const GroupingChecks &checks) {
  Emitter &e = reduction.e;
  Value offsets = reduction.op.getOffsets();
  Index numPositions = reduction.numItems;
  if (checks.numRows)
    numPositions = e.select(e.index(checks.numRows) == 0, 0, numPositions);
  auto get = [&](Index key) {
    Index begin = e.loadIndex(offsets, {key}).clamp(0, numPositions);
    return Run{key, begin,
               e.loadIndex(offsets, {key + 1}).clamp(begin, numPositions)};
  };
  auto findAt = [&](Index position) {
    return get(
        emitBinarySearch(e, e.index(0), reduction.numKeys - 1, [&](Index key) {
          return e.loadIndex(offsets, {key + 1}) > position;
        }));
  };
  auto getScalars = [&](Index position) {
    Index number = reduction.emitItemNumber(position);
    if (checks.numRows)
      number = number.apply<arith::MinUIOp>(e.index(checks.numRows) - 1);
    return reduction.emitItem(number, Checks::Drop).scalars;
  };
  launchOrdered(reduction,
                {reduction.numKeys, numPositions, get, findAt, getScalars},
                "offsets", [&](const Thread &thread) { checks.emit(thread); });
}
