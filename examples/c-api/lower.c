// Runs a pipeline through MLIR's own C API, and prints what comes out.

#include "segops-c/Dialect.h"

#include "mlir-c/Pass.h"

#include <stdio.h>

static const char kProgram[] =
    "!v = tensor<?xi32>\n"
    "func.func @main(%ref: !v, %at: !v, %x: !v) -> !v {\n"
    "  %0 = segops.scatter_min %ref[%at], %x : !v, !v, !v -> !v\n"
    "  return %0 : !v\n"
    "}";

static void print(MlirStringRef text, void *file) {
  fwrite(text.data, 1, text.length, file);
}

int main(void) {
  mlirRegisterSegopsPasses();
  MlirDialectRegistry registry = mlirDialectRegistryCreate();
  mlirSegopsRegisterDialects(registry);
  MlirContext context =
      mlirContextCreateWithRegistry(registry, /*threadingEnabled=*/false);
  mlirDialectRegistryDestroy(registry);
  mlirDialectHandleLoadDialect(mlirGetDialectHandle__segops__(), context);

  MlirModule module =
      mlirModuleCreateParse(context, mlirStringRefCreateFromCString(kProgram));
  MlirPassManager pm = mlirPassManagerCreate(context);
  MlirStringRef pipeline =
      mlirStringRefCreateFromCString("builtin.module(segops-to-loops)");
  if (mlirModuleIsNull(module) ||
      mlirLogicalResultIsFailure(mlirParsePassPipeline(
          mlirPassManagerGetAsOpPassManager(pm), pipeline, print, stderr)) ||
      mlirLogicalResultIsFailure(
          mlirPassManagerRunOnOp(pm, mlirModuleGetOperation(module))))
    return 1;
  mlirOperationPrint(mlirModuleGetOperation(module), print, stdout);

  MlirType string = mlirSegopsStringTypeGet(context);
  if (mlirTypeIsASegopsString(string))
    mlirTypePrint(string, print, stdout);

  mlirPassManagerDestroy(pm);
  mlirModuleDestroy(module);
  mlirContextDestroy(context);
  return 0;
}
