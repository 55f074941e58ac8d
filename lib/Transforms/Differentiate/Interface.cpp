//===- Interface.cpp - Ops that have a gradient ---------------------------===//

#include "Interface.h"

#include "Rules.h"

using namespace mlir;
using namespace mlir::segops;

#include "Transforms/Differentiate/Interface.cpp.inc"

namespace {
template <typename OpTy>
struct Model final
    : DifferentiableOpInterface::ExternalModel<Model<OpTy>, OpTy> {
  LogicalResult addGradients(Operation *op, Backward &b) const {
    if constexpr (std::is_void_v<decltype(differentiate(b, OpTy()))>) {
      differentiate(b, cast<OpTy>(op));
      return success();
    } else {
      return differentiate(b, cast<OpTy>(op));
    }
  }
};
} // namespace

template <typename OpTy>
static void attachIfRule(MLIRContext *context) {
  if constexpr (requires(Backward &b, OpTy op) { differentiate(b, op); })
    OpTy::template attachInterface<Model<OpTy>>(*context);
}

template <typename... OpTys>
static void attachRules(MLIRContext *context) {
  (attachIfRule<OpTys>(context), ...);
}

void segops::registerGradientRules(DialectRegistry &registry) {
  registry.addExtension(+[](MLIRContext *context, SegopsDialect *,
                            linalg::LinalgDialect *, tensor::TensorDialect *) {
    attachRules<
#define GET_OP_LIST
#include "segops/Dialect/IR/Ops.cpp.inc"
        >(context);
    attachRules<linalg::GenericOp, tensor::CastOp, tensor::CollapseShapeOp,
                tensor::ConcatOp, tensor::ExpandShapeOp, tensor::ExtractSliceOp,
                tensor::InsertSliceOp, tensor::ReshapeOp>(context);
  });
}
