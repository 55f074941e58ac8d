//===- EraseSigns.cpp - Make integer types signless -----------------------===//

#include "Builder/Generics.h"
#include "Builder/Types.h"
#include "Transforms/Passes.h"

namespace mlir::segops {
#define GEN_PASS_DEF_ERASESIGNSPASS
#include "Transforms/Passes.h.inc"
} // namespace mlir::segops

using namespace mlir;
using namespace mlir::segops;

/// Whether `op` means the same whatever the signs of its types.
static bool ignoresSigns(Operation *op) {
  return isSegopsOp(op) || isa<UnrealizedConversionCastOp>(op) ||
         isa_and_present<affine::AffineDialect, arith::ArithDialect,
                         bufferization::BufferizationDialect,
                         cf::ControlFlowDialect, func::FuncDialect,
                         linalg::LinalgDialect, memref::MemRefDialect,
                         scf::SCFDialect, tensor::TensorDialect, ub::UBDialect>(
             op->getDialect());
}

/// Unlike a `tensor.bitcast`, this bufferizes.
static Value emitSignCast(Emitter &e, Value value, Type type) {
  auto tensor = dyn_cast<RankedTensorType>(type);
  if (!tensor)
    return UnrealizedConversionCastOp::create(e, type, value).getResult(0);
  Type element = tensor.getElementType();
  Value copy = emitGenerate(
      e, emitEmpty(e, element, e.dims(value)), [&](ArrayRef<Index> at) {
        return emitSignCast(e, e.load(value, getValues(at)), element);
      });
  return emitCast(e, copy, tensor.getShape());
}

namespace {
struct EraseSignsPass final : segops::impl::EraseSignsPassBase<EraseSignsPass> {
  void runOnOperation() override {
    AttrTypeReplacer replacer = getScalarTypeReplacer([](Type type) -> Type {
      if (!type.isInteger() || type.isSignlessInteger())
        return nullptr;
      return IntegerType::get(type.getContext(), type.getIntOrFloatBitWidth());
    });
    SmallVector<Operation *> ops;
    // Each use of a type with signs, and the type that it is to have.
    SmallVector<std::pair<OpOperand *, Type>> uses;
    getOperation().walk<WalkOrder::PreOrder>([&](Operation *op) {
      if (isHostOp(op))
        return WalkResult::skip();
      bool isErased = ignoresSigns(op);
      if (isErased)
        ops.push_back(op);
      for (OpOperand &use : op->getOpOperands()) {
        Type type = use.get().getType(), signless = replacer.replace(type);
        if (signless != type)
          uses.emplace_back(&use, isErased ? signless : type);
      }
      return WalkResult::advance();
    });

    for (Operation *op : ops)
      replacer.replaceElementsIn(op, /*replaceAttrs=*/true,
                                 /*replaceLocs=*/false, /*replaceTypes=*/true);
    for (auto [use, type] : uses) {
      Emitter e(use->getOwner());
      if (use->get().getType() != type)
        use->set(emitSignCast(e, use->get(), type));
    }
    for (Operation *op : ops)
      if (isa<tensor::BitcastOp, SignCastOp, UnrealizedConversionCastOp>(op) &&
          llvm::equal(op->getOperandTypes(), op->getResultTypes()))
        IRRewriter(op).replaceOp(op, op->getOperands());
  }
};
} // namespace
