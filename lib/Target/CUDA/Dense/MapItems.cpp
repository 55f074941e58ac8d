//===- MapItems.cpp - The kernel of map_items -----------------------------===//

#include "Loops.h"

#include "Builder/Combiner.h"
#include "Target/CUDA/Vectors.h"
#include "Target/CUDA/Warp.h"

using namespace mlir;
using namespace mlir::segops;
using namespace mlir::segops::simt;

/// The values of `length` columns of an item, from `first`.
static Values emitVector(const ItemReader &reader, Index number, Index first,
                         int64_t length) {
  Value value = getYielded(reader.structured.getValue()).front();
  return llvm::map_to_vector(
      emitColumns(reader, first, reader.emitItem(number).scalars, value,
                  length),
      [](const Values &column) { return column.front(); });
}

///   for each vector of each row, in parallel: store its values
static void launchRows(const ItemReader &reader, MapItemsOp op,
                       int64_t length) {
  Emitter &e = reader.e;
  Index perRow = e.dim(op.getDest(), 1) / length;
  launchEach(e, "map", e.index(op.getNumItems()) * perRow, [&](Index vector) {
    Index number = vector / perRow, first = (vector - number * perRow) * length;
    emitVectorStore(e, emitVector(reader, number, first, length), op.getDest(),
                    {number, first});
  });
}

/// Adds the matrices of `parts` to `dest`.
static void launchMerge(Emitter &e, Value parts, Value dest) {
  auto merge = linalg::ReduceOp::create(
      e, parts, dest, /*dimensions=*/ArrayRef<int64_t>{0},
      [](OpBuilder &b, Location loc, ValueRange terms) {
        Value sum = isa<FloatType>(terms[0].getType())
                        ? arith::AddFOp::create(b, loc, terms).getResult()
                        : arith::AddIOp::create(b, loc, terms).getResult();
        linalg::YieldOp::create(b, loc, sum);
      });
  emitKernels(e, merge);
  merge.erase();
}

/// How many warps share each sum: more than one if the sums are few and long.
static Index countParts(Index numSums, Index numTerms, Type element) {
  Emitter &e = *numSums.e;
  Index most = (numTerms / (kWarpSize * kLeastTerms)).max(1);
  if (most.getConstant() == 1 || isa<ComplexType>(element))
    return e.index(1);
  return (e.index(kEnoughThreads / kWarpSize) / numSums.max(1)).clamp(1, most);
}

///   for each part of each element of the result, by a group of neighbouring
///   lanes:
///     each lane adds up every so many vectors of its terms
///     the group adds up those sums, by shuffles
///   if there are several parts, add them up
static void launchSums(const ItemReader &reader, MapItemsOp op,
                       int64_t length) {
  Emitter &e = reader.e;
  Value dest = op.getDest();
  Index numItems = e.index(op.getNumItems());
  Index numTerms = reader.row.back(), numHeads = e.dim(dest, 1);
  Index groupShift =
      ((numTerms / length).max(1) - 1).getBitWidth().min(kWarpShift);
  Index groupSize = e.index(1) << groupShift;
  Combiner add = {Combiner::Add, getElementTypeOrSelf(dest)};
  Index numParts = countParts(numItems * numHeads, numTerms, add.type);
  Index partSize = (numTerms / length).ceilDiv(numParts) * length;
  Bool isParted = numParts > 1;
  Scratch scratch(e);
  Value parts;
  if (isParted.getConstant() != false)
    parts = scratch.allocate(
        add.type, {e.select(isParted, numParts, 0), numItems, numHeads});
  auto addPart = [&](Index thread, Bool isActive) {
    Index group = thread >> groupShift, lane = thread & (groupSize - 1);
    Index element = group / numParts, part = group - element * numParts;
    Index number = element / numHeads, head = element - number * numHeads;
    Index first = part * partSize;
    auto addUp = [&](Index begin, Index end) {
      return e.fold(begin + lane * length, end, groupSize * length,
                    add.emitExactIdentity(e), [&](Index j, ValueRange before) {
                      Value total = before[0];
                      for (Value term :
                           emitVector(reader, number,
                                      head * numTerms + first + j, length))
                        total = add.emitCombine(e, total, term);
                      return Values{total};
                    })[0];
    };
    Values sum = {emitLongSum(e, add.emitExactIdentity(e),
                              (numTerms - first).clamp(0, partSize),
                              kMostNarrowTerms * kWarpSize, addUp)};
    sum = emitAcrossLanes(e, sum, 0, groupShift,
                          [&](ValueRange own, ValueRange other) {
                            return Values{add.emitCombine(e, own[0], other[0])};
                          });
    auto addToDest = [&] {
      e.store(add.emitCombine(e, e.load(dest, {number, head}), sum[0]), dest,
              {number, head});
    };
    e.when(isActive & (lane == 0), [&] {
      e.when(
          isParted, [&] { e.store(sum[0], parts, {part, number, head}); },
          addToDest);
    });
  };
  launchEachInStep(e, "row_sums",
                   (numItems * numHeads * numParts) << groupShift, addPart);
  e.when(isParted, [&] { launchMerge(e, parts, dest); });
}

void simt::emitKernels(Emitter &e, MapItemsOp op) {
  ItemReader reader(e, op);
  Values arrays = getContiguousInputs(reader);
  bool hasVectors = !arrays.empty();
  if (!op.getSum()) {
    hasVectors = getReach(op.getDest(), /*varies=*/true,
                          /*isContiguous=*/true) == Reach::Contiguous;
    arrays.push_back(op.getDest());
  }
  Index width = reader.row.back();
  chooseVectors(width, arrays, hasVectors ? getVectorLength(width, arrays) : 1,
                [&](int64_t length) {
                  (op.getSum() ? launchSums : launchRows)(reader, op, length);
                });
}
