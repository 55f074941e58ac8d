//===- Plugin.cpp - The dialect and its passes, for mlir-opt --------------===//

#include "segops/Pipelines/Pipelines.h"
#include "segops/Version.h"

#include "mlir/Tools/Plugins/DialectPlugin.h"
#include "mlir/Tools/Plugins/PassPlugin.h"

using namespace mlir;

extern "C" DialectPluginLibraryInfo mlirGetDialectPluginInfo() {
  return {
      MLIR_PLUGIN_API_VERSION, "Segops", segops::kVersion,
      [](DialectRegistry *registry) { segops::registerDialects(*registry); }};
}

extern "C" PassPluginLibraryInfo mlirGetPassPluginInfo() {
  return {MLIR_PLUGIN_API_VERSION, "Segops", segops::kVersion,
          segops::registerPassesAndPipelines};
}
