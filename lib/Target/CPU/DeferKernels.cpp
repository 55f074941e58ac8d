//===- DeferKernels.cpp - Leaving kernels to the JIT ----------------------===//

#include "Outline.h"

#include "Runtime/ABI.h"
#include "Target/Passes.h"

namespace mlir::segops {
#define GEN_PASS_DEF_DEFERKERNELSPASS
#include "Target/Passes.h.inc"
} // namespace mlir::segops

using namespace mlir;
using namespace mlir::segops;

/// Whether the text of `func` is all that it takes to compile it.
static bool standsAlone(func::FuncOp func) {
  std::optional<SymbolTable::UseRange> uses =
      SymbolTable::getSymbolUses(&func.getBody());
  return uses && uses->empty();
}

static void defer(func::FuncOp kernel) {
  OwningOpRef<func::FuncOp> copy = kernel.clone();
  copy->setName(runtime::kDeferredKernelSymbol);
  copy->setPublic();
  std::string text;
  llvm::raw_string_ostream os(text);
  copy->print(os, cpu::getExactPrintingFlags());
  kernel.eraseBody();
  kernel->setAttr(kDeferredAttrName,
                  StringAttr::get(kernel.getContext(), text));
}

namespace {
struct DeferKernelsPass final
    : segops::impl::DeferKernelsPassBase<DeferKernelsPass> {
  void runOnOperation() override {
    DenseSet<StringRef> alwaysReached;
    getOperation().walk([&](func::CallOp call) {
      if (!call->getParentOfType<scf::IfOp>())
        alwaysReached.insert(call.getCallee());
    });
    for (auto func : getOperation().getOps<func::FuncOp>())
      if (func->hasAttr(kKernelAttrName) && !func.isDeclaration() &&
          !alwaysReached.contains(func.getName()) && standsAlone(func))
        defer(func);
  }
};
} // namespace
