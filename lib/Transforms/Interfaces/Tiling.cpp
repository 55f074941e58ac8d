//===- Tiling.cpp - Tiling a gather, and fusing it into a tile ------------===//

#include "Transforms/Passes.h"

#include "mlir/Dialect/Tensor/IR/Tensor.h"
#include "mlir/Interfaces/TilingInterface.h"

using namespace mlir;
using namespace mlir::segops;

using Sizes = SmallVector<OpFoldResult>;

/// Whether the result has no static size that only a check of the whole op
/// would confirm.
static bool hasInferredType(GatherOp op) {
  SmallVector<int64_t> shape(op.getIndices().getType().getShape());
  llvm::append_range(shape, op.getParams().getType().getShape().drop_front());
  return tensor::preservesStaticInformation(op.getType(),
                                            op.getType().clone(shape));
}

namespace {
/// There is a loop for each dimension of the result. A tile gathers some of the
/// columns of every row of `params`, by some of the indices.
struct GatherModel final
    : TilingInterface::ExternalModel<GatherModel, GatherOp> {
  SmallVector<utils::IteratorType> getLoopIteratorTypes(Operation *op) const {
    return SmallVector<utils::IteratorType>(
        cast<GatherOp>(op).getType().getRank(), utils::IteratorType::parallel);
  }

  SmallVector<Range> getIterationDomain(Operation *op, OpBuilder &b) const {
    OpBuilder::InsertionGuard guard(b);
    b.setInsertionPoint(op);
    ReifiedRankedShapedTypeDims shapes;
    (void)cast<GatherOp>(op).reifyResultShapes(b, shapes);
    return llvm::map_to_vector(shapes.front(), [&](OpFoldResult size) {
      return Range{b.getIndexAttr(0), size, b.getIndexAttr(1)};
    });
  }

  FailureOr<TilingResult>
  getTiledImplementation(Operation *op, OpBuilder &b,
                         ArrayRef<OpFoldResult> offsets,
                         ArrayRef<OpFoldResult> sizes) const {
    auto gather = cast<GatherOp>(op);
    if (!hasInferredType(gather))
      return op->emitOpError("cannot be tiled, since its result is more static "
                             "than its operands");
    Location loc = op->getLoc();
    TilingResult result;
    auto slice = [&](Value tensor, ArrayRef<OpFoldResult> offsets,
                     ArrayRef<OpFoldResult> sizes) -> Value {
      auto op = tensor::ExtractSliceOp::create(
          b, loc, tensor, offsets, sizes,
          Sizes(sizes.size(), b.getIndexAttr(1)));
      result.generatedSlices.push_back(op);
      return op;
    };
    size_t rank = gather.getIndices().getType().getRank();
    Value indices = slice(gather.getIndices(), offsets.take_front(rank),
                          sizes.take_front(rank));
    SmallVector<int64_t> shape = decomposeMixedValues(sizes).first;
    ArrayRef<int64_t> row =
        gather.getParams().getType().getShape().drop_front();
    Value params = gather.getParams();
    if (!ShapedType::isStaticShape(row) ||
        row != ArrayRef(shape).drop_front(rank)) {
      Sizes paramsOffsets = {b.getIndexAttr(0)};
      Sizes paramsSizes = {tensor::getMixedSize(b, loc, params, 0)};
      llvm::append_range(paramsOffsets, offsets.drop_front(rank));
      llvm::append_range(paramsSizes, sizes.drop_front(rank));
      params = slice(params, paramsOffsets, paramsSizes);
    }
    Type type = gather.getType().clone(shape);
    result.tiledOps = {clone(b, op, type, ValueRange{params, indices})};
    result.tiledValues = result.tiledOps.front()->getResults();
    return result;
  }

  LogicalResult getResultTilePosition(Operation *, OpBuilder &, unsigned,
                                      ArrayRef<OpFoldResult> offsets,
                                      ArrayRef<OpFoldResult> sizes,
                                      Sizes &resultOffsets,
                                      Sizes &resultSizes) const {
    resultOffsets.assign(offsets);
    resultSizes.assign(sizes);
    return success();
  }

  FailureOr<TilingResult>
  generateResultTileValue(Operation *op, OpBuilder &b, unsigned,
                          ArrayRef<OpFoldResult> offsets,
                          ArrayRef<OpFoldResult> sizes) const {
    return getTiledImplementation(op, b, offsets, sizes);
  }
};
} // namespace

void segops::registerTilingInterfaceExternalModels(DialectRegistry &registry) {
  registry.addExtension(+[](MLIRContext *context, SegopsDialect *) {
    GatherOp::attachInterface<GatherModel>(*context);
  });
}
