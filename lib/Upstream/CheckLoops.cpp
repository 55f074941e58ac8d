//===- CheckLoops.cpp - Keeping the length of a loop of checks ------------===//

#include "CheckLoops.h"

#include "Builder/Generics.h"

#include "mlir/Dialect/Linalg/IR/Linalg.h"

using namespace mlir;
using namespace mlir::segops;

static LogicalResult keepLength(linalg::GenericOp op,
                                PatternRewriter &rewriter) {
  auto mayBeAbsorbed = [&](OpOperand &input) {
    return op.getMatchingIndexingMap(&input).isIdentity() &&
           isa_and_present<arith::ConstantOp, linalg::LinalgOp>(
               skipReshapes(input.get()).getDefiningOp());
  };
  if (!op.hasPureTensorSemantics() || op.getNumResults() != 0 ||
      op.getInputs().empty() || op.getNumLoops() != 1 ||
      !llvm::all_of(op->getOpOperands(), mayBeAbsorbed))
    return rewriter.notifyMatchFailure(op, "some operand will stay");
  Emitter e(op, rewriter);
  Value items = emitEmpty(e, e.getI1Type(), e.dim(op.getInputs().front(), 0));
  emitForEach(e, items, [&](ValueRange) {
    Value position = linalg::IndexOp::create(e, 0);
    IRMapping elements;
    for (auto [element, input] :
         llvm::zip_equal(op.getBody()->getArguments(), op.getInputs()))
      elements.map(element, e.load(input, position));
    for (Operation &inner : op.getBody()->without_terminator())
      e.clone(inner, elements);
  });
  rewriter.eraseOp(op);
  return success();
}

void segops::populateCheckLoopPatterns(RewritePatternSet &patterns) {
  patterns.add(keepLength);
}
