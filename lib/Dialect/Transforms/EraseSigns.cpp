//===- EraseSigns.cpp - Make every integer type signless ------------------===//

#include "Dialect/Transforms/Passes.h"
#include "Support/Types.h"

namespace mlir::segops {
#define GEN_PASS_DEF_ERASESIGNSPASS
#include "Dialect/Transforms/Passes.h.inc"
} // namespace mlir::segops

using namespace mlir;

namespace {
struct EraseSignsPass final : segops::impl::EraseSignsPassBase<EraseSignsPass> {
  void runOnOperation() override {
    segops::replaceScalarTypes(getOperation(), [](Type type) -> Type {
      if (!type.isInteger() || type.isSignlessInteger())
        return nullptr;
      return IntegerType::get(type.getContext(), type.getIntOrFloatBitWidth());
    });
    getOperation().walk([](Operation *op) {
      if (isa<tensor::BitcastOp, UnrealizedConversionCastOp>(op) &&
          llvm::equal(op->getOperandTypes(), op->getResultTypes()))
        IRRewriter(op).replaceOp(op, op->getOperands());
    });
  }
};
} // namespace
