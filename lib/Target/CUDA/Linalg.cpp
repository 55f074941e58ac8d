//===- Linalg.cpp - The kernel of a linalg op -----------------------------===//

#include "Kernels.h"
#include "Vectors.h"
#include "Warp.h"

#include "Dialect/Internal/Internal.h"
#include "Support/Combiner.h"
#include "Support/Numbers.h"
#include "Support/Types.h"

#include "mlir/Dialect/Affine/IR/AffineOps.h"
#include "mlir/Dialect/Arith/Utils/Utils.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/IR/TypeUtilities.h"

#include <numeric>

using namespace mlir;
using namespace mlir::segops;
using namespace mlir::segops::simt;

namespace {
class Points {
public:
  Points(Emitter &e, linalg::LinalgOp op);
  void emit();

private:
  /// Fusion leaves a sum along rows as a loop in the body. This makes that loop
  /// the op's last dimension again.
  void absorbRowLoop();
  /// Sets `term`, if the op only adds up its last dimension, in an order that
  /// is free.
  void findTerm();
  /// Makes the op's body take a point, load what it needs, and store its
  /// results.
  void rewriteBody();
  Values getIndices(OpOperand &operand, ValueRange point);

  /// The point of the parallel dimensions that has this number, with a place
  /// for each of the others.
  Values findPoint(Index number, int64_t vectorLength);
  SmallVector<IRMapping> emitBody(ValueRange point, int64_t vectorLength);
  void emitSerialLoops(Values &point, ArrayRef<unsigned> dims);
  void launchPoints(int64_t vectorLength);
  void launchRowSums(int64_t vectorLength);
  int64_t getVectorLength(ArrayRef<Value> rowBuffers);

  Emitter &e;
  linalg::LinalgOp op;
  Block &body;
  SmallVector<AffineMap> maps;
  SmallVector<Index> sizes;
  SmallVector<unsigned> parallel, serial;
  /// That of the parallel dimensions.
  Index numPoints;
  bool mayFail;
  Value term;
};
} // namespace

Points::Points(Emitter &e, linalg::LinalgOp op)
    : e(e), op(op), body(*op.getBlock()), maps(op.getIndexingMapsArray()),
      mayFail(hasChecks(op->getRegion(0))) {
  for (const Range &range : op.createLoopRanges(e, e.getLoc()))
    sizes.push_back(
        e.index(getValueOrCreateConstantIndexOp(e, e.getLoc(), range.size)));
  op.getParallelDims(parallel);
  op.getReductionDims(serial);
  numPoints = e.product(
      llvm::map_to_vector(parallel, [&](unsigned dim) { return sizes[dim]; }));
  // An empty op may have any number of rows, and must not walk them.
  numPoints = e.select(e.product(sizes) == 0, 0, numPoints);
  absorbRowLoop();
  findTerm();
  rewriteBody();
}

void Points::absorbRowLoop() {
  if (mayFail || op.getNumDpsInits() != 1 || !serial.empty())
    return;
  auto loop = body.getTerminator()->getOperand(0).getDefiningOp<scf::ForOp>();
  BlockArgument earlier = body.getArguments().back();
  if (!loop || !loop->hasAttr(kRowAttrName) || !earlier.hasOneUse() ||
      loop.getInitArgs()[0] != earlier ||
      op->isAncestor(loop.getUpperBound().getParentBlock()->getParentOp()))
    return;
  serial.push_back(sizes.size());
  sizes.push_back(e.index(loop.getUpperBound()));
  for (AffineMap &map : maps)
    map = AffineMap::get(sizes.size(), 0, map.getResults(), e.getContext());
  IRRewriter rewriter(loop);
  Value column = linalg::IndexOp::create(rewriter, loop.getLoc(), serial[0]);
  Operation *yield = loop.getBody()->getTerminator();
  rewriter.inlineBlockBefore(loop.getBody(), loop, {column, earlier});
  rewriter.replaceOp(loop, yield->getOperands());
  rewriter.eraseOp(yield);
}

/// A sum of halves rounds at each step, so its order shows.
void Points::findTerm() {
  if (mayFail || op.getNumDpsInits() != 1 || serial.size() != 1 ||
      serial[0] + 1 != sizes.size())
    return;
  BlockArgument earlier = body.getArguments().back();
  Value sum = body.getTerminator()->getOperand(0);
  Operation *add = sum.getDefiningOp();
  AffineMap map = maps.back();
  if (isa_and_present<arith::AddFOp, arith::AddIOp>(add) &&
      getArithmeticType(sum.getType()) == sum.getType() &&
      fitsInVectors(sum.getType()) && earlier.hasOneUse() &&
      *earlier.user_begin() == add && sum.hasOneUse() &&
      map.isProjectedPermutation() && map.getNumResults() == parallel.size() &&
      !map.isFunctionOfDim(serial[0]))
    term = add->getOperand(add->getOperand(0) == earlier ? 1 : 0);
}

Values Points::getIndices(OpOperand &operand, ValueRange point) {
  AffineMap map = maps[operand.getOperandNumber()];
  return llvm::map_to_vector(map.getResults(), [&](AffineExpr index) {
    return getValueOrCreateConstantIndexOp(
        e, e.getLoc(),
        affine::makeComposedFoldedAffineApply(
            e, e.getLoc(), AffineMap::get(map.getNumDims(), 0, index),
            getAsOpFoldResult(point)));
  });
}

/// The last dimension comes first, as the column. A sum's body only computes
/// its term.
void Points::rewriteBody() {
  OpBuilder::InsertionGuard guard(e);
  unsigned numElements = body.getNumArguments();
  Values point(std::max<size_t>(sizes.size(), 1));
  for (Value &index : llvm::reverse(point))
    index = body.addArgument(e.getIndexType(), e.getLoc());
  point.resize(sizes.size());
  body.walk([&](linalg::IndexOp index) {
    index.replaceAllUsesWith(point[index.getDim()]);
    index.erase();
  });
  Operation *yield = body.getTerminator();
  e.setInsertionPoint(yield);
  if (term) {
    Operation *add = yield->getOperand(0).getDefiningOp();
    yield->setOperand(0, term);
    add->erase();
  } else {
    for (auto [result, init] :
         llvm::zip_equal(yield->getOperands(), op.getDpsInitsMutable()))
      e.store(result, init.get(), getIndices(init, point));
  }
  e.setInsertionPointToStart(&body);
  for (auto [element, operand] :
       llvm::zip(body.getArguments().take_front(numElements),
                 op.getOpOperandsMatchingBBargs()))
    if (!element.use_empty())
      element.replaceAllUsesWith(
          op.isScalar(operand)
              ? operand->get()
              : e.load(operand->get(), getIndices(*operand, point)));
  term = term ? yield->getOperand(0) : nullptr;
  body.eraseArguments(0, numElements);
}

Values Points::findPoint(Index number, int64_t vectorLength) {
  Values point(sizes.size());
  for (unsigned dim : llvm::reverse(parallel)) {
    int64_t step = dim + 1 == sizes.size() ? vectorLength : 1;
    Index count = sizes[dim] / step;
    point[dim] = (dim == parallel.front() ? number : number % count) * step;
    number = number / count;
  }
  return point;
}

SmallVector<IRMapping> Points::emitBody(ValueRange point,
                                        int64_t vectorLength) {
  if (point.empty())
    return ColumnCode(body).emit(e, e.index(0), {}, 1);
  return ColumnCode(body).emit(
      e, e.index(point.back()),
      llvm::to_vector(llvm::reverse(point.drop_back())), vectorLength);
}

void Points::emitSerialLoops(Values &point, ArrayRef<unsigned> dims) {
  if (dims.empty()) {
    emitBody(point, 1);
    return;
  }
  e.forRange(0, sizes[dims.front()], [&](Index index) {
    point[dims.front()] = index;
    emitSerialLoops(point, dims.drop_front());
  });
}

///   for each point of the parallel dimensions, or vector of them, in parallel:
///     for each point of the others, in order: the body
void Points::launchPoints(int64_t vectorLength) {
  launchEach(e, "linalg", numPoints / vectorLength, [&](Index number) {
    Values point = findPoint(number, vectorLength);
    if (vectorLength > 1)
      emitBody(point, vectorLength);
    else if (mayFail)
      emitAttempt(e, number, [&] { emitSerialLoops(point, serial); });
    else
      emitSerialLoops(point, serial);
  });
}

///   for each row, by a group of neighbouring lanes:
///     each lane adds up every so many vectors of it
///     the group adds up those sums, by shuffles
void Points::launchRowSums(int64_t vectorLength) {
  Index width = sizes.back();
  Index groupShift =
      ((width / vectorLength).max(1) - 1).getBitWidth().min(kWarpShift);
  Index groupSize = e.index(1) << groupShift;
  Combiner add = {Combiner::Add, term.getType()};
  launchEachInStep(
      e, "row_sums", numPoints << groupShift, [&](Index number, Bool isActive) {
        Values point = findPoint(number >> groupShift, 1);
        Index lane = number & (groupSize - 1);
        Value zero = isa<FloatType>(add.type) ? emitFloat(e, add.type, -0.0)
                                              : add.emitIdentity(e);
        Values sum = e.fold(
            lane * vectorLength, width, groupSize * vectorLength, zero,
            [&](Index column, ValueRange before) {
              point.back() = column;
              Value total = before[0];
              for (const IRMapping &each : emitBody(point, vectorLength))
                total = add.emitCombine(e, total, each.lookupOrDefault(term));
              return Values{total};
            });
        sum = e.fold(0, groupShift, sum, [&](Index shift, ValueRange own) {
          return Values{
              add.emitCombine(e, own[0],
                              emitShuffle(e, own[0], gpu::ShuffleMode::XOR,
                                          e.index(1) << shift))};
        });
        e.when(isActive & (lane == 0), [&] {
          OpOperand &init = *op.getDpsInitOperand(0);
          point.back() = e.index(0);
          Values indices = getIndices(init, point);
          e.store(add.emitCombine(e, e.load(init.get(), indices), sum[0]),
                  init.get(), indices);
        });
      });
}

/// A vector of single numbers is coalesced as it is, and seldom has a length
/// that vectors divide.
int64_t Points::getVectorLength(ArrayRef<Value> rowBuffers) {
  if (mayFail || sizes.size() < 2 || rowBuffers.empty() ||
      (!term && !serial.empty()))
    return 1;
  int64_t length =
      std::gcd(sizes.back().getConstant().value_or(0), kVectorBytes);
  for (Value buffer : rowBuffers)
    length = std::min(length, kVectorBytes /
                                  getElementSize(getElementTypeOrSelf(buffer)));
  return length;
}

void Points::emit() {
  auto launch = [&](int64_t length) {
    term ? launchRowSums(length) : launchPoints(length);
  };
  ColumnCode code(body);
  int64_t length = getVectorLength(code.getRowBuffers());
  if (length == 1)
    return launch(1);
  Bool isAligned = sizes.back() % length == 0;
  for (Value buffer : code.getRowBuffers())
    isAligned = emitIsAligned(e, buffer, length) & isAligned;
  e.when(isAligned, [&] { launch(length); }, [&] { launch(1); });
}

void simt::emitKernels(Emitter &e, linalg::LinalgOp op) {
  Points(e, op).emit();
}
