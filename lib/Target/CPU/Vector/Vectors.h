//===- Vectors.h - Vectors of real or complex numbers -----------*- C++ -*-===//
//
// MLIR's vectors cannot hold complex numbers. So a vector of those is one of
// twice as many reals, with the two parts of each side by side, as in memory.
//
//===----------------------------------------------------------------------===//

#ifndef SEGOPS_LIB_TARGET_CPU_VECTOR_VECTORS_H
#define SEGOPS_LIB_TARGET_CPU_VECTOR_VECTORS_H

#include "Builder/Emitter.h"

namespace mlir::segops::cpu {

Value emitBroadcast(Emitter &e, Value number, int64_t lanes);

/// These reach neighbouring elements of the last dimension.
Value emitVectorLoad(Emitter &e, Value memref, ArrayRef<Value> indices,
                     int64_t lanes);
void emitVectorStore(Emitter &e, Value vector, Value memref,
                     ArrayRef<Value> indices);

/// `complex.add`, `create`, `re` or `im`, on vectors.
Value emitComplexOp(Emitter &e, Operation *op, ValueRange operands);

} // namespace mlir::segops::cpu

#endif // SEGOPS_LIB_TARGET_CPU_VECTOR_VECTORS_H
