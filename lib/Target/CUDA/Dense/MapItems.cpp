//===- MapItems.cpp - The kernel of map_items -----------------------------===//

#include "Builder/Combiner.h"
#include "Target/CUDA/Kernels.h"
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

///   for each element of the result, by a group of neighbouring lanes:
///     each lane adds up every so many vectors of its terms
///     the group adds up those sums, by shuffles
static void launchSums(const ItemReader &reader, MapItemsOp op,
                       int64_t length) {
  Emitter &e = reader.e;
  Value dest = op.getDest();
  Index numTerms = reader.row.back(), numHeads = e.dim(dest, 1);
  Index groupShift =
      ((numTerms / length).max(1) - 1).getBitWidth().min(kWarpShift);
  Index groupSize = e.index(1) << groupShift;
  Combiner add = {Combiner::Add, getElementTypeOrSelf(dest)};
  auto addElement = [&](Index thread, Bool isActive) {
    Index element = thread >> groupShift, lane = thread & (groupSize - 1);
    Index number = element / numHeads, head = element - number * numHeads;
    auto addUp = [&](Index begin, Index end) {
      return e.fold(begin + lane * length, end, groupSize * length,
                    add.emitExactIdentity(e), [&](Index j, ValueRange before) {
                      Value total = before[0];
                      for (Value term : emitVector(reader, number,
                                                   head * numTerms + j, length))
                        total = add.emitCombine(e, total, term);
                      return Values{total};
                    })[0];
    };
    Values sum = {emitLongSum(e, add.emitExactIdentity(e), numTerms,
                              kMostNarrowTerms * kWarpSize, addUp)};
    sum = e.fold(0, groupShift, sum, [&](Index shift, ValueRange own) {
      return Values{add.emitCombine(
          e, own[0],
          emitShuffle(e, own[0], gpu::ShuffleMode::XOR, e.index(1) << shift))};
    });
    e.when(isActive & (lane == 0), [&] {
      e.store(add.emitCombine(e, e.load(dest, {number, head}), sum[0]), dest,
              {number, head});
    });
  };
  launchEachInStep(e, "row_sums",
                   (e.index(op.getNumItems()) * numHeads) << groupShift,
                   addElement);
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
