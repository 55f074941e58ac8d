//===- AssertsToChecks.cpp - cf.assert as an error that returns -----------===//

#include "segops/Codegen/Emitter.h"
#include "segops/Conversion/Passes.h"

#include "llvm/Support/FormatVariadic.h"

namespace mlir::segops {
#define GEN_PASS_DEF_ASSERTSTOCHECKSPASS
#include "segops/Conversion/Passes.h.inc"
} // namespace mlir::segops

using namespace mlir;
using namespace mlir::segops;

/// More than this would bury the one that failed.
static constexpr size_t kMaxComparisons = 8;

/// The comparisons that must all hold for `condition` to, as far as it shows.
static SmallVector<arith::CmpIOp> getComparisons(Value condition) {
  SmallVector<arith::CmpIOp> comparisons;
  SetVector<Value> terms;
  terms.insert(condition);
  for (size_t i = 0; i < terms.size() && comparisons.size() < kMaxComparisons;
       ++i) {
    if (auto both = terms[i].getDefiningOp<arith::AndIOp>())
      terms.insert_range(both->getOperands());
    else if (auto comparison = terms[i].getDefiningOp<arith::CmpIOp>())
      comparisons.push_back(comparison);
  }
  return comparisons;
}

static StringRef getSymbol(arith::CmpIPredicate predicate) {
  using enum arith::CmpIPredicate;
  switch (predicate) {
  case eq:
    return "==";
  case ne:
    return "!=";
  case slt:
  case ult:
    return "<";
  case sle:
  case ule:
    return "<=";
  case sgt:
  case ugt:
    return ">";
  case sge:
  case uge:
    return ">=";
  }
  llvm_unreachable("unknown predicate");
}

static void convert(cf::AssertOp op) {
  Emitter e(op);
  SmallVector<std::string> needs;
  SmallVector<Index> arguments;
  for (arith::CmpIOp comparison : getComparisons(op.getArg())) {
    needs.push_back(llvm::formatv("{{{0}} {1} {{{2}}", arguments.size(),
                                  getSymbol(comparison.getPredicate()),
                                  arguments.size() + 1));
    for (Value operand : comparison->getOperands())
      arguments.push_back(e.index(operand));
  }
  std::string message = op.getMsg().str();
  if (!needs.empty())
    message += " (needs " + llvm::join(needs, ", ") + ")";
  e.check({&e, op.getArg()}, message, arguments);
  op.erase();
}

namespace {
struct AssertsToChecksPass final
    : segops::impl::AssertsToChecksPassBase<AssertsToChecksPass> {
  void runOnOperation() override { getOperation()->walk(convert); }
};
} // namespace
