//===- Linalg.cpp - The guard of a linalg op ------------------------------===//

#include "Guard.h"

#include "mlir/Dialect/Linalg/IR/Linalg.h"

using namespace mlir;
using namespace mlir::segops;

static std::string describe(unsigned operand, size_t dim) {
  return ("dimension " + Twine(dim) + " of operand #" + Twine(operand)).str();
}

/// Bounds on `expr`, where no loop is empty. They are tight unless it names a
/// loop twice, or takes the remainder of a multiple.
static std::pair<Index, Index> emitRange(Guard &guard, AffineExpr expr,
                                         ArrayRef<Index> loops) {
  Emitter &e = guard.e;
  if (auto loop = dyn_cast<AffineDimExpr>(expr))
    return {e.index(0), loops[loop.getPosition()] - 1};
  if (auto constant = dyn_cast<AffineConstantExpr>(expr))
    return {e.index(constant.getValue()), e.index(constant.getValue())};
  auto binary = cast<AffineBinaryOpExpr>(expr);
  auto [low, high] = emitRange(guard, binary.getLHS(), loops);
  auto [least, most] = emitRange(guard, binary.getRHS(), loops);
  if (expr.getKind() == AffineExprKind::Add)
    return {low + least, high + most};
  // For the other kinds, the right side is a constant.
  if (expr.getKind() == AffineExprKind::Mul) {
    Index first = low * least, last = high * least;
    return {first.min(last), first.max(last)};
  }
  guard.check(least > 0, "an index is divided by {0}", least);
  least = least.max(1);
  if (expr.getKind() == AffineExprKind::CeilDiv)
    return {low.apply<arith::CeilDivSIOp>(least),
            high.apply<arith::CeilDivSIOp>(least)};
  Index first = low.apply<arith::FloorDivSIOp>(least);
  Index last = high.apply<arith::FloorDivSIOp>(least);
  if (expr.getKind() == AffineExprKind::FloorDiv)
    return {first, last};
  Bool wraps = first != last;
  Index base = first * least;
  Index lowest = e.select(wraps, 0, low - base);
  return {lowest, (high - base).min(least - 1)};
}

/// Upstream's guard checks nothing if a loop is empty, though the op's result
/// may not be, and fusion takes the length of a loop from any operand.
static void checkOperands(Guard &guard, linalg::LinalgOp op) {
  Emitter &e = guard.e;
  SmallVector<Index> loops(op.getNumLoops());
  SmallVector<std::tuple<unsigned, size_t, AffineExpr, Index>> computed;
  for (OpOperand &use : op->getOpOperands()) {
    if (!isa<ShapedType>(use.get().getType()) || op.isScalar(&use))
      continue;
    for (auto [dim, expr, size] : llvm::enumerate(
             op.getMatchingIndexingMap(&use).getResults(), e.dims(use.get()))) {
      auto loop = dyn_cast<AffineDimExpr>(expr);
      if (!loop)
        computed.emplace_back(use.getOperandNumber(), dim, expr, size);
      else if (Index &length = loops[loop.getPosition()]; !length.value)
        length = size;
      else
        guard.check(size == length,
                    describe(use.getOperandNumber(), dim) +
                        " is {0}, but an earlier operand makes it {1}",
                    {size, length});
    }
  }
  if (computed.empty())
    return;
  Bool isEmpty = e.boolean(false);
  for (Index length : loops)
    isEmpty = isEmpty | (length == 0);
  for (auto [operand, dim, expr, size] : computed) {
    auto [low, high] = emitRange(guard, expr, loops);
    guard.check(isEmpty | ((low >= 0) & (high < size)),
                describe(operand, dim) +
                    " is {0}, but is indexed from {1} to {2}",
                {size, low, high});
  }
}

bool segops::guardLinalgOp(Operation *op) {
  auto structured = dyn_cast<linalg::LinalgOp>(op);
  if (!structured)
    return false;
  Guard guard(op);
  checkOperands(guard, structured);
  return true;
}
