//===- Types.h - Measuring and swapping element types -----------*- C++ -*-===//

#ifndef SEGOPS_LIB_BUILDER_TYPES_H
#define SEGOPS_LIB_BUILDER_TYPES_H

#include "mlir/IR/AttrTypeSubElements.h"
#include "mlir/IR/Operation.h"

namespace mlir::segops {

/// The bytes that an element of `type` takes in a memref.
int64_t getElementSize(Type type);

/// The signless form of an unsigned integer type; any other type as it is.
Type getSignless(Type type);

/// `f32` for `f16` and `bf16`; any other type as it is.
Type getArithmeticType(Type type);

/// Replaces each scalar type for which `replace` does not return null.
/// Constants keep their bits, so the new type must then be an integer of the
/// same width.
AttrTypeReplacer
getScalarTypeReplacer(const std::function<Type(Type)> &replace);

/// Applies that to everything under `root`.
void replaceScalarTypes(Operation *root,
                        const std::function<Type(Type)> &replace);

} // namespace mlir::segops

#endif // SEGOPS_LIB_BUILDER_TYPES_H
