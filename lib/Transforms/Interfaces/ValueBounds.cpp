//===- ValueBounds.cpp - The sizes of results, for value bounds -----------===//

#include "Transforms/Passes.h"

#include "mlir/Interfaces/ValueBoundsOpInterface.h"

using namespace mlir;
using namespace mlir::segops;

static void addBounds(ResultShapeOpInterface op, OpResult result, int64_t dim,
                      ValueBoundsConstraintSet &bounds) {
  using Kind = ResultSize::Kind;
  ResultSize size = op.describeResult(result.getResultNumber()).sizes[dim];
  if (size.kind == Kind::Operand) {
    bounds.bound(result)[dim] == bounds.getExpr(size.source) + size.offset;
    return;
  }
  // The number of elements of a matrix is not affine in its sizes.
  if (!size.source || size.kind == Kind::FirstElement ||
      (size.kind != Kind::Dimension &&
       getTensorType(size.source).getRank() != 1))
    return;
  AffineExpr length = bounds.getExpr(size.source, size.dim) + size.offset;
  if (size.kind == Kind::Data)
    bounds.bound(result)[dim] <= length;
  else
    bounds.bound(result)[dim] == length;
}

namespace {
template <typename OpTy>
struct Model final : ValueBoundsOpInterface::ExternalModel<Model<OpTy>, OpTy> {
  void populateBoundsForShapedValueDim(Operation *op, Value result, int64_t dim,
                                       ValueBoundsConstraintSet &bounds) const {
    addBounds(cast<OpTy>(op), cast<OpResult>(result), dim, bounds);
  }
};
} // namespace

template <typename... OpTys>
static void attachModels(MLIRContext *context) {
  (OpTys::template attachInterface<Model<OpTys>>(*context), ...);
}

void segops::registerValueBoundsOpInterfaceExternalModels(
    DialectRegistry &registry) {
  registry.addExtension(+[](MLIRContext *context, SegopsDialect *) {
    attachModels<
#define GET_OP_LIST
#include "segops/Dialect/IR/Ops.cpp.inc"
        >(context);
  });
}
