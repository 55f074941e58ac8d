//===- Dialect.h - The dialect, for MLIR's C API ------------------*- C -*-===//
//
// In Segops::CAPIDialect, which uses the MLIR of the program that links it.
//
//===----------------------------------------------------------------------===//

#ifndef SEGOPS_C_DIALECT_H
#define SEGOPS_C_DIALECT_H

#include "mlir-c/IR.h"
#include "mlir-c/Pass.h"

#ifdef __cplusplus
extern "C" {
#endif

/// Enough to parse, verify and print.
MLIR_DECLARE_CAPI_DIALECT_REGISTRATION(Segops, segops);

/// Adds the dialect, and all that its pipelines need.
MLIR_CAPI_EXPORTED void
mlirSegopsRegisterDialects(MlirDialectRegistry registry);

/// Makes the pipelines known by name, as to `mlirParsePassPipeline`.
MLIR_CAPI_EXPORTED void mlirRegisterSegopsPasses(void);

/// Adds `--segops-prepare` to a pipeline on modules.
MLIR_CAPI_EXPORTED void mlirSegopsAddPreparePipeline(MlirOpPassManager pm);

/// Likewise `--segops-expand-cpu`, with options as in "threads=4". If they do
/// not parse, it tells `onError` why and adds nothing.
MLIR_CAPI_EXPORTED MlirLogicalResult
mlirSegopsAddExpandCPUPipeline(MlirOpPassManager pm, MlirStringRef options,
                               MlirStringCallback onError, void *userData);

MLIR_CAPI_EXPORTED MlirType mlirSegopsStringTypeGet(MlirContext context);
MLIR_CAPI_EXPORTED bool mlirTypeIsASegopsString(MlirType type);

#ifdef __cplusplus
}
#endif

#endif // SEGOPS_C_DIALECT_H
