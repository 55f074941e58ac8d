//===- AssertsToChecks.cpp - cf.assert as an error that returns -----------===//

#include "Builder/Emitter.h"
#include "Transforms/Passes.h"

#include "mlir/Dialect/Index/IR/IndexOps.h"
#include "llvm/ADT/StringSwitch.h"

namespace mlir::segops {
#define GEN_PASS_DEF_ASSERTSTOCHECKSPASS
#include "Transforms/Passes.h.inc"
} // namespace mlir::segops

using namespace mlir;
using namespace mlir::segops;

/// More than this would bury the one that failed.
static constexpr size_t kMaxComparisons = 8;

/// The operator of an integer comparison, or nothing for any other op.
static StringRef getOperator(Operation *op) {
  StringRef predicate;
  if (auto comparison = dyn_cast<arith::CmpIOp>(op))
    predicate = stringifyEnum(comparison.getPredicate());
  else if (auto comparison = dyn_cast<index::CmpOp>(op))
    predicate = stringifyEnum(comparison.getPred());
  return llvm::StringSwitch<StringRef>(predicate.take_back(2))
      .Case("eq", "==")
      .Case("ne", "!=")
      .Case("lt", "<")
      .Case("le", "<=")
      .Case("gt", ">")
      .Case("ge", ">=")
      .Default("");
}

/// The comparisons that must all hold for `condition` to, as far as it shows.
static SmallVector<Operation *> getComparisons(Value condition) {
  SmallVector<Operation *> comparisons;
  SetVector<Value> terms;
  terms.insert(condition);
  for (size_t i = 0; i < terms.size() && comparisons.size() < kMaxComparisons;
       ++i) {
    Operation *op = terms[i].getDefiningOp();
    if (isa_and_present<arith::AndIOp>(op))
      terms.insert_range(op->getOperands());
    else if (op && !getOperator(op).empty())
      comparisons.push_back(op);
  }
  return comparisons;
}

static void emitCheck(Emitter &e, Value condition, StringRef text) {
  // The comparisons are visible only inside the branches that make them.
  auto branch = condition.getDefiningOp<scf::IfOp>();
  if (branch && branch->getNextNode() == &*e.getInsertionPoint()) {
    OpBuilder::InsertionGuard guard(e);
    for (scf::YieldOp yield : {branch.thenYield(), branch.elseYield()}) {
      e.setInsertionPoint(yield);
      emitCheck(e,
                yield.getOperand(cast<OpResult>(condition).getResultNumber()),
                text);
    }
    return;
  }

  SmallVector<std::string> needs;
  SmallVector<Index> arguments;
  auto addPlaceholder = [&](Value operand) {
    arguments.push_back(e.index(operand));
    return "{" + std::to_string(arguments.size() - 1) + "}";
  };
  for (Operation *comparison : getComparisons(condition)) {
    std::string lhs = addPlaceholder(comparison->getOperand(0));
    std::string rhs = addPlaceholder(comparison->getOperand(1));
    needs.push_back(llvm::join_items(" ", lhs, getOperator(comparison), rhs));
  }
  std::string suffix =
      needs.empty() ? "" : " (needs " + llvm::join(needs, ", ") + ")";
  e.check({&e, condition}, text + suffix, arguments);
}

static void convert(cf::AssertOp op) {
  Emitter e(op);
  // Braces in the user's text are no placeholders.
  emitCheck(e, op.getArg(), llvm::join(llvm::split(op.getMsg(), '{'), "{{"));
  op.erase();
}

namespace {
struct AssertsToChecksPass final
    : segops::impl::AssertsToChecksPassBase<AssertsToChecksPass> {
  void runOnOperation() override { getOperation()->walk(convert); }
};
} // namespace
