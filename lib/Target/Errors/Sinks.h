//===- Sinks.h - Where the error of a failed check goes ---------*- C++ -*-===//

#ifndef SEGOPS_LIB_TARGET_ERRORS_SINKS_H
#define SEGOPS_LIB_TARGET_ERRORS_SINKS_H

#include "Builder/Emitter.h"
#include "Dialect/Internal/Internal.h"

#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/Dialect/GPU/IR/GPUDialect.h"

namespace mlir::segops::errors {

// Each lowers the checks under its op. `--segops-lower-errors` describes them.
void lowerToAsserts(Operation *root);
LogicalResult lowerToRuntime(ModuleOp module);
LogicalResult lowerToHandler(ModuleOp module, StringRef handler);
LogicalResult lowerToStatusRecord(gpu::GPUModuleOp kernels);
LogicalResult lowerToReadBack(func::FuncOp kernel);

// What those two have in common.

/// What a kernel knows of its status record. Only the runtime's has an `alarm`.
struct StatusRecord {
  Value address, launch, alarm, counters;
};

struct DeviceCheck {
  Location loc;
  StringAttr message;
  size_t numArguments;
};

/// Lowers the attempts and arrivals in the unstructured body of a kernel or of
/// a launch. Each check is numbered by its place in `checks`.
LogicalResult reportToRecord(Region &body, const StatusRecord &record,
                             SmallVectorImpl<DeviceCheck> &checks);

// What the sinks that branch have in common.

/// Splits the block after `op`. Unless `condition` holds, which is expected,
/// control goes to `otherwise` with `arguments`.
void continueOnlyIf(Operation *op, Value condition, Block *otherwise,
                    ValueRange arguments = {});

/// Replaces `check` with such a branch.
void replaceWithBranch(CheckOp check, Block *otherwise,
                       ValueRange arguments = {});

/// Lowers to branches the `scf` ops under `root` that `isChosen` picks, and no
/// others.
LogicalResult flatten(Operation *root,
                      function_ref<bool(Operation *)> isChosen);

/// Appends a result to `func`, which says that it has succeeded.
void addStatus(func::FuncOp func);

/// Returns from `func` with no meaningful results, and false as its status if
/// it has one.
void emitFailedReturn(ImplicitLocOpBuilder &b, func::FuncOp func,
                      bool hasStatus);

} // namespace mlir::segops::errors

#endif // SEGOPS_LIB_TARGET_ERRORS_SINKS_H
