//===- AssertSink.cpp - Checks as cf.assert -------------------------------===//

#include "Runtime/Call/Message.h"
#include "Sinks.h"

using namespace mlir;
using namespace mlir::segops;
using namespace mlir::segops::errors;

static std::string getTextWithoutValues(CheckOp op) {
  std::string text;
  for (const runtime::MessagePiece &piece :
       runtime::parseMessage(op.getMessage(), op.getArguments().size()))
    text += piece.value ? "?" : piece.text;
  return text;
}

/// Not even position 0 is safe to read if the tensor is empty.
static void readOnlyIf(Value condition, tensor::ExtractOp read) {
  Emitter e(read);
  Values element = e.choose(
      {&e, condition}, [&] { return Values{e.clone(*read)->getResult(0)}; },
      [&] { return Values{e.constant(read.getType(), 0)}; });
  IRRewriter(e).replaceOp(read, element);
}

static void lower(CheckOp op) {
  Emitter e(op);
  Value holds = op.getCondition();
  cf::AssertOp::create(e, holds, getTextWithoutValues(op));
  for (Operation *user :
       SetVector<Operation *>(op->user_begin(), op->user_end()))
    if (auto read = dyn_cast<tensor::ExtractOp>(user);
        read && read->getBlock() == op->getBlock() &&
        read.getType().isIntOrIndex())
      readOnlyIf(holds, read);
  IRRewriter(e).replaceOp(
      op, llvm::map_to_vector(op.getForwarded(), [&](Value value) -> Value {
        return arith::SelectOp::create(e, holds, value,
                                       e.constant(value.getType(), 0));
      }));
}

void errors::lowerToAsserts(Operation *root) {
  SmallVector<CheckOp> checks;
  root->walk([&](CheckOp op) { checks.push_back(op); });
  llvm::for_each(checks, lower);
}
