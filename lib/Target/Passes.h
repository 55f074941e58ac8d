//===- Passes.h - Passes that lower the primitives --------------*- C++ -*-===//

#ifndef SEGOPS_LIB_TARGET_PASSES_H
#define SEGOPS_LIB_TARGET_PASSES_H

#include "Dialect/Internal/Internal.h"

#include "mlir/Dialect/Affine/IR/AffineOps.h"
#include "mlir/Dialect/Bufferization/IR/Bufferization.h"
#include "mlir/Dialect/Complex/IR/Complex.h"
#include "mlir/Dialect/ControlFlow/IR/ControlFlowOps.h"
#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/Dialect/GPU/IR/GPUDialect.h"
#include "mlir/Dialect/LLVMIR/LLVMDialect.h"
#include "mlir/Dialect/Linalg/IR/Linalg.h"
#include "mlir/Dialect/Math/IR/Math.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/Dialect/UB/IR/UBOps.h"
#include "mlir/Dialect/Vector/IR/VectorOps.h"
#include "mlir/IR/BuiltinOps.h"
#include "mlir/Pass/Pass.h"

namespace mlir::segops {

enum class ErrorSink : uint8_t { Runtime, Device, ReadBack, Handler, Assert };

#define GEN_PASS_DECL
#define GEN_PASS_REGISTRATION
#include "Target/Passes.h.inc"

} // namespace mlir::segops

#endif // SEGOPS_LIB_TARGET_PASSES_H
