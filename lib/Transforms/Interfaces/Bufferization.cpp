//===- Bufferization.cpp - From tensors to memrefs ------------------------===//

#include "Transforms/Passes.h"

#include "mlir/Dialect/Bufferization/IR/DstBufferizableOpInterfaceImpl.h"

using namespace mlir;
using namespace mlir::bufferization;
using namespace mlir::segops;

static FailureOr<SmallVector<Value>>
getBuffers(RewriterBase &rewriter, ValueRange operands,
           const BufferizationOptions &options, BufferizationState &state) {
  SmallVector<Value> buffers = operands;
  for (Value &operand : buffers) {
    if (!isa<TensorType>(operand.getType()))
      continue;
    FailureOr<Value> buffer = getBuffer(rewriter, operand, options, state);
    if (failed(buffer))
      return failure();
    operand = *buffer;
  }
  return buffers;
}

namespace {
/// What the regions capture is bufferized by the ops that read it. The analysis
/// sees those reads, and copies the destination if one of them aliases it.
template <typename OpTy>
struct PrimitiveModel final
    : DstBufferizableOpInterfaceExternalModel<PrimitiveModel<OpTy>, OpTy> {
  bool bufferizesToMemoryRead(Operation *op, OpOperand &operand,
                              const AnalysisState &) const {
    auto reduce = dyn_cast<KeyedReduceOp>(op);
    auto map = dyn_cast<MapItemsOp>(op);
    return (reduce && !reduce.getFresh()) || (map && map.getSum()) ||
           isa<GroupedProductOp>(op) ||
           !cast<DestinationStyleOpInterface>(op).isDpsInit(&operand);
  }

  LogicalResult bufferize(Operation *op, RewriterBase &rewriter,
                          const BufferizationOptions &options,
                          BufferizationState &state) const {
    FailureOr<SmallVector<Value>> buffers =
        getBuffers(rewriter, op->getOperands(), options, state);
    if (failed(buffers))
      return failure();
    OperationState newState(op->getLoc(), op->getName(), *buffers, TypeRange(),
                            op->getAttrs());
    for (Region &region : op->getRegions())
      newState.addRegion()->takeBody(region);
    // Inserted without the listener, which must not see the bodies as new ops.
    Operation *onBuffers = OpBuilder(op).create(newState);
    replaceOpWithBufferizedValues(
        rewriter, op,
        cast<DestinationStyleOpInterface>(onBuffers).getDpsInits());
    return success();
  }
};

struct SignCastModel final
    : BufferizableOpInterface::ExternalModel<SignCastModel, SignCastOp> {
  bool bufferizesToMemoryRead(Operation *, OpOperand &,
                              const AnalysisState &) const {
    return false;
  }

  bool bufferizesToMemoryWrite(Operation *, OpOperand &,
                               const AnalysisState &) const {
    return false;
  }

  AliasingValueList getAliasingValues(Operation *op, OpOperand &,
                                      const AnalysisState &) const {
    return {{op->getResult(0), BufferRelation::Equivalent}};
  }

  static BaseMemRefType getViewType(Operation *op, Type source) {
    return cast<BaseMemRefType>(source).cloneWith(
        std::nullopt, cast<SignCastOp>(op).getType().getElementType());
  }

  FailureOr<BufferLikeType>
  getBufferType(Operation *op, Value, const BufferizationOptions &options,
                const BufferizationState &state,
                SmallVector<Value> &invocationStack) const {
    FailureOr<BufferLikeType> source = bufferization::getBufferType(
        op->getOperand(0), options, state, invocationStack);
    if (failed(source))
      return failure();
    return cast<BufferLikeType>(getViewType(op, *source));
  }

  LogicalResult bufferize(Operation *op, RewriterBase &rewriter,
                          const BufferizationOptions &options,
                          BufferizationState &state) const {
    FailureOr<Value> source =
        getBuffer(rewriter, op->getOperand(0), options, state);
    if (failed(source))
      return failure();
    replaceOpWithNewBufferizedOp<SignCastOp>(
        rewriter, op, getViewType(op, source->getType()), *source);
    return success();
  }
};

struct PublishModel final
    : BufferizableOpInterface::ExternalModel<PublishModel, PublishOp> {
  bool bufferizesToMemoryRead(Operation *, OpOperand &,
                              const AnalysisState &) const {
    return true;
  }

  bool bufferizesToMemoryWrite(Operation *, OpOperand &,
                               const AnalysisState &) const {
    return false;
  }

  AliasingValueList getAliasingValues(Operation *, OpOperand &,
                                      const AnalysisState &) const {
    return {};
  }

  LogicalResult bufferize(Operation *op, RewriterBase &rewriter,
                          const BufferizationOptions &options,
                          BufferizationState &state) const {
    FailureOr<SmallVector<Value>> buffers =
        getBuffers(rewriter, op->getOperands(), options, state);
    if (failed(buffers))
      return failure();
    rewriter.modifyOpInPlace(op, [&] { op->setOperands(*buffers); });
    return success();
  }
};
} // namespace

void segops::registerBufferizableOpInterfaceExternalModels(
    DialectRegistry &registry) {
  registry.addExtension(+[](MLIRContext *context, SegopsInternalDialect *) {
    KeyedReduceOp::attachInterface<PrimitiveModel<KeyedReduceOp>>(*context);
    MapItemsOp::attachInterface<PrimitiveModel<MapItemsOp>>(*context);
    GroupByOp::attachInterface<PrimitiveModel<GroupByOp>>(*context);
    ScanOp::attachInterface<PrimitiveModel<ScanOp>>(*context);
    CopySpansOp::attachInterface<PrimitiveModel<CopySpansOp>>(*context);
    GroupSpansOp::attachInterface<PrimitiveModel<GroupSpansOp>>(*context);
    GroupedProductOp::attachInterface<PrimitiveModel<GroupedProductOp>>(
        *context);
    SignCastOp::attachInterface<SignCastModel>(*context);
    PublishOp::attachInterface<PublishModel>(*context);
  });
}
