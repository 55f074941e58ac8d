//===- SparseSplit.cpp - The decomposition of sparse_split ----------------===//

#include "SparseSplit.h"
#include "Primitives.h"
#include "SparseTensor.h"

#include "Builder/Generics.h"
#include "Builder/Numbers.h"

#include "mlir/IR/TypeUtilities.h"

using namespace mlir;
using namespace mlir::segops;

namespace {
/// Cuts [0, extent) into `numWide` wide slices and then narrow ones.
class Slicing {
public:
  Slicing(Emitter &e, Index extent, int64_t numSlices);

  Index getStart(Index slice) const {
    return slice * narrow + slice.min(numWide);
  }
  Index getWidth(Index slice) const {
    return narrow + e.select(slice < numWide, 1, 0);
  }

  /// The slice of a coordinate; for one that is out of range, any number.
  Index locate(Index coordinate) const {
    Index cell =
        (coordinate >> shift).apply<arith::MinUIOp>(e.dim(cells, 0) - 1);
    Index slice = e.loadIndex(cells, {cell, e.index(0)});
    return slice +
           e.select(coordinate >= e.loadIndex(cells, {cell, e.index(1)}), 1, 0);
  }

private:
  Emitter &e;
  Index narrow, numWide, shift;
  /// For each run of `2^shift` coordinates, which meets two slices at most: the
  /// first of them, and where it ends. This is much cheaper than a division.
  Value cells;
};
} // namespace

Slicing::Slicing(Emitter &e, Index extent, int64_t numSlices)
    : e(e), narrow((extent / numSlices).max(1)), numWide(extent % numSlices),
      shift(narrow.getBitWidth() - 1) {
  // A cell is at least half of a wide slice.
  Value empty =
      emitEmpty(e, e.getIndexType(), {e.index(2 * numSlices), e.index(2)});
  cells = emitGenerate(e, empty, [&](ArrayRef<Index> at) {
    Index first = at[0].min((extent - 1) >> shift) << shift;
    Index slice = e.select(first < getStart(numWide), first / (narrow + 1),
                           (first - numWide) / narrow);
    return e.select(at[1] == 0, slice, getStart(slice + 1));
  });
}

/// How many of the entries each slice has, given the slice of each.
static SmallVector<Index> emitCounts(Emitter &e, Value slices,
                                     int64_t numSlices) {
  Type i64 = e.getI64Type();
  auto getKey = [&](Index i) {
    return Key{e.unsignedIndex(e.load(slices, {i}))};
  };
  ReducedItems items = {e.dim(slices, 0), e.constant(i64, 1), {slices}, getKey};
  Value counts = emitReduce(e, Aggregate::get(e, {Combiner::Add, i64}), items,
                            i64, e.index(numSlices), e.index(1))[0];
  return llvm::map_to_vector(llvm::seq(numSlices), [&](int64_t slice) {
    return e.loadIndex(counts, {e.index(slice), e.index(0)});
  });
}

Slices::Slices(Emitter &e, SparseSplitOp op, bool areApart)
    : e(e), numSlices(op.getNumSplitAttr().getInt()) {
  Index splitDim = e.index(op.getSplitDim());

  Preconditions checks(e);
  SparseTensor sparse(e, checks, op.getIndices(), op.getValues(), op.getShape(),
                      "shape");
  checks.require(splitDim.isBelow(sparse.rank),
                 "split_dim {0} is not in [0, {1})", {splitDim, sparse.rank});
  Index extent = checks.read(op.getShape(), splitDim);
  checks.require(extent >= numSlices,
                 "num_split {0} is more than {1}, the size of dimension {2}",
                 {e.index(numSlices), extent, splitDim});
  checks.guard({&sparse.numEntries, &splitDim});
  Slicing slicing(e, extent, numSlices);

  // What moves with each entry: its value, or its string's begin and end.
  std::optional<Spans> spans;
  if (holdsStrings(op.getValues().getType()))
    spans = emitToSpans(e, op.getValues());
  Values payloads = spans ? Values{spans->begin, spans->end}
                          : Values{emitSignless(e, op.getValues())};

  auto locate = [&](Index i) {
    Index coordinate = e.loadIndex(sparse.indices, {i, splitDim});
    return sparse.checkEntry(i, slicing.locate(coordinate));
  };
  SmallVector<Index> counts = {sparse.numEntries};
  // The slice of each entry, in a byte, so that to count reads little.
  Value located;
  if (areApart) {
    located = emitGenerate(e, emitEmpty(e, e.getI8Type(), sparse.numEntries),
                           [&](ArrayRef<Index> at) {
                             return e.integer(e.getI8Type(), locate(at[0]));
                           });
    counts = emitCounts(e, located, numSlices);
  }
  // The last scalar is the entry's new coordinate, or if that would have every
  // pass read the indices, the start of its slice.
  auto item = [&](Index i) -> Values {
    Index slice = located ? e.unsignedIndex(e.load(located, {i})) : locate(i);
    Index start = slicing.getStart(slice);
    Index last =
        located ? start : e.loadIndex(sparse.indices, {i, splitDim}) - start;
    return {slice, i, e.integer(e.getI64Type(), last)};
  };
  auto move = [&](size_t dest, Index dim, ValueRange scalars) -> Value {
    if (dest > 0)
      return e.load(payloads[dest - 1], {scalars[0]});
    Value coordinate = e.load(sparse.indices, {scalars[0], dim});
    Value moved = scalars[1];
    if (located)
      moved = arith::SubIOp::create(e, coordinate, moved);
    return emitSelect(dim == splitDim, moved, coordinate);
  };
  Values dests;
  for (Index count : counts)
    dests.push_back(emitEmpty(e, e.getI64Type(), {count, sparse.rank}));
  for (Value payload : payloads)
    for (Index count : counts)
      dests.push_back(
          emitEmpty(e, getElementTypeOrSelf(payload), {count, e.index(1)}));
  SortedArrays arrays = {.inOrder = {located ? located : sparse.indices},
                         .moved = payloads};
  if (located)
    arrays.moved.push_back(sparse.indices);
  Values grouped = emitGroupBy(e, sparse.numEntries, e.index(numSlices), arrays,
                               dests, item, move, counts.size());
  for (Value &moved : llvm::drop_begin(grouped, 1 + counts.size()))
    moved = emitFlatten(e, moved);
  rank = sparse.rank;
  offsets = grouped[0];
  indices = grouped[1];
  // Strings are packed once for all slices, which keeps the code small.
  if (spans)
    strings = emitPack(e, {grouped[2], grouped[3], spans->bytes});
  else if (areApart)
    parts.assign(grouped.begin() + 1, grouped.end());
  else
    values = grouped[2];

  shapes = emitFlatten(
      e, emitGenerate(
             e, emitEmpty(e, e.getI64Type(), {e.index(numSlices), sparse.rank}),
             [&](ArrayRef<Index> at) {
               Index width = slicing.getWidth(at[0]);
               Index size = e.loadIndex(op.getShape(), {at[1]});
               return e.integer(e.getI64Type(),
                                e.select(at[1] == splitDim, width, size));
             }));
  checkDeclaredSizes(op);
}

/// One loop over the slices, so that the code does not grow with their number.
void Slices::checkDeclaredSizes(SparseSplitOp op) const {
  struct Dimension {
    /// The results are the slices' indices, then values, then shapes.
    int64_t firstResult, dim;
    /// Whether it counts entries. If not, it is the rank.
    bool isCount;
    /// For each slice. Null if there is nothing to check.
    Value declared;
  };
  std::array<Dimension, 4> dimensions = {{{0, 0, true, {}},
                                          {0, 1, false, {}},
                                          {numSlices, 0, true, {}},
                                          {2 * numSlices, 0, false, {}}}};
  for (Dimension &each : dimensions) {
    auto sizes = llvm::map_to_vector(
        op.getSlices().slice(each.firstResult, numSlices), [&](Value result) {
          return getTensorType(result).getDimSize(each.dim);
        });
    if (llvm::any_of(sizes, [&](int64_t size) {
          return ShapedType::isStatic(size) &&
                 (each.isCount || rank.getConstant() != size);
        }))
      each.declared = emitIndexVector(e, sizes);
  }
  e.forRange(0, numSlices, [&](Index slice) {
    for (const Dimension &each : dimensions) {
      if (!each.declared)
        continue;
      Index found = each.isCount ? getCount(slice) : rank;
      Index declared = e.loadIndex(each.declared, {slice});
      e.check((declared < 0) | (found == declared),
              "dimension " + Twine(each.dim) +
                  " of result #{0} is {1}, but its declared size is {2}",
              {slice + each.firstResult, found, declared});
    }
  });
}

Index Slices::getCount(Index slice) const {
  Index first = e.loadIndex(offsets, {slice});
  return e.loadIndex(offsets, {slice + 1}) - first;
}

Value Slices::getIndices(Index slice) const {
  Index first = e.loadIndex(offsets, {slice});
  return emitRows(e, indices, first, getCount(slice));
}

Value Slices::getValues(Index slice) const {
  Index first = e.loadIndex(offsets, {slice});
  return emitRows(e, values, first, getCount(slice));
}

Packed Slices::getStrings(Index slice) const {
  assert(strings && "the values are not strings");
  Index first = e.loadIndex(offsets, {slice});
  return {emitRows(e, strings->offsets, first, getCount(slice) + 1),
          strings->bytes};
}

Value Slices::getShape(Index slice) const {
  return emitRows(e, shapes, rank * slice, rank);
}

Value Slices::getResult(int64_t number) const {
  if (number < std::ssize(parts))
    return parts[number];
  Index slice = e.index(number % numSlices);
  if (number < numSlices)
    return getIndices(slice);
  if (number >= 2 * numSlices)
    return getShape(slice);
  if (!strings)
    return getValues(slice);
  Packed packed = getStrings(slice);
  return emitFromOffsets(e, packed, getCount(slice));
}

Values segops::decompose(Emitter &e, SparseSplitOp op, bool slicesAreApart) {
  Slices slices(e, op, slicesAreApart);
  return llvm::map_to_vector(
      llvm::seq<int64_t>(op.getNumResults()),
      [&](int64_t number) { return slices.getResult(number); });
}

/// A host must copy a view to return it. The kernel takes each slice as an
/// argument, and its number as a byte, so there cannot be very many.
bool segops::suitsSlicesApart(SparseSplitOp op) {
  constexpr int64_t kMostSlices = 128;
  int64_t numSlices = op.getNumSplitAttr().getInt();
  auto isReturned = [](Value slice) {
    return llvm::any_of(slice.getUsers(), [](Operation *user) {
      return user->hasTrait<OpTrait::ReturnLike>();
    });
  };
  return numSlices <= kMostSlices && !holdsStrings(op.getValues().getType()) &&
         llvm::any_of(op.getSlices().take_front(2 * numSlices), isReturned);
}

void segops::mergeDestsOfKeys(GroupByOp op) {
  Emitter e(op);
  Index numItems = e.index(op.getNumItems());
  Values dests = llvm::map_to_vector(op.getValues(), [&](Region &value) {
    Value first = op.getDestsOf(value).front();
    return emitEmpty(e, getElementTypeOrSelf(first),
                     {numItems, e.dim(first, 1)});
  });
  SmallVector<Type> types = {op.getOffsets().getType()};
  llvm::append_range(types, ValueRange(dests).getTypes());
  auto merged =
      GroupByOp::create(e, types, numItems, op.getInOrder(), op.getMoved(),
                        op.getOffsets(), dests, dests.size());
  Values results = {merged.getResult(0)};
  for (Region &value : op.getValues())
    for (Index first = e.index(0); Value dest : op.getDestsOf(value)) {
      Index count = e.dim(dest, 0);
      Value rows =
          emitRows(e, merged.getResult(value.getRegionNumber()), first, count);
      results.push_back(emitCast(e, rows, getTensorType(dest).getShape()));
      first = first + count;
    }
  for (auto [to, from] :
       llvm::zip_equal(merged->getRegions(), op->getRegions()))
    to.takeBody(from);
  IRRewriter(e).replaceOp(op, results);
}
