//===- OrderedReduce.cpp - Combining sorted items in order ----------------===//
//
// A key's items are a range of the sorted positions. So that a long range is
// not one thread's work, the positions are the leaves of a tree, with 32
// children to a node. A node whose leaves all have one key is combined ahead of
// time, level by level, and a range is then the few largest nodes that cover
// it. The order of combination depends on the keys alone.
//
//===----------------------------------------------------------------------===//

#include "KeyedReduce.h"

#include "mlir/Dialect/Math/IR/Math.h"

using namespace mlir;
using namespace mlir::segops;
using namespace mlir::segops::simt;

/// A range has up to twice the fan-out of nodes on each level, and each level
/// is a launch: this makes the two cost about the same.
static constexpr int64_t kFanShift = 5;
static constexpr int64_t kFanOut = 1 << kFanShift;

namespace {
class Tree {
public:
  Tree(const Rows &rows, const SortedItems &sorted)
      : e(rows.e), rows(rows), sorted(sorted),
        numItems(e.index(rows.op.getNumItems())),
        nodes(e.allocate(rows.combiner.type,
                         {numItems >> (kFanShift - 1), rows.width})) {}

  void launchLevels() const;
  /// The total of positions `[begin, end)`, which have one key.
  Values combineRange(Index begin, Index end, Index column) const;
  void emitRelease() const { e.release(nodes); }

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

  Emitter &e;
  const Rows &rows;
  const SortedItems &sorted;
  Index numItems;
  Value nodes;
};
} // namespace

Values Tree::combineNodes(ValueRange initial, Index level, Index begin,
                          Index end, Index column) const {
  auto combineAll = [&](function_ref<Values(Index)> load) {
    auto takeBatch = [&](Index first, ValueRange sums) {
      SmallVector<Values> batch;
      for (int64_t n : llvm::seq(kBatchSize))
        batch.push_back(load((first + n).min(end - 1)));
      Values total = sums;
      for (int64_t n : llvm::seq(kBatchSize))
        total = rows.emitCombine(total, batch[n], first + n < end);
      return total;
    };
    return e.fold(begin, end, kBatchSize, Values(initial), takeBatch);
  };
  auto leaves = [&] {
    return combineAll([&](Index position) {
      return rows.inlineValues(column, sorted.getItem(position).scalars);
    });
  };
  auto inner = [&] {
    Index firstRow = getFirstRow(level);
    return combineAll(
        [&](Index node) { return rows.load(nodes, firstRow + node, column); });
  };
  return e.choose(level == 0, leaves, inner);
}

void Tree::launchLevels() const {
  Index numKeys = e.dim(rows.op.getDest(), 0);
  Index numLevels = numItems.getBitWidth().ceilDiv(kFanShift);
  e.forRange(1, numLevels, [&](Index level) {
    Index shift = level * kFanShift;
    auto combineChildren = [&](Index node, Index column) {
      Index key = sorted.getKey(node << shift);
      Bool hasOneKey = sorted.getKey(((node + 1) << shift) - 1) == key;
      e.when((key < numKeys) & hasOneKey, [&] {
        Index first = node * kFanOut;
        Values total = combineNodes(rows.emitIdentity(), level - 1, first,
                                    first + kFanOut, column);
        rows.store(total, nodes, getFirstRow(level) + node, column);
      });
    };
    rows.launchEach("reduce_level", numItems >> shift, combineChildren);
  });
}

///   until the range is used up:
///     level = the highest with a node that starts the range and lies within it
///     take that node, and its later siblings that lie within the range
Values Tree::combineRange(Index begin, Index end, Index column) const {
  auto takeSiblings = [&](ValueRange state) {
    Index position = e.index(state[0]);
    Index zeros = e.index(math::CountTrailingZerosOp::create(
        e, e.integer(e.getI64Type(), position)));
    Index level = zeros.min((end - position).getBitWidth() - 1) / kFanShift;
    Index shift = level * kFanShift;
    Index first = position >> shift;
    Index last = (first + kFanOut) & -kFanOut;
    last = last.min(end >> shift);
    Values next = {last << shift};
    llvm::append_range(
        next, combineNodes(state.drop_front(), level, first, last, column));
    return next;
  };
  Values state = {begin};
  llvm::append_range(state, rows.emitIdentity());
  state = e.repeat(
      state, [&](ValueRange now) { return e.index(now[0]) < end; },
      takeSiblings);
  return Values(llvm::drop_begin(state));
}

void simt::emitOrderedReduce(const Rows &rows, const SortedItems &sorted,
                             Value offsets) {
  Emitter &e = rows.e;
  KeyedReduceOp op = rows.op;
  Value dest = op.getDest();
  Index numKeys = e.dim(dest, 0);
  TraceOp::create(e, "ordered: vectors of {0}",
                  e.index(rows.vectorLength).value);
  Tree tree(rows, sorted);
  tree.launchLevels();

  auto fillRow = [&](Index key, Index column) {
    Index begin = e.loadIndex(offsets, {key});
    Index end = e.loadIndex(offsets, {key + 1});
    Values total = tree.combineRange(begin, end, column);
    rows.finish(total, end - begin, key, column);
  };
  // By position, so that a few updates to a huge `dest` cost only those.
  auto updateRow = [&](Index position, Index column) {
    Index key = sorted.getKey(position);
    Bool isFirst = sorted.getKey(position.max(1) - 1) != key;
    isFirst = (position == 0) | isFirst;
    e.when((key < numKeys) & isFirst, [&] {
      Values total =
          tree.combineRange(position, sorted.findFirst(key + 1), column);
      total = rows.emitCombine(rows.load(dest, key, column), total,
                               e.boolean(true));
      rows.store(total, dest, key, column);
    });
  };
  if (op.getFresh())
    rows.launchEach("reduce_ordered", numKeys, fillRow);
  else
    rows.launchEach("reduce_ordered", e.index(op.getNumItems()), updateRow);
  tree.emitRelease();
}
