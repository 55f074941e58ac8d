//===- Polynomials.cpp - Functions such as exp, in vectors ----------------===//
//
// The operand of a polynomial may depend on what an earlier step has stored, as
// that of a running softmax does on its shift. That seldom changes, so it is
// guessed from the memory as it is before the first step. Whatever else follows
// from the guess is computed along with the polynomial, as `f` here.
//
//   for each step, in vectors: guesses[step] = x; results[step] = f(x)
//   for each step:
//     ... if x is guesses[step] then results[step] else f(x) ...
//
//===----------------------------------------------------------------------===//

#include "Polynomials.h"

#include "Blocks.h"
#include "Dialect/Internal/Internal.h"
#include "Target/CPU/Hints.h"
#include "Target/CPU/Parallel/Tasks.h"

#include "Builder/LoopState.h"
#include "Builder/Numbers.h"

#include "mlir/Dialect/Math/IR/Math.h"
#include "mlir/IR/IRMapping.h"
#include "mlir/IR/TypeUtilities.h"

using namespace mlir;
using namespace mlir::segops;
using namespace mlir::segops::cpu;

static bool isPolynomial(Operation &op) {
  auto fast = dyn_cast<arith::ArithFastMathInterface>(op);
  arith::FastMathFlagsAttr flags = fast ? fast.getFastMathFlagsAttr() : nullptr;
  return isa<math::MathDialect>(op.getDialect()) && flags &&
         bitEnumContainsAll(flags.getValue(), arith::FastMathFlags::afn) &&
         op.getNumOperands() == 1 && op.getResult(0).getType().isF32();
}

bool cpu::hasPolynomials(Block &body) {
  return llvm::any_of(body, isPolynomial);
}

namespace {
/// A polynomial of a loop, and what else its steps can compute beforehand.
struct Lookahead {
  Lookahead(scf::ForOp loop, Operation *polynomial);
  Values getStaged() const {
    return llvm::to_vector(llvm::concat<const Value>(guessed, results));
  }

  /// What the polynomial reads of the memory that the loop writes.
  Values guessed;
  /// The first op that comes after all of those.
  Operation *start;
  /// What follows from those from there on, and is used by other ops.
  Values results;
  /// For each of `getStaged`, its value in each step.
  Values arrays;
};
} // namespace

/// The ops of the body of `loop` that read memory that it writes, in order.
static SmallVector<Operation *> findChangingReads(scf::ForOp loop) {
  DenseSet<Value> written;
  loop.walk([&](memref::StoreOp store) { written.insert(store.getMemRef()); });
  auto findRead = [&](memref::LoadOp load) {
    return written.contains(load.getMemRef()) ? WalkResult::interrupt()
                                              : WalkResult::advance();
  };
  return llvm::filter_to_vector(
      llvm::make_pointer_range(*loop.getBody()),
      [&](Operation *op) { return op->walk(findRead).wasInterrupted(); });
}

Lookahead::Lookahead(scf::ForOp loop, Operation *polynomial) {
  SmallVector<Operation *> reads = findChangingReads(loop);
  auto findChanging = [&](Operation *op) {
    SetVector<Operation *> needed =
        getNeededOps(loop.getRegion(), op->getResult(0));
    Values changing;
    for (Operation *read : reads)
      if (needed.contains(read))
        llvm::append_range(changing, read->getResults());
    return changing;
  };
  guessed = findChanging(polynomial);
  start = guessed.empty() ? polynomial
                          : guessed.back().getDefiningOp()->getNextNode();

  SetVector<Operation *> ahead;
  auto isGuessed = [&](Value x) { return llvm::is_contained(guessed, x); };
  auto follows = [&](Value x) {
    return isGuessed(x) || ahead.contains(x.getDefiningOp());
  };
  for (Operation *op = start; op; op = op->getNextNode())
    if (op == polynomial ||
        (op->getNumResults() == 1 && op->getNumRegions() == 0 && isPure(op) &&
         op->getResult(0).getType().isIntOrFloat() &&
         llvm::any_of(op->getOperands(), follows) &&
         llvm::all_of(findChanging(op), isGuessed)))
      ahead.insert(op);
  for (Operation *op : ahead)
    if (!llvm::all_of(op->getUsers(),
                      [&](Operation *user) { return ahead.contains(user); }))
      results.push_back(op->getResult(0));
}

/// Has each step take its results from the arrays, if its guesses were right.
static void useStaged(Emitter &e, scf::ForOp loop, const Lookahead &ahead) {
  e.setInsertionPoint(ahead.start);
  Value step = loop.getInductionVar();
  Bool isRight = e.boolean(true);
  for (auto [actual, guesses] : llvm::zip_first(ahead.guessed, ahead.arrays))
    isRight = isRight & !emitDiffers(e, actual, e.load(guesses, {step}));
  auto load = [&] {
    return llvm::map_to_vector(
        ArrayRef(ahead.arrays).take_back(ahead.results.size()),
        [&](Value array) { return e.load(array, {step}); });
  };
  auto compute = [&] {
    // The memory may have changed again since these were read.
    IRMapping known;
    known.map(ahead.guessed, ahead.guessed);
    return inlineSlice(e, loop.getRegion(), step, ahead.results, known);
  };
  for (auto [old, found] : llvm::zip_equal(
           ahead.results, e.choose(emitLikely(isRight), load, compute)))
    Value(old).replaceAllUsesWith(found);
}

void cpu::forEachInOrder(Emitter &e, IndexOperand count,
                         function_ref<void(Index)> body) {
  Index step;
  e.forRange(0, count, Loop::Rolled, [&](Index n) { body(step = n); });
  auto loop = scf::getForInductionVarOwner(step);
  SmallVector<Lookahead, 4> all;
  for (Operation &op : *loop.getBody())
    if (isPolynomial(op))
      all.emplace_back(loop, &op);
  if (all.empty())
    return;
  for (Lookahead &ahead : all)
    for (Value each : ahead.getStaged())
      ahead.arrays.push_back(allocateOnStack(e, each.getType(), kBlockLength));

  OpBuilder::InsertionGuard guard(e);
  e.setInsertionPoint(loop);
  e.forRange(0, count, Loop::SixteenWide, [&](Index n) {
    for (const Lookahead &ahead : all)
      for (auto [value, array] : llvm::zip_equal(
               inlineSlice(e, loop.getRegion(), n.value, ahead.getStaged()),
               ahead.arrays))
        e.store(value, array, {n});
  });
  for (const Lookahead &ahead : all)
    useStaged(e, loop, ahead);
}
