//===- DeferKernels.cpp - Leaving kernels to the JIT ----------------------===//

#include "Target/CPU/Outline.h"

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
        cpu::deferKernel(func);
  }
};
} // namespace
