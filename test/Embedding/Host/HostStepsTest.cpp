//===- HostStepsTest.cpp - The steps for hosts, by MLIR's C API -----------===//

#include "segops-c/Dialect.h"

#include "mlir/CAPI/IR.h"
#include "mlir/CAPI/Pass.h"
#include "mlir/CAPI/Support.h"
#include "mlir/Dialect/Bufferization/Transforms/Passes.h"
#include "mlir/Parser/Parser.h"
#include "mlir/Support/DebugStringHelper.h"

#include <gtest/gtest.h>

using namespace mlir;

static constexpr const char *kProgram = R"(
!v = tensor<?xi32>
func.func @main(%ref: !v, %at: !v, %x: !v) -> !v {
  %0 = segops.scatter_min %ref[%at], %x : !v, !v, !v -> !v
  return %0 : !v
})";

static bool addExpansion(OpPassManager &pm, StringRef options,
                         std::string &errors) {
  auto append = [](MlirStringRef text, void *errors) {
    *static_cast<std::string *>(errors) += unwrap(text);
  };
  return mlirLogicalResultIsSuccess(mlirSegopsAddExpandCPUPipeline(
      wrap(&pm), wrap(options), append, &errors));
}

TEST(HostSteps, LowerAroundAHostsBufferization) {
  DialectRegistry registry;
  mlirSegopsRegisterDialects(wrap(&registry));
  MLIRContext context(registry, MLIRContext::Threading::DISABLED);
  auto module = parseSourceString<ModuleOp>(kProgram, &context);
  PassManager pm(&context);
  OpPassManager &passes = pm;
  std::string errors;
  mlirSegopsAddPreparePipeline(wrap(&passes));
  pm.addPass(bufferization::createOneShotBufferizePass());
  ASSERT_TRUE(addExpansion(pm, "threads=2 error-handler=complain", errors));
  ASSERT_TRUE(succeeded(pm.run(*module)));
  std::string text = debugString(*module);
  EXPECT_TRUE(StringRef(text).contains("llvm.call @complain("));
  EXPECT_FALSE(StringRef(text).contains("segops_internal"));
}

TEST(HostSteps, RefuseAnUnknownOption) {
  OpPassManager pm;
  std::string errors;
  EXPECT_FALSE(addExpansion(pm, "cores=2", errors));
  EXPECT_TRUE(StringRef(errors).contains("cores")) << errors;
  EXPECT_TRUE(pm.empty());
}
