//===- MarkHostOps.cpp - Telling a host's ops from ours -------------------===//

#include "Transforms/Passes.h"

#include "mlir/Interfaces/FunctionInterfaces.h"
#include "llvm/ADT/EquivalenceClasses.h"

namespace mlir::segops {
#define GEN_PASS_DEF_MARKHOSTOPSPASS
#define GEN_PASS_DEF_UNMARKHOSTOPSPASS
#include "Transforms/Passes.h.inc"
} // namespace mlir::segops

using namespace mlir;
using namespace mlir::segops;

static void markAll(Operation *root) {
  root->walk<WalkOrder::PreOrder>([](Operation *op) {
    if (!isSegopsOp(op))
      op->setAttr(kHostAttrName, UnitAttr::get(op->getContext()));
    // A body goes with its op, into whatever that fuses with.
    return isSegopsOp(op) || isa<linalg::LinalgOp>(op) ? WalkResult::skip()
                                                       : WalkResult::advance();
  });
}

/// Whether the type of `symbol`, such as a signature, has a part that
/// `matches`.
static bool hasType(Operation *symbol, function_ref<bool(Type)> matches) {
  return symbol->getAttrDictionary()
      .walk([&](Type type) {
        return matches(type) ? WalkResult::interrupt() : WalkResult::advance();
      })
      .wasInterrupted();
}

static bool usesSegops(Operation *function) {
  return hasType(function, holdsStrings) ||
         function
             ->walk([](Operation *op) {
               return isSegopsOp(op) || touchesStrings(op)
                          ? WalkResult::interrupt()
                          : WalkResult::advance();
             })
             .wasInterrupted();
}

/// Functions that pass unsigned integers to each other lose their signs
/// together, or not at all.
static void markUnrelatedFunctions(ModuleOp module) {
  SymbolTable symbols(module);
  llvm::EquivalenceClasses<Operation *> groups;
  SmallVector<Operation *> members;
  for (Operation &op : module.getOps()) {
    if (isa<ModuleOp>(op))
      continue;
    members.push_back(&op);
    groups.insert(&op);
    op.walk([&](Operation *user) {
      user->getAttrDictionary().walk([&](FlatSymbolRefAttr name) {
        Operation *symbol = symbols.lookup(name.getAttr());
        if (symbol &&
            hasType(symbol, [](Type type) { return type.isUnsignedInteger(); }))
          groups.unionSets(&op, symbol);
      });
    });
  }
  DenseSet<Operation *> related;
  for (Operation *op : members)
    if (usesSegops(op))
      related.insert(groups.getLeaderValue(op));
  for (Operation *op : members)
    if (!related.contains(groups.getLeaderValue(op)))
      markAll(op);
}

namespace {
struct MarkHostOpsPass final
    : segops::impl::MarkHostOpsPassBase<MarkHostOpsPass> {
  using Base::Base;

  void runOnOperation() override {
    // Where its caller's buffers are must not depend on what folds away.
    if (gpu)
      getOperation()->walk([](FunctionOpInterface func) {
        if (usesSegops(func))
          func->setAttr(kOnDeviceAttrName, UnitAttr::get(func.getContext()));
      });
    if (wholeFunctions)
      getOperation()->walk(markUnrelatedFunctions);
    else
      markAll(getOperation());
  }
};

struct UnmarkHostOpsPass final
    : segops::impl::UnmarkHostOpsPassBase<UnmarkHostOpsPass> {
  void runOnOperation() override {
    getOperation()->walk([](Operation *op) { op->removeAttr(kHostAttrName); });
  }
};
} // namespace
