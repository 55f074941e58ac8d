//===- SparseSplit.cpp - The decomposition of sparse_split ----------------===//

#include "Decompose.h"
#include "SparseTensor.h"

#include "segops/Codegen/Strings.h"
#include "segops/Codegen/Tensors.h"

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

  /// The slice of a coordinate that is in range.
  Index locate(Index coordinate) const {
    Index cell = coordinate >> shift;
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

Values segops::decompose(Emitter &e, SparseSplitOp op) {
  int64_t numSplit = op.getNumSplitAttr().getInt();
  Index splitDim = e.index(op.getSplitDim());

  Preconditions checks(e);
  SparseTensor sparse(e, checks, op.getIndices(), op.getValues(), op.getShape(),
                      "shape");
  checks.require(splitDim.isBelow(sparse.rank),
                 "split_dim {0} is not in [0, {1})", {splitDim, sparse.rank});
  Index extent = checks.read(op.getShape(), splitDim);
  checks.require(extent >= numSplit,
                 "num_split {0} is more than {1}, the size of dimension {2}",
                 {e.index(numSplit), extent, splitDim});
  checks.guard({&sparse.numEntries, &splitDim});
  Slicing slicing(e, extent, numSplit);

  // What moves with each entry: its value, or its string's begin and end.
  std::optional<Spans> spans;
  if (holdsStrings(op.getValues().getType()))
    spans = emitToSpans(e, op.getValues());
  Values payloads = spans ? Values{spans->begin, spans->end}
                          : Values{emitSignless(e, op.getValues())};
  Values dests = {
      emitEmpty(e, e.getI64Type(), {sparse.numEntries, sparse.rank})};
  for (Value payload : payloads)
    dests.push_back(emitEmpty(e, getElementTypeOrSelf(payload),
                              {sparse.numEntries, e.index(1)}));

  auto item = [&](Index i) -> Values {
    Index coordinate = e.loadIndex(sparse.indices, {i, splitDim});
    Index slice = slicing.locate(sparse.checkEntry(i, coordinate));
    return {slice, i,
            e.integer(e.getI64Type(), coordinate - slicing.getStart(slice))};
  };
  auto move = [&](size_t dest, Index dim, ValueRange scalars) -> Value {
    if (dest > 0)
      return e.load(payloads[dest - 1], {scalars[0]});
    Value coordinate = e.load(sparse.indices, {scalars[0], dim});
    return arith::SelectOp::create(e, dim == splitDim, scalars[1], coordinate);
  };
  Values grouped =
      emitGroupBy(e, sparse.numEntries, e.index(numSplit), dests, item, move);
  for (auto [payload, moved] :
       llvm::zip_equal(payloads, llvm::drop_begin(grouped, 2)))
    payload = emitFlatten(e, moved);
  // Strings are packed once for all slices, which keeps the code small.
  std::optional<Packed> packed;
  if (spans)
    packed = emitPack(e, {payloads[0], payloads[1], spans->bytes});

  Value shapes = emitFlatten(
      e, emitGenerate(
             e, emitEmpty(e, e.getI64Type(), {e.index(numSplit), sparse.rank}),
             [&](ArrayRef<Index> at) {
               Index width = slicing.getWidth(at[0]);
               Index size = e.loadIndex(op.getShape(), {at[1]});
               return e.integer(e.getI64Type(),
                                e.select(at[1] == splitDim, width, size));
             }));

  Values results(3 * numSplit);
  Index first = e.index(0);
  for (int64_t slice : llvm::seq(numSplit)) {
    Index next = e.loadIndex(grouped[0], {e.index(slice + 1)});
    Index count = next - first;
    results[slice] = emitRows(e, grouped[1], first, count);
    if (packed) {
      Value offsets = emitRows(e, packed->offsets, first, count + 1);
      results[numSplit + slice] =
          emitFromOffsets(e, {offsets, packed->bytes}, count);
    } else {
      results[numSplit + slice] = emitRows(e, payloads[0], first, count);
    }
    results[2 * numSplit + slice] =
        emitRows(e, shapes, sparse.rank * slice, sparse.rank);

    checks.requireShape(op->getResult(slice), {count, sparse.rank});
    checks.requireShape(op->getResult(numSplit + slice), count);
    checks.requireShape(op->getResult(2 * numSplit + slice), sparse.rank);
    first = next;
  }
  checks.guard({});
  return results;
}
