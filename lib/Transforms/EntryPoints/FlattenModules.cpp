//===- FlattenModules.cpp - One module for a whole program ----------------===//

#include "Transforms/Passes.h"

namespace mlir::segops {
#define GEN_PASS_DEF_FLATTENMODULESPASS
#include "Transforms/Passes.h.inc"
} // namespace mlir::segops

using namespace mlir;
using namespace mlir::segops;

static bool isPublic(Operation *symbol) {
  return SymbolTable::getSymbolVisibility(symbol) ==
         SymbolTable::Visibility::Public;
}

/// Moves the ops of `nested` out into `symbols`. Of two with one name, a
/// private one gets another.
static LogicalResult moveOut(ModuleOp nested, SymbolTable &symbols) {
  SymbolTable inner(nested);
  for (auto op : llvm::to_vector(nested.getOps<SymbolOpInterface>())) {
    Operation *other =
        op.getNameAttr() ? symbols.lookup(op.getName()) : nullptr;
    if (!other)
      continue;
    if (isPublic(op) && isPublic(other))
      return op.emitError()
             << "@" << op.getName() << " is public in two modules";
    if (failed(isPublic(op) ? symbols.renameToUnique(other, &inner)
                            : inner.renameToUnique(op, &symbols)))
      return op.emitError("cannot find every use of this name");
  }
  for (Operation &op : llvm::make_early_inc_range(nested.getOps())) {
    op.moveBefore(nested);
    if (op.hasAttr(SymbolTable::getSymbolAttrName()))
      symbols.insert(&op);
  }
  return success();
}

LogicalResult segops::flattenModules(ModuleOp module) {
  auto modules = llvm::to_vector(module.getOps<ModuleOp>());
  for (ModuleOp nested : modules)
    nested.removeSymNameAttr();
  SymbolTable symbols(module);
  for (ModuleOp nested : modules) {
    bool isSchedule = nested->hasAttr("transform.with_named_sequence") &&
                      nested.getOps<func::FuncOp>().empty();
    if (!isSchedule &&
        (failed(flattenModules(nested)) || failed(moveOut(nested, symbols))))
      return failure();
    nested.erase();
  }
  return success();
}

namespace {
struct FlattenModulesPass final
    : segops::impl::FlattenModulesPassBase<FlattenModulesPass> {
  void runOnOperation() override {
    if (failed(flattenModules(getOperation())))
      signalPassFailure();
  }
};
} // namespace
