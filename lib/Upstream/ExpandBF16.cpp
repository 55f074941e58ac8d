//===- ExpandBF16.cpp - Hold bf16 values as i16 ---------------------------===//

#include "Builder/Types.h"
#include "Target/Passes.h"

#include "mlir/Dialect/Arith/Transforms/Passes.h"
#include "mlir/IR/TypeUtilities.h"
#include "mlir/Transforms/WalkPatternRewriteDriver.h"

namespace mlir::segops {
#define GEN_PASS_DEF_EXPANDBF16PASS
#include "Target/Passes.h.inc"
} // namespace mlir::segops

using namespace mlir;

/// Upstream expands only the conversions between `bf16` and `f32`.
template <typename OpTy>
static void convertThroughF32(OpTy op) {
  Type from = getElementTypeOrSelf(op.getIn()),
       to = getElementTypeOrSelf(op.getType());
  if ((!from.isBF16() && !to.isBF16()) || from.isF32() || to.isF32())
    return;
  OpBuilder b(op);
  Type middle = b.getF32Type();
  if (auto shaped = dyn_cast<ShapedType>(op.getType()))
    middle = shaped.clone(middle);
  op.getInMutable().assign(OpTy::create(b, op.getLoc(), middle, op.getIn()));
}

namespace {
struct ExpandBF16Pass final : segops::impl::ExpandBF16PassBase<ExpandBF16Pass> {
  void runOnOperation() override {
    getOperation().walk(convertThroughF32<arith::ExtFOp>);
    getOperation().walk(convertThroughF32<arith::TruncFOp>);
    RewritePatternSet patterns(&getContext());
    arith::populateExpandBFloat16Patterns(patterns);
    walkAndApplyPatterns(getOperation(), std::move(patterns));
    segops::replaceScalarTypes(getOperation(), [](Type type) -> Type {
      return type.isBF16() ? IntegerType::get(type.getContext(), 16) : nullptr;
    });
  }
};
} // namespace
