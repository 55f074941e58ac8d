//===- LowerExpandShape.cpp - memref.expand_shape as sizes and strides ----===//

#include "Builder/Emitter.h"
#include "Target/Passes.h"

#include "mlir/Dialect/Arith/Utils/Utils.h"

namespace mlir::segops {
#define GEN_PASS_DEF_LOWEREXPANDSHAPEPASS
#include "Target/Passes.h.inc"
} // namespace mlir::segops

using namespace mlir;
using namespace mlir::segops;

static void lower(memref::ExpandShapeOp op) {
  Emitter e(op);
  MemRefType type = op.getResultType();
  auto [staticStrides, staticOffset] = type.getStridesAndOffset();
  // The op's operands must be static exactly where its type is.
  auto asInType = [&](int64_t number, Value value) -> OpFoldResult {
    if (ShapedType::isDynamic(number))
      return value;
    return e.getIndexAttr(number);
  };

  auto source = memref::ExtractStridedMetadataOp::create(e, op.getSrc());
  Values outputShape =
      getValueOrCreateConstantIndexOp(e, e.getLoc(), op.getMixedOutputShape());
  SmallVector<OpFoldResult> sizes, strides;
  for (int64_t dim : llvm::seq(type.getRank())) {
    sizes.push_back(asInType(type.getDimSize(dim), outputShape[dim]));
    strides.push_back(asInType(staticStrides[dim], e.index(1)));
  }
  for (auto [group, sourceStride] :
       llvm::zip_equal(op.getReassociationIndices(), source.getStrides())) {
    Index stride = e.index(sourceStride);
    for (int64_t dim : llvm::reverse(group)) {
      strides[dim] = asInType(staticStrides[dim], stride);
      stride = stride * e.index(outputShape[dim]);
    }
  }
  IRRewriter(e).replaceOpWithNewOp<memref::ReinterpretCastOp>(
      op, type, source.getBaseBuffer(),
      asInType(staticOffset, source.getOffset()), sizes, strides);
}

namespace {
struct LowerExpandShapePass final
    : segops::impl::LowerExpandShapePassBase<LowerExpandShapePass> {
  void runOnOperation() override { getOperation()->walk(lower); }
};
} // namespace
