//===- SparseOps.cpp - Decompositions of the ops on sparse tensors --------===//

#include "Decompose.h"
#include "Preconditions.h"

#include "segops/Codegen/Strings.h"
#include "segops/Codegen/Tensors.h"

#include "mlir/IR/TypeUtilities.h"

using namespace mlir;
using namespace mlir::segops;

namespace {
/// The checked operands that make a sparse tensor.
class SparseTensor {
public:
  /// `knownRank` is for a rank that the caller has required already.
  SparseTensor(Emitter &e, Preconditions &checks, Value indices, Value values,
               Value shape, StringRef shapeName,
               std::optional<int64_t> knownRank = std::nullopt);

  /// Checks every coordinate of `entry`, and forwards `key`.
  Index checkEntry(Index entry, Index key) const;

  Value indices;
  Index numEntries;
  Index rank;

private:
  /// Up to this static rank, all the checks of an entry are unrolled. Otherwise
  /// two are, so that matrices skip the loop.
  static constexpr int64_t kMaxUnrolledRank = 8;

  Emitter &e;
  Value shape;
  /// The first dimensions, with their dense sizes.
  SmallVector<std::pair<Index, Index>> unrolled;
  bool isFullyUnrolled;
};
} // namespace

SparseTensor::SparseTensor(Emitter &e, Preconditions &checks, Value indices,
                           Value values, Value shape, StringRef shapeName,
                           std::optional<int64_t> knownRank)
    : indices(indices), numEntries(e.dim(indices, 0)), rank(e.dim(shape, 0)),
      e(e), shape(shape) {
  Index columns = e.dim(indices, 1);
  checks.requireEqual(e.dim(values, 0), "the length of values", numEntries,
                      "the number of rows of indices");
  checks.requireEqual(rank, "the length of " + shapeName, columns,
                      "the number of columns of indices");
  checks.require(rank > 0, shapeName + " has length {0}", rank);
  if (!rank.getConstant())
    rank = knownRank ? e.index(*knownRank) : columns;
  checks.guard({&numEntries, &rank});

  std::string message =
      ("size {0} in dimension {1} of " + shapeName + " is negative").str();
  std::optional<int64_t> staticRank = rank.getConstant();
  isFullyUnrolled = staticRank && *staticRank <= kMaxUnrolledRank;
  for (int64_t number : llvm::seq(isFullyUnrolled ? *staticRank : 2)) {
    // At rank 1, the only dimension is checked twice.
    Index dim = (rank - 1).min(number);
    Index size = checks.read(shape, dim);
    checks.require(size >= 0, message, {size, dim});
    unrolled.emplace_back(dim, size);
  }
  if (isFullyUnrolled) {
    this->indices = emitCast(
        e, indices,
        {cast<ShapedType>(indices.getType()).getDimSize(0), *staticRank});
    return;
  }
  checks.guard({});
  e.forRange(std::ssize(unrolled), rank, [&](Index dim) {
    Index size = e.loadIndex(shape, {dim});
    e.check(size >= 0, message, {size, dim});
  });
}

Index SparseTensor::checkEntry(Index entry, Index key) const {
  auto checkCoordinate = [&](Index dim, Index size, ArrayRef<Index> forwarded) {
    Index coordinate = e.loadIndex(indices, {entry, dim});
    return e.check(coordinate.isBelow(size),
                   "coordinate {0} of entry {1} is not in [0, {2}), the size "
                   "of dimension {3}",
                   {coordinate, entry, size, dim}, forwarded);
  };
  for (auto [dim, size] : unrolled)
    key = checkCoordinate(dim, size, key)[0];
  if (!isFullyUnrolled)
    e.forRange(std::ssize(unrolled), rank, [&](Index dim) {
      checkCoordinate(dim, e.loadIndex(shape, {dim}), {});
    });
  return key;
}

//===----------------------------------------------------------------------===//
// sparse_bincount
//===----------------------------------------------------------------------===//

static Value emitConverted(Emitter &e, Value integer, Type type) {
  if (isa<FloatType>(type))
    return arith::SIToFPOp::create(e, type, integer);
  return arith::ExtSIOp::create(e, type, integer);
}

Values segops::decompose(Emitter &e, SparseBincountOp op) {
  bool batched = op.getType().getRank() == 2;
  Index size = e.index(op.getSize());
  Index denseRank = e.dim(op.getDenseShape(), 0);
  Index numWeights = e.dim(op.getWeights(), 0);

  Preconditions checks(e);
  checks.require(size >= 0, "size {0} is negative", size);
  checks.require(batched ? denseRank > 1 : denseRank == 1,
                 batched ? "dense_shape has length {0}, but a result of rank 2 "
                           "needs 2 or more"
                         : "dense_shape has length {0}, but a result of rank 1 "
                           "needs 1",
                 denseRank);
  SparseTensor sparse(e, checks, op.getIndices(), op.getValues(),
                      op.getDenseShape(), "dense_shape",
                      batched ? std::nullopt : std::optional<int64_t>(1));
  Bool unweighted = numWeights == 0;
  checks.require(unweighted | (numWeights == sparse.numEntries),
                 "weights has length {0}, but must be empty or match the {1} "
                 "values",
                 {numWeights, sparse.numEntries});
  Index rows =
      batched ? checks.read(op.getDenseShape(), e.index(0)) : e.index(1);
  auto getResultSizes = [&] {
    return batched ? SmallVector{rows, size} : SmallVector{size};
  };
  checks.requireShape(op->getResult(0), getResultSizes());
  if (batched)
    checks.require(rows.canMultiply(size),
                   "a result of {0} rows of {1} bins is too large",
                   {rows, size});
  checks.guard({&sparse.numEntries, &rows, &size});

  Type element = op.getType().getElementType();
  Value dest = emitEmpty(e, element, {rows * size, e.index(1)});
  auto item = [&](Index i) -> Values {
    Index value = e.loadIndex(op.getValues(), {i});
    Index bin = value;
    if (batched)
      bin = e.loadIndex(sparse.indices, {i, e.index(0)}) * size + value;
    return {sparse.checkEntry(i, e.select(value.isBelow(size), bin, -1)), i};
  };
  auto reduce = [&](CombinerKind combiner, ValueFn value,
                    decltype(Reduction::finish) finish = nullptr) {
    return Values{emitKeyedReduce(e, {combiner, sparse.numEntries, dest,
                                      /*fresh=*/true, item, value, finish})};
  };
  auto oneOf = [&](Type type) {
    return [&e, type](Index, ValueRange) { return e.constant(type, 1); };
  };

  auto mark = [&] {
    return reduce(CombinerKind::Max, oneOf(e.getI8Type()),
                  [&](Value hit, Index) {
                    Value zero = e.constant(hit.getType(), 0);
                    return emitConverted(
                        e, arith::MaxSIOp::create(e, hit, zero), element);
                  });
  };
  auto count = [&] {
    if (element.isInteger())
      return reduce(CombinerKind::Add, oneOf(element));
    return reduce(CombinerKind::Add, oneOf(e.getI64Type()),
                  [&](Value n, Index) { return emitConverted(e, n, element); });
  };
  auto weigh = [&] {
    return reduce(CombinerKind::Add, [&](Index, ValueRange entry) {
      return e.load(op.getWeights(), {entry[0]});
    });
  };
  Values bins =
      op.getBinaryOutput() ? mark() : e.choose(unweighted, count, weigh);
  return {emitUnflatten(e, emitFlatten(e, bins[0]), getResultSizes())};
}

//===----------------------------------------------------------------------===//
// sparse_split
//===----------------------------------------------------------------------===//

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
