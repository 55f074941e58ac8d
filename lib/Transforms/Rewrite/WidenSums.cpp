//===- WidenSums.cpp - Long sums of linalg that do not drift --------------===//

#include "Builder/Combiner.h"
#include "Builder/Generics.h"
#include "Builder/Numbers.h"
#include "Builder/Products.h"
#include "Dialect/Internal/Internal.h"
#include "Transforms/Passes.h"

#include "mlir/Dialect/Linalg/Transforms/Transforms.h"

namespace mlir::segops {
#define GEN_PASS_DEF_WIDENSUMSPASS
#include "Transforms/Passes.h.inc"
} // namespace mlir::segops

using namespace mlir;
using namespace mlir::segops;

static bool mayHaveManyTerms(linalg::LinalgOp op) {
  double terms = 1;
  for (auto [size, type] :
       llvm::zip_equal(op.getStaticLoopRanges(), op.getIteratorTypesArray())) {
    if (!linalg::isReductionIterator(type))
      continue;
    if (ShapedType::isDynamic(size))
      return true;
    terms *= static_cast<double>(size);
  }
  return terms > kMostNarrowTerms;
}

/// The addition, if all that `op` does with that result is to add to it.
static arith::AddFOp findSum(linalg::LinalgOp op, unsigned result) {
  auto add = dyn_cast_if_present<arith::AddFOp>(findCombiner(op, result));
  return add && add.getType().isF32() ? add : nullptr;
}

static void widen(linalg::GenericOp op, OpResult result, arith::AddFOp add) {
  Emitter e(op);
  Type f64 = e.getF64Type();
  OpOperand *init = op.getTiedOpOperand(result);
  init->set(emitWithElements(e, init->get(), f64));
  op.getMatchingBlockArgument(init).setType(f64);
  e.setInsertionPoint(add);
  for (OpOperand &term : add->getOpOperands())
    term.set(emitConverted(e, term.get(), f64));
  add.getResult().setType(f64);

  auto uses = llvm::to_vector(llvm::make_pointer_range(result.getUses()));
  result.setType(init->get().getType());
  e.setInsertionPointAfter(op);
  Value rounded = emitWithElements(e, result, e.getF32Type());
  for (OpOperand *use : uses)
    use->set(rounded);
}

namespace {
struct WidenSumsPass final : segops::impl::WidenSumsPassBase<WidenSumsPass> {
  using Base::Base;

  void runOnOperation() override {
    SmallVector<linalg::LinalgOp> ops;
    getOperation()->walk([&](linalg::LinalgOp op) {
      if (op.hasPureTensorSemantics() && !isHostOp(op) &&
          (products || !isMatrixProduct(op)) && mayHaveManyTerms(op) &&
          llvm::any_of(llvm::seq(op->getNumResults()),
                       [&](unsigned result) { return findSum(op, result); }))
        ops.push_back(op);
    });
    for (linalg::LinalgOp op : ops) {
      IRRewriter rewriter(op);
      if (auto generic = linalg::generalizeNamedOp(rewriter, op);
          succeeded(generic))
        op = *generic;
      for (OpResult result : op->getResults())
        if (arith::AddFOp add = findSum(op, result.getResultNumber()))
          widen(cast<linalg::GenericOp>(op), result, add);
    }
  }
};
} // namespace
