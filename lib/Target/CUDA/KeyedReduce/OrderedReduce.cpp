//===- OrderedReduce.cpp - Combining sorted items in order ----------------===//
//
// A key's items are a range of positions, in a sort or in the op's own
// grouping. So that a long range is not one thread's work, the positions are
// the leaves of a tree, with 32 children to a node. A node whose leaves all
// have one key is combined ahead of time, level by level, and a range is then
// the few largest nodes that cover it. The order of combination depends on the
// keys and the sizes alone.
//
//===----------------------------------------------------------------------===//

#include "KeyedReduce.h"
#include "Target/CUDA/Warp.h"

#include "Builder/LoopState.h"

#include "mlir/Dialect/Math/IR/Math.h"

using namespace mlir;
using namespace mlir::segops;
using namespace mlir::segops::simt;

/// A range has up to twice the fan-out of nodes on each level, and each level
/// is a launch: this makes the two cost about the same.
static constexpr int64_t kFanShift = 5;
static constexpr int64_t kFanOut = 1 << kFanShift;

namespace {
/// The items, in the order of their keys.
struct Leaves {
  function_ref<Values(Index position)> getScalars;
  /// Whether the positions from `first` to `last` are all of one key.
  function_ref<Bool(Index first, Index last)> haveOneKey;
};

class Tree {
public:
  /// Launches the kernels that combine the nodes.
  Tree(const RowLanes &lanes, const Leaves &leaves);

  /// The total of positions `[begin, end)`, which have one key.
  Values combineRange(Index begin, Index end, Index column) const;

private:
  /// The first row of `nodes` for a level above the leaves. Each level has
  /// twice the rows that it needs, which gives the sum a closed form.
  Index getFirstRow(Index level) const {
    return (numItems >> (kFanShift - 1)) -
           (numItems >> (level * kFanShift - 1));
  }

  /// `initial` with nodes `[begin, end)` of `level` combined in, in order.
  Values combineNodes(ValueRange initial, Index level, Index begin, Index end,
                      Index column) const;
  void launchLevels() const;

  Emitter &e;
  Scratch scratch;
  const RowLanes &lanes;
  const Leaves &leaves;
  Index numItems;
  /// A matrix for each accumulator.
  Values nodes;
};
} // namespace

Tree::Tree(const RowLanes &lanes, const Leaves &leaves)
    : e(lanes.e), scratch(e), lanes(lanes), leaves(leaves),
      numItems(lanes.reduction.numItems) {
  for (const Accumulator &each : lanes.held)
    nodes.push_back(scratch.allocate(
        each.type, {numItems >> (kFanShift - 1), lanes.width}));
  launchLevels();
}

Values Tree::combineNodes(ValueRange initial, Index level, Index begin,
                          Index end, Index column) const {
  auto combineAll = [&](function_ref<Values(Index)> load) {
    auto takeBatch = [&](Index first, ValueRange sums) {
      SmallVector<Values> batch;
      for (int64_t n : llvm::seq(kBatchSize))
        batch.push_back(load((first + n).min(end - 1)));
      Values total = sums;
      for (int64_t n : llvm::seq(kBatchSize))
        total = lanes.emitCombine(total, batch[n], first + n < end);
      return total;
    };
    return e.fold(begin, end, kBatchSize, Values(initial), takeBatch);
  };
  auto combineLeaves = [&] {
    return combineAll([&](Index position) {
      return lanes.inlineValues(column, leaves.getScalars(position));
    });
  };
  auto combineInner = [&] {
    Index firstRow = getFirstRow(level);
    return combineAll([&](Index node) {
      Values state;
      for (Value matrix : nodes)
        state.append(lanes.load(matrix, firstRow + node, column));
      return state;
    });
  };
  return e.choose(level == 0, combineLeaves, combineInner);
}

void Tree::launchLevels() const {
  Index numLevels = numItems.getBitWidth().ceilDiv(kFanShift);
  e.forRange(1, numLevels, [&](Index level) {
    Index shift = level * kFanShift;
    auto combineChildren = [&](Index node, Index column) {
      e.when(leaves.haveOneKey(node << shift, ((node + 1) << shift) - 1), [&] {
        Index first = node * kFanOut;
        Values total = combineNodes(lanes.emitIdentity(), level - 1, first,
                                    first + kFanOut, column);
        size_t length = lanes.vectorLength;
        for (auto [number, matrix] : llvm::enumerate(nodes))
          lanes.store(ValueRange(total).slice(number * length, length), matrix,
                      getFirstRow(level) + node, column);
      });
    };
    lanes.launchEach("reduce_level", numItems >> shift, combineChildren);
  });
}

///   until the range is used up:
///     level = the highest with a node that starts the range and lies within it
///     take that node, and its later siblings that lie within the range
Values Tree::combineRange(Index begin, Index end, Index column) const {
  struct Progress {
    Index position;
    Values total;
    auto fields() { return std::tie(position, total); }
  };
  auto takeSiblings = [&](const Progress &done) {
    Index zeros = e.index(math::CountTrailingZerosOp::create(
        e, e.integer(e.getI64Type(), done.position)));
    Index level =
        zeros.min((end - done.position).getBitWidth() - 1) / kFanShift;
    Index shift = level * kFanShift;
    Index first = done.position >> shift;
    Index last = (first + kFanOut) & -kFanOut;
    last = last.min(end >> shift);
    return Progress{last << shift,
                    combineNodes(done.total, level, first, last, column)};
  };
  auto goesOn = [&](const Progress &done) { return done.position < end; };
  return repeat(e, Progress{begin, lanes.emitIdentity()}, goesOn, takeSiblings)
      .total;
}

static void
emitWithTree(const Reduction &reduction, const Leaves &leaves,
             StringRef strategy,
             function_ref<void(const RowLanes &, const Tree &)> body) {
  Emitter &e = reduction.e;
  RowLanes::choose(reduction, reduction.accumulators,
                   [&](const RowLanes &lanes) {
                     TraceOp::create(e, (strategy + ": vectors of {0}").str(),
                                     e.index(lanes.vectorLength).value);
                     Tree tree(lanes, leaves);
                     body(lanes, tree);
                   });
}

/// One lane for each vector of a narrow row would read far from its neighbours.
/// So several lanes each take a part of a key's range, of about one batch.
///
///   for each vector of each key, by a few neighbouring lanes:
///     each combines its part
///     they combine those in order, by shuffles
static void launchEachKey(const RowLanes &lanes, const Tree &tree,
                          Value offsets) {
  Emitter &e = lanes.e;
  Index numKeys = lanes.reduction.numKeys,
        perRow = lanes.width / lanes.vectorLength;
  Index batches = lanes.reduction.numItems / (numKeys.max(1) * kBatchSize);
  // This must not depend on the vectors' length, which alignment decides.
  Index lanesOfRow =
      (lanes.width.ceilDiv(kMaxVectorLength).max(1) - 1).getBitWidth();
  Index partShift =
      batches.getBitWidth().min(e.index(kWarpShift) - lanesOfRow).max(0);
  auto combinePart = [&](Index number, Bool isActive) {
    Index part = number & ((e.index(1) << partShift) - 1),
          vector = number >> partShift;
    Index key = vector / perRow,
          column = (vector - key * perRow) * lanes.vectorLength;
    Index begin = e.loadIndex(offsets, {key});
    Index length =
        e.select(isActive, e.loadIndex(offsets, {key + 1}) - begin, 0);
    Values total =
        tree.combineRange(begin + ((length * part) >> partShift),
                          begin + ((length * (part + 1)) >> partShift), column);
    total = e.fold(0, partShift, total, [&](Index shift, ValueRange own) {
      Values later = llvm::map_to_vector(own, [&](Value each) {
        return emitShuffle(e, each, gpu::ShuffleMode::DOWN,
                           e.index(1) << shift);
      });
      return lanes.emitCombine(own, later, e.boolean(true));
    });
    e.when(isActive & (part == 0), [&] { lanes.finish(total, key, column); });
  };
  launchEachInStep(e, "reduce_ordered", (numKeys * perRow) << partShift,
                   combinePart);
}

/// By position, so that a few updates to a huge `dest` cost only those.
static void launchEachRun(const RowLanes &lanes, const Tree &tree,
                          const SortedItems &sorted) {
  auto updateRow = [&](Index position, Index column) {
    Index key = sorted.getKey(position);
    Bool isFirst = sorted.getKey(position.max(1) - 1) != key;
    isFirst = (position == 0) | isFirst;
    lanes.e.when((key < lanes.reduction.numKeys) & isFirst, [&] {
      Index end = sorted.findFirst(key + 1);
      lanes.finish(tree.combineRange(position, end, column), key, column);
    });
  };
  lanes.launchEach("reduce_ordered", lanes.reduction.numItems, updateRow);
}

void simt::emitSortedReduce(const Reduction &reduction) {
  Emitter &e = reduction.e;
  SortedItems sorted(e, reduction.op.getItem(), reduction.numItems,
                     reduction.numKeys);
  Scratch scratch(e);
  Value offsets;
  if (reduction.op.getFresh()) {
    offsets = scratch.allocate(e.getIndexType(), reduction.numKeys + 1);
    sorted.launchOffsets(offsets);
  }
  auto getScalars = [&](Index position) {
    return sorted.getItem(position).scalars;
  };
  auto haveOneKey = [&](Index first, Index last) {
    Index key = sorted.getKey(first);
    Bool isSame = sorted.getKey(last) == key;
    return (key < reduction.numKeys) & isSame;
  };
  emitWithTree(reduction, {getScalars, haveOneKey}, "ordered",
               [&](const RowLanes &lanes, const Tree &tree) {
                 if (offsets)
                   launchEachKey(lanes, tree, offsets);
                 else
                   launchEachRun(lanes, tree, sorted);
               });
}

void simt::emitGroupedReduce(const Reduction &reduction) {
  Emitter &e = reduction.e;
  Value offsets = reduction.op.getOffsets();
  auto getScalars = [&](Index position) {
    return reduction.emitItem(reduction.emitItemNumber(position), Checks::Drop)
        .scalars;
  };
  auto haveOneKey = [&](Index first, Index last) {
    // The first offset past `first` ends its key. If there is none, the last
    // offset lies before `last` too.
    Index next =
        emitBinarySearch(e, e.index(1), reduction.numKeys, [&](Index key) {
          return e.loadIndex(offsets, {key}) > first;
        });
    return last < e.loadIndex(offsets, {next});
  };
  emitWithTree(reduction, {getScalars, haveOneKey}, "offsets",
               [&](const RowLanes &lanes, const Tree &tree) {
                 launchEachKey(lanes, tree, offsets);
               });
}
