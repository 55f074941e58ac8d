//===- Products.cpp - Recognising matrix products -------------------------===//

#include "Products.h"

#include "Generics.h"

#include "mlir/IR/TypeUtilities.h"

using namespace mlir;
using namespace mlir::segops;

bool segops::isSumOfProducts(linalg::LinalgOp op) {
  if (!linalg::isaContractionOpInterface(op))
    return false;
  // Upstream also takes other semirings, and ops between the two.
  Block &body = *op.getBlock();
  return body.getOperations().size() == 3 && isa<arith::MulFOp>(body.front()) &&
         isa<arith::AddFOp>(body.front().getNextNode()) &&
         llvm::all_equal(body.getArgumentTypes()) &&
         isa<Float32Type, Float64Type>(body.getArgument(0).getType());
}

bool segops::isMatrixProduct(linalg::LinalgOp op) {
  if (!isSumOfProducts(op))
    return false;
  FailureOr<linalg::ContractionDimensions> dims =
      linalg::inferContractionDims(op);
  return succeeded(dims) && !dims->m.empty() && !dims->n.empty() &&
         dims->k.size() == 1 &&
         dims->batch.size() + dims->m.size() + dims->n.size() + 1 ==
             op.getNumLoops();
}

bool segops::needsProductKernel(Operation *op) {
  auto product = dyn_cast_if_present<linalg::LinalgOp>(op);
  if (!product || !isMatrixProduct(product))
    return false;
  SmallVector<int64_t> sizes = product.getStaticLoopRanges();
  linalg::ContractionDimensions dims = *linalg::inferContractionDims(product);
  auto isLong = [&](unsigned loop) { return sizes[loop] != 1; };
  return llvm::any_of(dims.m, isLong) && llvm::any_of(dims.n, isLong);
}

Value segops::emitOuterProducts(Emitter &e, Value lhs, Value rhs) {
  AffineMap all = e.getMultiDimIdentityMap(3);
  return emitPointwise(e, {{lhs, all.dropResult(2)}, {rhs, all.dropResult(1)}},
                       getElementTypeOrSelf(lhs),
                       {e.dim(lhs, 0), e.dim(lhs, 1), e.dim(rhs, 1)},
                       [&](ValueRange x, ArrayRef<Index>) -> Value {
                         return arith::MulFOp::create(e, x[0], x[1]);
                       });
}

std::optional<std::pair<Value, Value>>
segops::matchOuterProducts(Value tensor) {
  auto op = skipCasts(tensor).getDefiningOp<linalg::GenericOp>();
  if (!op || op.getNumLoops() != 3 || op.getNumDpsInputs() != 2 ||
      op.getNumResults() != 1 || !op.isAllParallelLoops() ||
      !op.getIndexingMapsArray().back().isIdentity())
    return std::nullopt;
  Block &body = *op.getBody();
  auto product =
      body.getTerminator()->getOperand(0).getDefiningOp<arith::MulFOp>();
  if (!product || body.getOperations().size() != 2 ||
      !llvm::is_contained(product->getOperands(), body.getArgument(0)) ||
      !llvm::is_contained(product->getOperands(), body.getArgument(1)))
    return std::nullopt;
  // The input whose rows run along `loop`, and along nothing else.
  auto findFactor = [&](unsigned loop) -> Value {
    for (OpOperand *input : op.getDpsInputOperands()) {
      auto type = dyn_cast<RankedTensorType>(input->get().getType());
      SmallVector<AffineExpr> walked;
      for (auto [dim, index] :
           llvm::enumerate(op.getMatchingIndexingMap(input).getResults()))
        if (dim == 0 || type.getDimSize(dim) != 1 || index != 0)
          walked.push_back(index);
      if (ArrayRef(walked) == ArrayRef{getAffineDimExpr(0, op.getContext()),
                                       getAffineDimExpr(loop, op.getContext())})
        return input->get();
    }
    return nullptr;
  };
  Value lhs = findFactor(1), rhs = findFactor(2);
  return lhs && rhs ? std::optional(std::pair(lhs, rhs)) : std::nullopt;
}
