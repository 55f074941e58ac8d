//===- Reference.h - The portable form of each primitive --------*- C++ -*-===//

#ifndef SEGOPS_LIB_TARGET_REFERENCE_REFERENCE_H
#define SEGOPS_LIB_TARGET_REFERENCE_REFERENCE_H

#include "Builder/Emitter.h"
#include "Dialect/Internal/Internal.h"

#include "mlir/Dialect/Linalg/IR/Linalg.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"

namespace mlir::segops::reference {

Values lower(Emitter &e, KeyedReduceOp op);

inline Value insert(Emitter &e, Value element, Value tensor,
                    ArrayRef<Value> indices) {
  return tensor::InsertOp::create(e, element, tensor, indices);
}

inline Value fill(Emitter &e, Value element, Value tensor) {
  return linalg::FillOp::create(e, element, tensor).getResult(0);
}

/// A loop that carries one tensor.
inline Value update(Emitter &e, IndexOperand begin, IndexOperand end,
                    Value tensor, function_ref<Value(Index, Value)> body) {
  return e.fold(begin, end, tensor, [&](Index i, ValueRange carried) {
    return Values{body(i, carried[0])};
  })[0];
}

} // namespace mlir::segops::reference

#endif // SEGOPS_LIB_TARGET_REFERENCE_REFERENCE_H
