//===- segops-lsp-server.cpp - A language server for .mlir files ----------===//

#include "segops/Pipelines/Pipelines.h"

#include "mlir/IR/DialectRegistry.h"
#include "mlir/InitAllExtensions.h"
#include "mlir/Tools/mlir-lsp-server/MlirLspServerMain.h"

int main(int argc, char **argv) {
  mlir::DialectRegistry registry;
  mlir::segops::registerDialects(registry);
  mlir::registerAllExtensions(registry);
  return failed(mlir::MlirLspServerMain(argc, argv, registry));
}
