//===- ValueBounds.cpp - The sizes of results, for value bounds -----------===//

#include "Dialect/Transforms/Passes.h"

#include "mlir/Interfaces/ValueBoundsOpInterface.h"

using namespace mlir;
using namespace mlir::segops;

static int64_t getOperandRank(Operation *op, unsigned number) {
  return getTensorType(op->getOperand(number)).getRank();
}

static void addBounds(Operation *op, OpResult result, int64_t dim,
                      ValueBoundsConstraintSet &bounds) {
  auto size = bounds.bound(result);
  auto sizeOf = [&](unsigned operand, int64_t dim) {
    return bounds.getExpr(op->getOperand(operand), dim);
  };
  auto valueOf = [&](unsigned operand) {
    return bounds.getExpr(op->getOperand(operand));
  };
  if (op->hasTrait<Scatter>() ||
      getReductionKind(op) == ReductionKind::Softmax) {
    size[dim] == sizeOf(0, dim);
  } else if (op->hasTrait<SegmentReduction>() ||
             isa<UnsortedSegmentJoinOp>(op)) {
    size[dim] ==
        (dim == 0 ? valueOf(2) : sizeOf(0, getOperandRank(op, 1) + dim - 1));
  } else if (isa<GroupedReduceOp, GroupedJoinOp>(op)) {
    size[dim] == (dim == 0 ? sizeOf(1, 0) - 1 : sizeOf(0, dim));
  } else if (isa<GatherOp>(op)) {
    int64_t rank = getOperandRank(op, 1);
    size[dim] == (dim < rank ? sizeOf(1, dim) : sizeOf(0, dim - rank + 1));
  } else if (isa<StringsFromOffsetsOp>(op)) {
    size[dim] == sizeOf(0, 0) - 1;
  } else if (isa<SparseBincountOp>(op)) {
    if (dim == getTensorType(result).getRank() - 1)
      size[dim] == valueOf(3);
  } else if (isa<GroupOp>(op)) {
    if (result.getResultNumber() == 0)
      size[dim] == valueOf(1) + 1;
    else if (getOperandRank(op, 0) == 1)
      size[dim] <= sizeOf(0, 0);
  } else if (isa<SparseSplitOp>(op)) {
    if (dim == 0 && result.getResultNumber() < op->getNumResults() / 3 * 2)
      size[dim] <= sizeOf(2, 0);
    else
      size[dim] == sizeOf(3, 0);
  } else if (isa<StringsToOffsetsOp>(op)) {
    if (result.getResultNumber() == 0 && getOperandRank(op, 0) == 1)
      size[dim] == sizeOf(0, 0) + 1;
  }
}

namespace {
template <typename OpTy>
struct Model final : ValueBoundsOpInterface::ExternalModel<Model<OpTy>, OpTy> {
  void populateBoundsForShapedValueDim(Operation *op, Value result, int64_t dim,
                                       ValueBoundsConstraintSet &bounds) const {
    addBounds(op, cast<OpResult>(result), dim, bounds);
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
