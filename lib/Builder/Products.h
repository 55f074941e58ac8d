//===- Products.h - Recognising matrix products -----------------*- C++ -*-===//

#ifndef SEGOPS_LIB_BUILDER_PRODUCTS_H
#define SEGOPS_LIB_BUILDER_PRODUCTS_H

#include "mlir/Dialect/Linalg/IR/Linalg.h"

namespace mlir::segops {

/// Whether `op` adds up products of `f32` or `f64`, over one loop, as a matrix
/// product does. Its operands may be transposed, and have further dimensions.
bool isMatrixProduct(linalg::LinalgOp op);

} // namespace mlir::segops

#endif // SEGOPS_LIB_BUILDER_PRODUCTS_H
