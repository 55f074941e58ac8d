//===- BuilderTest.cpp - Tests of the builders that infer types -----------===//

#include "segops/Dialect/IR/Segops.h"

#include "mlir/AsmParser/AsmParser.h"
#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/IR/Verifier.h"
#include "mlir/Support/DebugStringHelper.h"

#include <gtest/gtest.h>

using namespace mlir;
using namespace mlir::segops;

namespace {
class Builders : public testing::Test {
protected:
  Builders() : b(UnknownLoc::get(&context), &context) {
    context.loadDialect<SegopsDialect>();
    module = ModuleOp::create(b.getLoc());
    b.setInsertionPointToStart(module->getBody());
  }

  Value any(StringRef type) {
    return UnrealizedConversionCastOp::create(b, parseType(type, &context),
                                              ValueRange())
        .getResult(0);
  }
  Value index(int64_t n) { return arith::ConstantIndexOp::create(b, n); }

  static std::string getTypes(Operation *op) {
    if (failed(verify(op)))
      return "invalid";
    return llvm::join(
        llvm::map_to_vector(op->getResultTypes(),
                            [](Type type) { return debugString(type); }),
        " ");
  }

  MLIRContext context;
  ImplicitLocOpBuilder b;
  OwningOpRef<ModuleOp> module;
};
} // namespace

TEST_F(Builders, SegmentOps) {
  Value ids = any("tensor<?x2xi32>");
  EXPECT_EQ(getTypes(UnsortedSegmentSqrtNOp::create(b, any("tensor<3x2x8xf16>"),
                                                    ids, index(5))),
            "tensor<5x8xf16>");
  auto join = UnsortedSegmentJoinOp::create(
      b, any("tensor<3x2x!segops.string>"), ids, any("index"), "-");
  EXPECT_EQ(getTypes(join), "tensor<?x!segops.string>");
  EXPECT_EQ(join.getSeparator(), "-");
}

TEST_F(Builders, ScatterMin) {
  auto op =
      ScatterMinOp::create(b, any("tensor<?x4xui8>"), any("tensor<2xi64>"),
                           any("tensor<ui8>"), true);
  EXPECT_EQ(getTypes(op), "tensor<?x4xui8>");
  EXPECT_TRUE(op.getUseLocking());
}

TEST_F(Builders, TakeAModeAndAFillValue) {
  Value table = any("tensor<3xf32>"), ids = any("tensor<2xi64>");
  Type type = RankedTensorType::get({2}, b.getF32Type());
  auto gather = GatherOp::create(b, type, table, ids, IndexMode::Drop,
                                 b.getF32FloatAttr(1));
  EXPECT_EQ(getTypes(gather), "tensor<2xf32>");
  EXPECT_EQ(cast<IndexedOpInterface>(*gather).getMode(), IndexMode::Drop);
  EXPECT_EQ(gather.getFillValue(), b.getF32FloatAttr(1));
  EXPECT_EQ(GatherOp::create(b, type, table, ids).getMode(), IndexMode::Error);
}

TEST_F(Builders, SparseOps) {
  Value indices = any("tensor<?x3xi64>"), values = any("tensor<?xi32>"),
        shape = any("tensor<?xi64>");
  EXPECT_EQ(getTypes(SparseBincountOp::create(b, indices, values, shape,
                                              index(7), any("tensor<0xf64>"))),
            "tensor<?x7xf64>");
  EXPECT_EQ(
      getTypes(SparseSplitOp::create(b, index(0), indices, values, shape, 2)),
      "tensor<?x3xi64> tensor<?x3xi64> tensor<?xi32> tensor<?xi32> "
      "tensor<3xi64> tensor<3xi64>");
}

TEST_F(Builders, BadOperandsGiveADiagnostic) {
  std::string messages;
  ScopedDiagnosticHandler handler(
      &context, [&](Diagnostic &error) { messages += error.str(); });
  EXPECT_EQ(getTypes(UnsortedSegmentSqrtNOp::create(
                b, any("tensor<3xf32>"), any("tensor<4xi32>"), index(1))),
            "invalid");
  EXPECT_TRUE(StringRef(messages).contains("[4], but found [3]")) << messages;
}
