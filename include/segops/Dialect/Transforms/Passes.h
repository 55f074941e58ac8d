//===- Passes.h - Passes that stay on tensors -------------------*- C++ -*-===//
//
// Internal: embedders use the pipelines of segops/Pipelines/Pipelines.h.
//
//===----------------------------------------------------------------------===//

#ifndef SEGOPS_DIALECT_TRANSFORMS_PASSES_H
#define SEGOPS_DIALECT_TRANSFORMS_PASSES_H

#include "segops/Dialect/IR/Segops.h"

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

namespace mlir::segops {

#define GEN_PASS_DECL
#define GEN_PASS_REGISTRATION
#include "segops/Dialect/Transforms/Passes.h.inc"

/// Teaches One-Shot Bufferize the primitives and `segops.publish`.
void registerBufferizableOpInterfaceExternalModels(DialectRegistry &registry);

} // namespace mlir::segops

#endif // SEGOPS_DIALECT_TRANSFORMS_PASSES_H
