//===- Polynomials.cpp - Functions such as exp, in vectors ----------------===//
//
// The operand of a polynomial may depend on what an earlier step has stored, as
// that of a running softmax does on its shift. It seldom changes, so it is
// guessed from the memory as it is before the first step.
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

/// Whether `value`, which is of `loop`, comes from memory that the loop writes.
static bool readsWrittenMemory(scf::ForOp loop, Value value) {
  DenseSet<Value> written;
  loop.walk([&](memref::StoreOp store) { written.insert(store.getMemRef()); });
  return llvm::any_of(getNeededOps(loop.getRegion(), value),
                      [&](Operation *op) {
                        return op
                            ->walk([&](memref::LoadOp load) {
                              return written.contains(load.getMemRef())
                                         ? WalkResult::interrupt()
                                         : WalkResult::advance();
                            })
                            .wasInterrupted();
                      });
}

void cpu::forEachInOrder(Emitter &e, IndexOperand count,
                         function_ref<void(Index)> body) {
  Index step;
  e.forRange(0, count, Loop::Rolled, [&](Index n) { body(step = n); });
  auto loop = scf::getForInductionVarOwner(step);
  Values polynomials;
  for (Operation &op : *loop.getBody())
    if (isPolynomial(op))
      polynomials.push_back(op.getResult(0));
  if (polynomials.empty())
    return;

  struct Staged {
    Operation *op;
    /// Without `guesses`, the operand cannot change.
    Value results, guesses;
  };
  auto allocate = [&] {
    return allocateOnStack(e, e.getF32Type(), kBlockLength);
  };
  SmallVector<Staged> staged = llvm::map_to_vector(polynomials, [&](Value y) {
    return Staged{y.getDefiningOp(), allocate(),
                  readsWrittenMemory(loop, y) ? allocate() : Value()};
  });

  OpBuilder::InsertionGuard guard(e);
  e.setInsertionPoint(loop);
  e.forRange(0, count, Loop::SixteenWide, [&](Index n) {
    for (auto [op, results, guesses] : staged) {
      Values found = inlineSlice(e, loop.getRegion(), n.value,
                                 {op->getOperand(0), op->getResult(0)});
      if (guesses)
        e.store(found[0], guesses, {n});
      e.store(found[1], results, {n});
    }
  });
  for (auto [op, results, guesses] : staged) {
    e.setInsertionPoint(op);
    auto getBits = [&](Value real) -> Value {
      return arith::BitcastOp::create(e, e.getI32Type(), real);
    };
    Bool isRight = guesses ? emitCompare(e, arith::CmpIPredicate::eq,
                                         getBits(op->getOperand(0)),
                                         getBits(e.load(guesses, {step})))
                           : e.boolean(true);
    Value result = choose(
        emitLikely(isRight), [&] { return e.load(results, {step}); },
        [&]() -> Value { return e.clone(*op)->getResult(0); });
    IRRewriter(e).replaceOp(op, result);
  }
}
