//===- Passes.h - Passes that stay on tensors -------------------*- C++ -*-===//

#ifndef SEGOPS_LIB_TRANSFORMS_PASSES_H
#define SEGOPS_LIB_TRANSFORMS_PASSES_H

#include "Dialect/Internal/Internal.h"

#include "mlir/Dialect/Affine/IR/AffineOps.h"
#include "mlir/Dialect/Bufferization/IR/Bufferization.h"
#include "mlir/Dialect/Complex/IR/Complex.h"
#include "mlir/Dialect/ControlFlow/IR/ControlFlowOps.h"
#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/Dialect/LLVMIR/LLVMDialect.h"
#include "mlir/Dialect/Linalg/IR/Linalg.h"
#include "mlir/Dialect/Math/IR/Math.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/Dialect/UB/IR/UBOps.h"
#include "mlir/Dialect/Vector/IR/VectorOps.h"
#include "mlir/IR/BuiltinOps.h"
#include "mlir/Pass/Pass.h"
#include "mlir/Pass/PassManager.h"

namespace mlir::segops {

#define GEN_PASS_DECL
#define GEN_PASS_REGISTRATION
#include "Transforms/Passes.h.inc"

/// Teaches One-Shot Bufferize the internal ops.
void registerBufferizableOpInterfaceExternalModels(DialectRegistry &registry);

/// Lets `gather` be tiled, and fused into a tile of its consumer.
void registerTilingInterfaceExternalModels(DialectRegistry &registry);

/// Tells the value bounds analysis the sizes of the public ops' results.
void registerValueBoundsOpInterfaceExternalModels(DialectRegistry &registry);

/// What `--segops-flatten-modules` does.
LogicalResult flattenModules(ModuleOp module);

} // namespace mlir::segops

#endif // SEGOPS_LIB_TRANSFORMS_PASSES_H
