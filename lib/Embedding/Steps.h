//===- Steps.h - The steps from kernels to upstream dialects ----*- C++ -*-===//

#ifndef SEGOPS_LIB_EMBEDDING_STEPS_H
#define SEGOPS_LIB_EMBEDDING_STEPS_H

#include "Imports.h"

#include "Dialect/Internal/Internal.h"

#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"

namespace mlir::segops::host {

/// Runs `emit` at the start of the function that `e` is in.
Value emitAtEntry(Emitter &e, function_ref<Value()> emit);

inline void markAsGenerated(Operation *op) {
  op->setAttr(kGeneratedAttrName, UnitAttr::get(op->getContext()));
}

// Kernels.cpp

/// Whether `op` is a primitive, or a linalg op that is ours to lower.
bool becomesKernel(Operation *op);

// Allocations.cpp

/// Checks that the size of a `memref.alloc` or a `gpu.alloc` does not overflow,
/// and that it is not null.
void checkAllocation(Operation *op);

/// Makes `kernel` get its memory from the functions of these names.
void useAllocator(func::FuncOp kernel, Imports &imports, StringRef allocate,
                  StringRef deallocate);

// Tasks.cpp

/// The room for an error's text, with its NUL.
inline constexpr int64_t kMessageBytes = 256;

/// Room for one on the stack of the function that `e` is in.
Value emitMessageBuffer(Emitter &e);

/// Replaces `op` with an `scf.parallel`. If there is a `message`, the task
/// takes such a buffer and returns whether it succeeded. The result then says
/// whether they all did, and if not, `message` holds that of the lowest that
/// failed.
Value lowerLaunch(LaunchOp op, Imports &imports, Value message = nullptr);

} // namespace mlir::segops::host

#endif // SEGOPS_LIB_EMBEDDING_STEPS_H
