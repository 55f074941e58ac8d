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
  Slicing(Emitter &e, Index extent, int64_t numSlices)
      : e(e), narrow(extent / numSlices), wide(narrow + 1),
        numWide(extent % numSlices), wideEnd(numWide * wide),
        narrowInverse(e.index(-1) / narrow.max(1)),
        wideInverse(e.index(-1) / wide) {}

  Index getWidth(Index slice) const {
    return e.select(slice < numWide, wide, narrow);
  }

  /// The slice of `coordinate`, and the coordinate within it. Multiplying by
  /// (2^64 - 1) / width gives the quotient or one less, for a fraction of what
  /// a division costs.
  std::pair<Index, Index> locate(Index coordinate) const {
    Bool inWide = coordinate < wideEnd;
    Index width = e.select(inWide, wide, narrow);
    Index inverse = e.select(inWide, wideInverse, narrowInverse);
    // Without the wide slices' extra positions, all slices are narrow.
    Index x = coordinate - e.select(inWide, 0, numWide);
    Value lhs = e.integer(e.getI64Type(), x);
    Value rhs = e.integer(e.getI64Type(), inverse);
    Index quotient =
        e.index(arith::MulUIExtendedOp::create(e, lhs, rhs).getHigh());
    Index rest = x - quotient * width;
    Bool exact = rest.isBelow(width);
    Index slice = quotient + e.select(exact, 0, 1);
    return {slice, rest - e.select(exact, 0, width)};
  }

private:
  Emitter &e;
  Index narrow, wide, numWide, wideEnd, narrowInverse, wideInverse;
};
} // namespace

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
    auto [slice, local] =
        slicing.locate(e.loadIndex(sparse.indices, {i, splitDim}));
    return {sparse.checkEntry(i, slice), i, e.integer(e.getI64Type(), local)};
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
