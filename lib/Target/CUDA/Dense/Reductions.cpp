//===- Reductions.cpp - The kernels of a linalg op that reduces -----------===//
//
// A sum of many rows has too few results to give each thread one. So the terms
// of a result are dealt out into *parts*:
//
//   kernel: for each part of each result, by a thread: combine its terms
//   until one part is left, kernel: a warp combines many parts into one
//
// The order of combination depends on the shapes alone.
//
//===----------------------------------------------------------------------===//

#include "Loops.h"
#include "Target/CUDA/Warp.h"

#include "Builder/Combiner.h"
#include "Builder/Generics.h"
#include "Builder/LoopState.h"

#include "mlir/Dialect/Complex/IR/Complex.h"

using namespace mlir;
using namespace mlir::segops;
using namespace mlir::segops::simt;

/// How many parts a warp combines.
static constexpr int64_t kFanIn = 1024;

/// Whether the op that combines `result` takes its terms in any order.
static bool isCommutative(linalg::LinalgOp op, unsigned result) {
  Operation *combiner = findCombiner(op, result);
  return combiner && (isa<complex::AddOp>(combiner) ||
                      arith::getNeutralElement(combiner).has_value());
}

bool simt::canReduceInParts(linalg::LinalgOp op) {
  SmallVector<unsigned> serial;
  op.getReductionDims(serial);
  auto suits = [&](OpOperand &init) {
    AffineMap map = op.getMatchingIndexingMap(&init);
    return isCommutative(op, init.getOperandNumber() - op.getNumDpsInputs()) &&
           llvm::none_of(
               serial, [&](unsigned dim) { return map.isFunctionOfDim(dim); });
  };
  return !serial.empty() && op.getNumDpsInits() > 0 &&
         !hasChecks(op->getRegion(0)) &&
         llvm::all_of(op.getDpsInitsMutable(), suits);
}

namespace {
class PartedReduction {
public:
  PartedReduction(Emitter &e, linalg::LinalgOp op);
  void launchParts() const;
  void launchMerges() const;

private:
  Values emitIdentity() const;
  Values emitCombine(ValueRange earlier, ValueRange later) const;
  Values loadPart(Index part, Index result) const;
  /// As a part if `isPart`, and otherwise combined into the op's results.
  void store(ValueRange totals, Bool isPart, Index part, Index result) const;

  Emitter &e;
  Scratch scratch;
  mutable linalg::LinalgOp op;
  Loops loops;
  Index numTerms, numParts;
  /// For each result of the op, its combiner, and a matrix with a row for each
  /// part.
  SmallVector<Operation *> combiners;
  Values parts;
};
} // namespace

PartedReduction::PartedReduction(Emitter &e, linalg::LinalgOp op)
    : e(e), scratch(e), op(op), loops(e, op),
      numTerms(loops.count(loops.serial)) {
  numParts = (e.index(kEnoughThreads) / loops.numPoints.max(1))
                 .min(numTerms / kLeastTerms)
                 .max(1);
  for (auto [number, total] : llvm::enumerate(op.getRegionOutputArgs())) {
    combiners.push_back(findCombiner(op, number));
    parts.push_back(
        scratch.allocate(total.getType(), {e.select(numParts > 1, numParts, 0),
                                           loops.numPoints}));
  }
}

Values PartedReduction::emitIdentity() const {
  return llvm::map_to_vector(combiners, [&](Operation *combiner) -> Value {
    if (isa<arith::AddFOp, complex::AddOp>(combiner))
      return Combiner{Combiner::Add, combiner->getResult(0).getType()}
          .emitExactIdentity(e);
    return arith::ConstantOp::create(
        e, arith::getNeutralElement(combiner).value_or(TypedAttr()));
  });
}

Values PartedReduction::emitCombine(ValueRange earlier,
                                    ValueRange later) const {
  Values both;
  for (auto [combiner, lhs, rhs] : llvm::zip_equal(combiners, earlier, later)) {
    Operation *copy = e.clone(*combiner);
    copy->setOperands({lhs, rhs});
    both.push_back(copy->getResult(0));
  }
  return both;
}

Values PartedReduction::loadPart(Index part, Index result) const {
  return llvm::map_to_vector(
      parts, [&](Value matrix) { return e.load(matrix, {part, result}); });
}

void PartedReduction::store(ValueRange totals, Bool isPart, Index part,
                            Index result) const {
  auto storePart = [&] {
    for (auto [total, matrix] : llvm::zip_equal(totals, parts))
      e.store(total, matrix, {part, result});
  };
  auto storeResult = [&] {
    Values point(loops.sizes.size(), e.index(0)), old;
    loops.setIndices(point, loops.parallel, result);
    for (OpOperand &init : op.getDpsInitsMutable())
      old.push_back(e.load(init.get(), emitOperandIndices(e, op, init, point)));
    for (auto [total, init] :
         llvm::zip_equal(emitCombine(old, totals), op.getDpsInitsMutable()))
      e.store(total, init.get(), emitOperandIndices(e, op, init, point));
  };
  e.when(isPart, storePart, storeResult);
}

/// Neighbouring threads have neighbouring results, and then neighbouring terms.
void PartedReduction::launchParts() const {
  launchEach(e, "linalg_parts", numParts * loops.numPoints, [&](Index number) {
    Index part = number / loops.numPoints,
          result = number - part * loops.numPoints;
    Values point(loops.sizes.size());
    loops.setIndices(point, loops.parallel, result);
    Values totals = e.fold(
        part, numTerms, numParts, emitIdentity(),
        [&](Index term, ValueRange before) {
          loops.setIndices(point, loops.serial, term);
          return inlineIteration(e, op, point, [&](OpOperand &use) {
            return op.isDpsInit(&use)
                       ? before[use.getOperandNumber() - op.getNumDpsInputs()]
                       : e.load(use.get(),
                                emitOperandIndices(e, op, use, point));
          });
        });
    store(totals, numParts > 1, part, result);
  });
}

void PartedReduction::launchMerges() const {
  auto launchMerge = [&](Index count) {
    Index numLeft = count.ceilDiv(kFanIn);
    auto merge = [&](Index number, Bool) {
      Index warp = number >> kWarpShift, lane = number & (kWarpSize - 1);
      Index part = warp / loops.numPoints,
            result = warp - part * loops.numPoints;
      Values totals =
          e.fold(part + lane * numLeft, count, numLeft * kWarpSize,
                 emitIdentity(), [&](Index other, ValueRange before) {
                   return emitCombine(before, loadPart(other, result));
                 });
      totals = emitAcrossLanes(e, totals, 0, kWarpShift,
                               [&](ValueRange own, ValueRange other) {
                                 return emitCombine(own, other);
                               });
      e.when(lane == 0, [&] { store(totals, numLeft > 1, part, result); });
    };
    launchEachInStep(e, "linalg_merge", numLeft * loops.numPoints * kWarpSize,
                     merge);
    return numLeft;
  };
  if (numParts.getConstant() != 1)
    repeat(e, numParts, [](Index count) { return count > 1; }, launchMerge);
}

void simt::emitInParts(Emitter &e, linalg::LinalgOp op) {
  PartedReduction reduction(e, op);
  reduction.launchParts();
  reduction.launchMerges();
}
