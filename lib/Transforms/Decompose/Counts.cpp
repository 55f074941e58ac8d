//===- Counts.cpp - A sum that counts its items too -----------------------===//

#include "Counts.h"

#include "Aggregates.h"
#include "Builder/Numbers.h"
#include "Segments.h"

#include "mlir/Dialect/Linalg/IR/Linalg.h"
#include "mlir/IR/Dominance.h"
#include "mlir/IR/Matchers.h"
#include "mlir/IR/TypeUtilities.h"
#include "llvm/ADT/MapVector.h"

using namespace mlir;
using namespace mlir::segops;

/// Whether `value` is 1, or a constant, a fill or a broadcast of that.
static bool isOnes(Value value) {
  auto copy = value.getDefiningOp<linalg::LinalgOp>();
  if (!copy)
    return matchPattern(value, m_OneFloat());
  Block &body = *copy.getBlock();
  return copy.getNumDpsInputs() == 1 && copy->getNumResults() == 1 &&
         copy.isAllParallelLoops() &&
         copy.getIndexingMapsArray().back().isPermutation() &&
         body.getTerminator()->getOperand(0) == body.getArgument(0) &&
         isOnes(copy.getDpsInputs().front());
}

static bool sumsSingleFloats(UnsortedSegmentSumOp op) {
  Type element = getElementTypeOrSelf(op.getType());
  return getTensorType(op.getResult()).getRank() == 1 &&
         !op.getFillValueAttr() && (element.isF32() || element.isF64());
}

/// Whether the two can run where the first of them stands. A sum that moves up
/// must have no check that the count lacks.
static bool canJoin(UnsortedSegmentSumOp sum, UnsortedSegmentSumOp count,
                    DominanceInfo &dominance) {
  if (sum->getBlock() != count->getBlock() || !sumsSingleFloats(sum) ||
      isOnes(sum.getData()) || sum.getSegmentIds() != count.getSegmentIds() ||
      sum.getNumSegments() != count.getNumSegments() ||
      sum.getType() != count.getType())
    return false;
  return sum->isBeforeInBlock(count) ||
         (sum.getData().getType() == count.getData().getType() &&
          getTensorType(sum.getData()).hasStaticShape() &&
          dominance.properlyDominates(sum.getData(), count));
}

static void decomposeTogether(UnsortedSegmentSumOp sum,
                              UnsortedSegmentSumOp count) {
  if (count->isBeforeInBlock(sum))
    sum->moveBefore(count);
  Emitter e(sum);
  Segments segments(e, sum);
  Type element = getElementTypeOrSelf(sum.getType());
  Aggregate both = getAggregate(e, sum);
  both.addCount(e);
  both.finish = [&](ValueRange state, Index, Value) {
    return Values{state[0], emitConverted(e, state[1], element)};
  };
  auto getKey = [&](Index i) { return segments.emitKey(i); };
  Values matrices =
      emitReduce(e, both,
                 {segments.numRows,
                  segments.toRows(sum.getData()),
                  {segments.ids->vector},
                  getKey},
                 {element, element}, segments.numSegments, segments.width);
  // This leaves the checks of the count's sizes in its place.
  Emitter later(count);
  Segments checked(later, count);
  for (auto [op, matrix] : llvm::zip_equal(std::array{sum, count}, matrices)) {
    e.setInsertionPoint(op);
    IRRewriter(e).replaceOp(
        op, emitAsDeclared(e, emitFlatten(e, matrix), op->getResult(0)));
  }
}

void segops::decomposeSumsWithCounts(Operation *root) {
  DominanceInfo dominance(root);
  llvm::MapVector<UnsortedSegmentSumOp, UnsortedSegmentSumOp> countOfSum;
  root->walk([&](UnsortedSegmentSumOp count) {
    if (!sumsSingleFloats(count) || !isOnes(count.getData()))
      return;
    for (Operation *user : count.getSegmentIds().getUsers())
      if (auto sum = dyn_cast<UnsortedSegmentSumOp>(user);
          sum && canJoin(sum, count, dominance) &&
          countOfSum.try_emplace(sum, count).second)
        return;
  });
  for (auto [sum, count] : countOfSum)
    decomposeTogether(sum, count);
}
