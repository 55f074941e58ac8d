//===- Linalg.cpp - The kernel of a linalg op -----------------------------===//

#include "Loops.h"

#include "Builder/Generics.h"
#include "Target/CUDA/Vectors.h"

#include "mlir/Dialect/Arith/Utils/Utils.h"

using namespace mlir;
using namespace mlir::segops;
using namespace mlir::segops::simt;

Loops::Loops(Emitter &e, linalg::LinalgOp op) : e(e) {
  for (const Range &range : op.createLoopRanges(e, e.getLoc()))
    sizes.push_back(
        e.index(getValueOrCreateConstantIndexOp(e, e.getLoc(), range.size)));
  op.getParallelDims(parallel);
  op.getReductionDims(serial);
  numPoints = count(parallel);
  // An empty op may have any number of rows, and must not walk them.
  numPoints = e.select(e.product(sizes) == 0, 0, numPoints);
}

Index Loops::count(ArrayRef<unsigned> dims) const {
  return e.product(
      llvm::map_to_vector(dims, [&](unsigned dim) { return sizes[dim]; }));
}

void Loops::setIndices(Values &point, ArrayRef<unsigned> dims, Index number,
                       int64_t vectorLength) const {
  for (unsigned dim : llvm::reverse(dims)) {
    int64_t step = dim + 1 == sizes.size() ? vectorLength : 1;
    Index steps = sizes[dim] / step;
    point[dim] = (dim == dims.front() ? number : number % steps) * step;
    number = number / steps;
  }
}

namespace {
class Points : Loops {
public:
  Points(Emitter &e, linalg::LinalgOp op)
      : Loops(e, op), op(op), mayFail(hasChecks(op->getRegion(0))) {}
  void emit();

private:
  /// How neighbours along the last loop reach `operand`.
  Reach getReach(OpOperand &operand);
  /// Runs the body for `vectorLength` neighbours from `first`.
  void emitBody(const Values &first, int64_t vectorLength);
  void emitSerialLoops(Values &point, ArrayRef<unsigned> dims);
  void launch(int64_t vectorLength);

  linalg::LinalgOp op;
  bool mayFail;
};
} // namespace

Reach Points::getReach(OpOperand &operand) {
  AffineMap map = op.getMatchingIndexingMap(&operand);
  if (sizes.empty() || !map.isFunctionOfDim(sizes.size() - 1))
    return Reach::Shared;
  unsigned last = map.getNumResults() - 1;
  bool isContiguous =
      map.getResult(last) == e.getAffineDimExpr(sizes.size() - 1) &&
      !map.dropResult(last).isFunctionOfDim(sizes.size() - 1);
  return simt::getReach(operand.get(), /*varies=*/true, isContiguous);
}

void Points::emitBody(const Values &first, int64_t vectorLength) {
  SmallVector<Values> points(vectorLength, first);
  for (int64_t n : llvm::seq<int64_t>(1, vectorLength))
    points[n].back() = e.index(first.back()) + n;
  DenseMap<OpOperand *, Values> elements;
  SmallVector<Values> results(op.getNumDpsInits());
  for (auto [n, point] : llvm::enumerate(points)) {
    Values yielded = inlineIteration(e, op, point, [&](OpOperand &use) {
      Values &loaded = elements[&use];
      if (loaded.empty())
        loaded = emitLoads(
            e, use.get(), getReach(use), vectorLength, [&](int64_t each) {
              return emitOperandIndices(e, op, use, points[each]);
            });
      return loaded[n];
    });
    for (auto [result, element] : llvm::zip_equal(results, yielded))
      result.push_back(element);
  }
  for (auto [result, init] : llvm::zip_equal(results, op.getDpsInitsMutable()))
    emitVectorStore(e, result, init.get(),
                    emitOperandIndices(e, op, init, first));
}

void Points::emitSerialLoops(Values &point, ArrayRef<unsigned> dims) {
  if (dims.empty())
    return emitBody(point, 1);
  e.forRange(0, sizes[dims.front()], [&](Index index) {
    point[dims.front()] = index;
    emitSerialLoops(point, dims.drop_front());
  });
}

///   for each point of the parallel dimensions, or vector of them, in parallel:
///     for each point of the others, in order: the body
void Points::launch(int64_t vectorLength) {
  launchEach(e, "linalg", numPoints / vectorLength, [&](Index number) {
    Values point(sizes.size());
    setIndices(point, parallel, number, vectorLength);
    if (vectorLength > 1)
      emitBody(point, vectorLength);
    else if (mayFail)
      emitAttempt(e, number, [&] { emitSerialLoops(point, serial); });
    else
      emitSerialLoops(point, serial);
  });
}

void Points::emit() {
  // A vector of single numbers is coalesced as it is, and seldom has a length
  // that vectors divide.
  bool hasVectors =
      !mayFail && sizes.size() > 1 && serial.empty() && op.getNumDpsInits() > 0;
  Values arrays;
  for (OpOperand &use : op->getOpOperands()) {
    bool isContiguous = getReach(use) == Reach::Contiguous;
    hasVectors &= isContiguous || !op.isDpsInit(&use);
    if (isContiguous)
      arrays.push_back(use.get());
  }
  if (!hasVectors)
    return launch(1);
  chooseVectors(sizes.back(), arrays, getVectorLength(sizes.back(), arrays),
                [&](int64_t length) { launch(length); });
}

void simt::emitKernels(Emitter &e, linalg::LinalgOp op) {
  if (canReduceInParts(op))
    emitInParts(e, op);
  else
    Points(e, op).emit();
}
