//===- Dialect.cpp - The dialect, for MLIR's C API ------------------------===//

#include "segops-c/Dialect.h"

#include "segops/Dialect/IR/Segops.h"
#include "segops/Pipelines/Pipelines.h"

#include "mlir/CAPI/IR.h"
#include "mlir/CAPI/Pass.h"
#include "mlir/CAPI/Registration.h"
#include "mlir/CAPI/Utils.h"

using namespace mlir;

MLIR_DEFINE_CAPI_DIALECT_REGISTRATION(Segops, segops, segops::SegopsDialect)

void mlirSegopsRegisterDialects(MlirDialectRegistry registry) {
  segops::registerDialects(*unwrap(registry));
}

void mlirRegisterSegopsPasses() { segops::registerPassesAndPipelines(); }

void mlirSegopsAddPreparePipeline(MlirOpPassManager pm) {
  segops::buildPreparePipeline(*unwrap(pm));
}

MlirLogicalResult mlirSegopsAddExpandCPUPipeline(MlirOpPassManager pm,
                                                 MlirStringRef options,
                                                 MlirStringCallback onError,
                                                 void *userData) {
  detail::CallbackOstream errors(onError, userData);
  segops::ExpandCPUOptions parsed;
  if (failed(parsed.parseFromString(unwrap(options), errors)))
    return mlirLogicalResultFailure();
  segops::buildExpandCPUPipeline(*unwrap(pm), parsed);
  return mlirLogicalResultSuccess();
}

MlirType mlirSegopsStringTypeGet(MlirContext context) {
  unwrap(context)->getOrLoadDialect<segops::SegopsDialect>();
  return wrap(segops::StringType::get(unwrap(context)));
}

bool mlirTypeIsASegopsString(MlirType type) {
  return isa<segops::StringType>(unwrap(type));
}
