//===- Products.cpp - Recognising matrix products -------------------------===//

#include "Products.h"

#include "mlir/Dialect/Arith/IR/Arith.h"

using namespace mlir;
using namespace mlir::segops;

bool segops::isMatrixProduct(linalg::LinalgOp op) {
  if (!linalg::isaContractionOpInterface(op))
    return false;
  FailureOr<linalg::ContractionDimensions> dims =
      linalg::inferContractionDims(op);
  if (failed(dims) || dims->m.empty() || dims->n.empty() ||
      dims->k.size() != 1 ||
      dims->batch.size() + dims->m.size() + dims->n.size() + 1 !=
          op.getNumLoops())
    return false;
  // Upstream also takes other semirings, and ops between the two.
  Block &body = *op.getBlock();
  return body.getOperations().size() == 3 && isa<arith::MulFOp>(body.front()) &&
         isa<arith::AddFOp>(body.front().getNextNode()) &&
         llvm::all_equal(body.getArgumentTypes()) &&
         isa<Float32Type, Float64Type>(body.getArgument(0).getType());
}
