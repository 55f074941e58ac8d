//===- Polynomials.h - Functions such as exp, in vectors --------*- C++ -*-===//

#ifndef SEGOPS_LIB_TARGET_CPU_VECTOR_POLYNOMIALS_H
#define SEGOPS_LIB_TARGET_CPU_VECTOR_POLYNOMIALS_H

#include "Builder/Emitter.h"

namespace mlir::segops::cpu {

/// Whether `body` has a function that will be approximated, such as an `exp`.
bool hasPolynomials(Block &body);

/// A loop of up to `kBlockLength` steps that must run in order, as updates of a
/// table must. Its polynomials are computed beforehand, in vectors, so what
/// they read must be in range from the start. Only for use in a task.
void forEachInOrder(Emitter &e, IndexOperand count,
                    function_ref<void(Index)> body);

} // namespace mlir::segops::cpu

#endif // SEGOPS_LIB_TARGET_CPU_VECTOR_POLYNOMIALS_H
