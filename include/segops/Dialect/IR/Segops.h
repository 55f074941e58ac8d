//===- Segops.h - The segops dialect, its type and its ops ------*- C++ -*-===//
//
// The ops of Ops.td are public. The rest are internal and may change.
//
//===----------------------------------------------------------------------===//

#ifndef SEGOPS_DIALECT_IR_SEGOPS_H
#define SEGOPS_DIALECT_IR_SEGOPS_H

#include "mlir/Bytecode/BytecodeOpInterface.h"
#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/IR/Builders.h"
#include "mlir/IR/BuiltinTypes.h"
#include "mlir/IR/Dialect.h"
#include "mlir/IR/OpImplementation.h"
#include "mlir/IR/PatternMatch.h"
#include "mlir/IR/SymbolTable.h"
#include "mlir/Interfaces/ControlFlowInterfaces.h"
#include "mlir/Interfaces/DestinationStyleOpInterface.h"
#include "mlir/Interfaces/InferTypeOpInterface.h"
#include "mlir/Interfaces/SideEffectInterfaces.h"

namespace mlir::segops {

/// What an op writes to when it stops the program with an error.
struct ErrorResource : SideEffects::Resource::Base<ErrorResource> {
  StringRef getName() final { return "segops.error"; }
};

/// An op that updates its first operand in place, and has `use_locking`.
template <typename OpTy>
struct Scatter : OpTrait::TraitBase<OpTy, Scatter> {};

/// On an upstream op: it needs no guard.
inline constexpr StringLiteral kInBoundsAttrName = "segops.in_bounds";

/// On an entry point: its encoded `runtime::Signature`.
inline constexpr StringLiteral kSignatureAttrName = "segops.signature";

/// On a parallel loop or its outlined body: what it writes through one captured
/// buffer, it never reaches through another.
inline constexpr StringLiteral kDisjointAttrName = "segops.disjoint_buffers";

/// On a `gpu.module` or its binary: the location and the message of each check
/// in its kernels, as pairs of strings, in the order of their numbers.
inline constexpr StringLiteral kChecksAttrName = "segops.checks";

/// The type of where `strings`, one or a tensor of them, begin or end.
inline Type getPositionsType(Type strings) {
  Type index = IndexType::get(strings.getContext());
  auto shaped = dyn_cast<ShapedType>(strings);
  return shaped ? shaped.clone(index) : index;
}

namespace detail {
void getPrimitiveEffects(
    Operation *op, SmallVectorImpl<MemoryEffects::EffectInstance> &effects);
void getPrimitiveSuccessors(Operation *op,
                            SmallVectorImpl<RegionSuccessor> &successors);
} // namespace detail
} // namespace mlir::segops

#include "segops/Dialect/IR/Dialect.h.inc"
#include "segops/Dialect/IR/Enums.h.inc"

#define GET_TYPEDEF_CLASSES
#include "segops/Dialect/IR/Types.h.inc"

#define GET_OP_CLASSES
#include "segops/Dialect/IR/Ops.h.inc"

namespace mlir::segops {

inline RankedTensorType getTensorType(Value value) {
  return cast<RankedTensorType>(value.getType());
}

/// Whether `type` is a string or a tensor of strings.
inline bool holdsStrings(Type type) {
  auto shaped = dyn_cast<ShapedType>(type);
  return isa<StringType>(shaped ? shaped.getElementType() : type);
}

inline bool touchesStrings(Operation *op) {
  return llvm::any_of(op->getOperandTypes(), holdsStrings) ||
         llvm::any_of(op->getResultTypes(), holdsStrings);
}

/// The `segops.yield` operands of a primitive's region.
inline OperandRange getYielded(Region &region) {
  return region.front().getTerminator()->getOperands();
}

} // namespace mlir::segops

#endif // SEGOPS_DIALECT_IR_SEGOPS_H
