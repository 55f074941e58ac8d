//===- Products.h - Recognising matrix products -----------------*- C++ -*-===//

#ifndef SEGOPS_LIB_BUILDER_PRODUCTS_H
#define SEGOPS_LIB_BUILDER_PRODUCTS_H

#include "Emitter.h"

#include "mlir/Dialect/Linalg/IR/Linalg.h"

namespace mlir::segops {

/// Whether `op` adds up products of the `f32` or `f64` of its two inputs.
bool isSumOfProducts(linalg::LinalgOp op);

/// Whether it does so over one loop, as a matrix
/// product does. Its operands may be transposed, and have further dimensions.
bool isMatrixProduct(linalg::LinalgOp op);

/// Whether `op` is such a product, and not of a single row or column. Anything
/// that is fused into it would keep it from its kernel.
bool needsProductKernel(Operation *op);

/// For matrices with a row for each item: the outer product of each item's two.
Value emitOuterProducts(Emitter &e, Value lhs, Value rhs);

/// The two operands, if `tensor` is that. They may have further dimensions
/// of 1.
std::optional<std::pair<Value, Value>> matchOuterProducts(Value tensor);

} // namespace mlir::segops

#endif // SEGOPS_LIB_BUILDER_PRODUCTS_H
