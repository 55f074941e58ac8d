//===- Branches.cpp - Checks as branches ----------------------------------===//

#include "Sinks.h"

#include "mlir/Conversion/SCFToControlFlow/SCFToControlFlow.h"
#include "mlir/Dialect/ControlFlow/IR/ControlFlowOps.h"
#include "mlir/Dialect/UB/IR/UBOps.h"
#include "mlir/Transforms/DialectConversion.h"

using namespace mlir;
using namespace mlir::segops;

void errors::continueOnlyIf(Operation *op, Value condition, Block *otherwise,
                            ValueRange arguments) {
  Block *block = op->getBlock();
  Block *rest = block->splitBlock(op->getNextNode());
  auto b = OpBuilder::atBlockEnd(block);
  cf::CondBranchOp::create(b, op->getLoc(), condition, rest, ValueRange(),
                           otherwise, arguments,
                           /*branchWeights=*/{1 << 20, 1});
}

void errors::replaceWithBranch(CheckOp check, Block *otherwise,
                               ValueRange arguments) {
  continueOnlyIf(check, check.getCondition(), otherwise, arguments);
  IRRewriter(check).replaceOp(check, check.getForwarded());
}

LogicalResult errors::flatten(Operation *root,
                              function_ref<bool(Operation *)> isChosen) {
  ConversionTarget target(*root->getContext());
  target.markUnknownOpDynamicallyLegal(
      [&](Operation *op) { return !isChosen(op); });
  RewritePatternSet patterns(root->getContext());
  populateSCFToControlFlowConversionPatterns(patterns);
  return applyPartialConversion(root, target, std::move(patterns));
}

void errors::addStatus(func::FuncOp func) {
  Type status = IntegerType::get(func.getContext(), 1);
  (void)func.insertResult(func.getNumResults(), status, nullptr);
  for (auto op : func.getBody().getOps<func::ReturnOp>())
    op.getOperandsMutable().append(Emitter(op).boolean(true).value);
}

void errors::emitFailedReturn(ImplicitLocOpBuilder &b, func::FuncOp func,
                              bool hasStatus) {
  Values results;
  for (Type type : func.getResultTypes().drop_back(hasStatus ? 1 : 0))
    results.push_back(ub::PoisonOp::create(b, type));
  if (hasStatus)
    results.push_back(arith::ConstantOp::create(b, b.getBoolAttr(false)));
  func::ReturnOp::create(b, results);
}
