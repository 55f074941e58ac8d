//===- ChecksToAsserts.cpp - segops_internal.check in upstream dialects
//------------===//

#include "Support/Emitter.h"
#include "Target/Passes.h"

#include "llvm/Support/Regex.h"

namespace mlir::segops {
#define GEN_PASS_DEF_CHECKSTOASSERTSPASS
#include "Target/Passes.h.inc"
} // namespace mlir::segops

using namespace mlir;
using namespace mlir::segops;

static std::string withoutValues(StringRef message) {
  llvm::Regex placeholder("[{][0-9]+(:u)?[}]");
  std::string text = message.str();
  while (placeholder.match(text))
    text = placeholder.sub("?", text);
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
  cf::AssertOp::create(e, holds, withoutValues(op.getMessage()));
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

namespace {
struct ChecksToAssertsPass final
    : segops::impl::ChecksToAssertsPassBase<ChecksToAssertsPass> {
  void runOnOperation() override {
    SmallVector<CheckOp> checks;
    getOperation()->walk([&](CheckOp op) { checks.push_back(op); });
    for (CheckOp op : checks)
      lower(op);
  }
};
} // namespace
