//===- Internal.h - The internal dialect and its ops ------------*- C++ -*-===//

#ifndef SEGOPS_LIB_DIALECT_INTERNAL_INTERNAL_H
#define SEGOPS_LIB_DIALECT_INTERNAL_INTERNAL_H

#include "Inputs.h"

#include "segops/Dialect/IR/Segops.h"

#include "mlir/Interfaces/ViewLikeInterface.h"

namespace mlir::segops {

/// On an upstream op: it needs no guard.
inline constexpr StringLiteral kInBoundsAttrName = "segops.in_bounds";

/// On an op, while a pipeline for hosts runs: it is the host's, and must stay
/// as it is unless it fuses.
inline constexpr StringLiteral kHostAttrName = "segops.host";

/// On an op that the steps for hosts have made among the host's, and have yet
/// to lower. A linalg op becomes a kernel; if the host drops its mark, the host
/// lowers it.
inline constexpr StringLiteral kGeneratedAttrName = "segops.generated";

/// On a function: its arguments and results are on the device.
inline constexpr StringLiteral kOnDeviceAttrName = "segops.on_device";

/// On a call: which of its results are on the device.
inline constexpr StringLiteral kDeviceResultsAttrName = "segops.device_results";

/// On a linalg op that only checks a grouping: "offsets", or "order" if its one
/// check takes an element of that and the number of rows.
inline constexpr StringLiteral kChecksGroupingAttrName =
    "segops.checks_grouping";

/// The label of the pattern that drops a scatter with no indices.
inline constexpr StringLiteral kEmptyScatterLabel = "segops-empty-scatter";

/// On an entry point: its encoded `runtime::Signature`.
inline constexpr StringLiteral kSignatureAttrName = "segops.signature";

/// On an argument that holds the offsets of a grouping: the number of the
/// argument with the ids that it was made from, so that a gradient need not
/// find them again, and a reduction can read them where that is faster.
inline constexpr StringLiteral kIdsAttrName = "segops.ids";

/// On a result that `--segops-differentiate` saves: for each dynamic size, the
/// argument and its dimension that give it. The dimension of an `index` is 0.
inline constexpr StringLiteral kSizesAttrName = "segops.sizes";

/// On a parallel loop or its outlined body: what it writes through one captured
/// buffer, it never reaches through another.
inline constexpr StringLiteral kDisjointAttrName = "segops.disjoint_buffers";

/// On a function that holds one primitive or one linalg op, or a part of one.
/// Several ops may share it, so it reports errors at the place of its call.
inline constexpr StringLiteral kKernelAttrName = "segops.kernel";

/// On such a function: the name of the CPU strategy for its `keyed_reduce`.
/// On a module: that of the GPU strategy to force.
inline constexpr StringLiteral kStrategyAttrName = "segops.strategy";

/// On a check in such a function: the place to report, instead of the call's.
inline constexpr StringLiteral kWhereAttrName = "segops.where";

/// On a kernel that is compiled only once it is reached: its definition, as
/// text.
inline constexpr StringLiteral kDeferredAttrName = "segops.deferred";

/// On such a kernel: it is compiled for each value of its last argument, which
/// is the width of its rows.
inline constexpr StringLiteral kPerWidthAttrName = "segops.per_width";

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

#include "Dialect/Internal/Dialect.h.inc"
#include "Dialect/Internal/Enums.h.inc"
#include "Dialect/Internal/Interfaces.h.inc"

#define GET_OP_CLASSES
#include "Dialect/Internal/Ops.h.inc"

namespace mlir::segops {

inline RankedTensorType getTensorType(Value value) {
  return cast<RankedTensorType>(value.getType());
}

inline bool isKernel(Operation *func) { return func->hasAttr(kKernelAttrName); }

inline bool isHostOp(Operation *op) { return op->hasAttr(kHostAttrName); }

/// Whether `op` is of the public dialect or of the internal one.
inline bool isSegopsOp(Operation *op) {
  return isa_and_present<SegopsDialect, SegopsInternalDialect>(
      op->getDialect());
}

inline bool isPrimitive(Operation *op) {
  return isa<KeyedReduceOp, MapItemsOp, GroupByOp, ScanOp, CopySpansOp,
             GroupSpansOp, GroupedProductOp>(op);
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

/// The argument that `kIdsAttrName` names on `offsets`, or null.
Value findLinkedIds(Value offsets);

/// The `segops.yield` operands of a primitive's region.
inline OperandRange getYielded(Region &region) {
  return region.front().getTerminator()->getOperands();
}

/// The ops directly in `region` that `values` are computed by.
SetVector<Operation *> getNeededOps(Region &region, ValueRange values);

/// Whether `value` is computed from `argument`, within the argument's region.
bool dependsOn(Value value, BlockArgument argument);

} // namespace mlir::segops

#endif // SEGOPS_LIB_DIALECT_INTERNAL_INTERNAL_H
