//===- Fusion.cpp - Fusing linalg ops into keyed_reduce -------------------===//

#include "Fusion.h"

#include "Dialect/Transforms/Passes.h"

#include "mlir/Dialect/Affine/Utils.h"
#include "mlir/Dialect/Index/IR/IndexDialect.h"
#include "mlir/IR/IRMapping.h"

namespace mlir::segops {
#define GEN_PASS_DEF_FUSEPASS
#include "Dialect/Transforms/Passes.h.inc"
} // namespace mlir::segops

using namespace mlir;
using namespace mlir::segops;

/// Whether `type` is a signless number, or a dense tensor of them.
static bool isPlain(Type type) {
  auto tensor = dyn_cast<RankedTensorType>(type);
  Type element = tensor ? tensor.getElementType() : type;
  return !(tensor && tensor.getEncoding()) &&
         (element.isSignlessIntOrIndexOrFloat() || isa<ComplexType>(element));
}

bool segops::canJoinKernel(linalg::LinalgOp op) {
  auto isKnown = [](Operation *inner) {
    return isa_and_present<affine::AffineDialect, arith::ArithDialect,
                           complex::ComplexDialect, index::IndexDialect,
                           linalg::LinalgDialect, math::MathDialect,
                           scf::SCFDialect, tensor::TensorDialect>(
               inner->getDialect()) &&
                   llvm::all_of(inner->getOperandTypes(), isPlain)
               ? WalkResult::advance()
               : WalkResult::interrupt();
  };
  return !isHostOp(op) || !op->walk(isKnown).wasInterrupted();
}

bool segops::isPointwise(Operation *op) {
  auto linalgOp = dyn_cast_if_present<linalg::LinalgOp>(op);
  if (!linalgOp || !linalgOp.hasPureTensorSemantics() ||
      op->getNumResults() != 1 || !linalgOp.isAllParallelLoops() ||
      !linalgOp.getIndexingMapsArray().back().isPermutation() ||
      !canJoinKernel(linalgOp))
    return false;
  return !linalgOp.getBlock()
              ->walk([](Operation *inner) {
                bool isScalar = llvm::none_of(inner->getResultTypes(),
                                              llvm::IsaPred<TensorType>);
                return isScalar && isMemoryEffectFree(inner)
                           ? WalkResult::advance()
                           : WalkResult::interrupt();
              })
              .wasInterrupted();
}

Value segops::inlinePoint(Emitter &e, linalg::LinalgOp op,
                          ArrayRef<Value> indices, Value operand, Value known) {
  Values loops(indices.size());
  AffineMap output = op.getIndexingMapsArray().back();
  for (auto [dim, index] : llvm::enumerate(indices))
    loops[output.getDimPosition(dim)] = index;
  return inlineIteration(e, op, loops, operand, known);
}

Value segops::inlineIteration(Emitter &e, linalg::LinalgOp op,
                              ArrayRef<Value> loops, Value operand,
                              Value known) {
  IRMapping mapping;
  for (OpOperand *use : op.getOpOperandsMatchingBBargs()) {
    Value element = use->get();
    if (!op.payloadUsesValueFromOperand(use))
      continue;
    if (element == operand)
      element = known;
    else if (isa<TensorType>(element.getType()))
      element = e.load(
          element, *affine::expandAffineMap(
                       e, e.getLoc(), op.getMatchingIndexingMap(use), loops));
    mapping.map(op.getMatchingBlockArgument(use), element);
  }
  for (Operation &inner : op.getBlock()->without_terminator()) {
    if (auto index = dyn_cast<linalg::IndexOp>(inner))
      mapping.map(index.getResult(), loops[index.getDim()]);
    else
      e.clone(inner, mapping)->walk([&](linalg::IndexOp nested) {
        IRRewriter(e).replaceOp(nested, loops[nested.getDim()]);
      });
  }
  return mapping.lookupOrDefault(op.getBlock()->getTerminator()->getOperand(0));
}

bool segops::isReshape(Operation *op) {
  return isa_and_present<tensor::CastOp, tensor::CollapseShapeOp,
                         tensor::ExpandShapeOp>(op) &&
         isa<RankedTensorType>(op->getOperand(0).getType()) &&
         isa<RankedTensorType>(op->getResult(0).getType());
}

Value segops::skipReshapes(Value tensor) {
  while (isReshape(tensor.getDefiningOp()))
    tensor = tensor.getDefiningOp()->getOperand(0);
  return tensor;
}

/// `outer * size + inner`. If these are the quotient and the remainder of one
/// index, as where heads are split and joined again, it is that index.
static Index emitLinearIndex(Index outer, Index size, Index inner) {
  auto quotient = outer.value.getDefiningOp<arith::DivUIOp>();
  auto remainder = inner.value.getDefiningOp<arith::RemUIOp>();
  if (quotient && remainder && quotient.getLhs() == remainder.getLhs() &&
      isEqualConstantIntOrValue(quotient.getRhs(), size.value) &&
      isEqualConstantIntOrValue(remainder.getRhs(), size.value))
    return outer.e->index(quotient.getLhs());
  return outer * size + inner;
}

Values segops::mapIndices(Emitter &e, Operation *reshape,
                          ArrayRef<Value> indices, ArrayRef<Index> from,
                          ArrayRef<Index> to) {
  if (isa<tensor::CastOp>(reshape))
    return Values(indices);
  auto collapse = dyn_cast<tensor::CollapseShapeOp>(reshape);
  Values mapped(to.size(), e.index(0));
  for (auto [merged, group] :
       llvm::enumerate(collapse ? collapse.getReassociationIndices()
                                : cast<tensor::ExpandShapeOp>(reshape)
                                      .getReassociationIndices())) {
    if (from.size() > to.size()) {
      Index linear = e.index(indices[group.front()]);
      for (int64_t dim : llvm::drop_begin(group))
        linear = emitLinearIndex(linear, from[dim], e.index(indices[dim]));
      mapped[merged] = linear;
      continue;
    }
    // Where a size is 0 there is no element, but this may still run.
    Index rest = e.index(indices[merged]);
    for (int64_t dim : llvm::reverse(group)) {
      mapped[dim] = dim == group.front() ? rest : rest % to[dim].max(1);
      rest = rest / to[dim].max(1);
    }
  }
  return mapped;
}

namespace {
struct FusePass final : segops::impl::FusePassBase<FusePass> {
  void runOnOperation() override {
    SmallVector<KeyedReduceOp> ops;
    getOperation()->walk([&](KeyedReduceOp op) {
      if (op.hasPureTensorSemantics())
        ops.push_back(op);
    });
    // Consumers first: between two reductions, the first has fewer rows to do.
    for (KeyedReduceOp &op : ops)
      while (KeyedReduceOp fused = fuseConsumer(op))
        op = fused;
    llvm::for_each(ops, fuseProducers);
  }
};
} // namespace
