//===- Toy.cpp - A compiler that lowers its own op to segops --------------===//

#include "segops/Compiler/Compile.h"
#include "segops/Dialect/IR/Segops.h"
#include "segops/Pipelines/Pipelines.h"

#include "mlir/Parser/Parser.h"
#include "mlir/Transforms/WalkPatternRewriteDriver.h"

using namespace mlir;

namespace {
/// `toy.cheapest(budgets, items, prices)` lowers each budget to its item's
/// price.
struct CheapestOp
    : Op<CheapestOp, OpTrait::OneResult, OpTrait::NOperands<3>::Impl> {
  using Op::Op;
  static StringRef getOperationName() { return "toy.cheapest"; }
  static ArrayRef<StringRef> getAttributeNames() { return {}; }
};

struct ToyDialect : Dialect {
  explicit ToyDialect(MLIRContext *context)
      : Dialect(getDialectNamespace(), context, TypeID::get<ToyDialect>()) {
    context->loadDialect<segops::SegopsDialect>();
    addOperations<CheapestOp>();
  }
  static StringRef getDialectNamespace() { return "toy"; }
};
} // namespace

static LogicalResult lowerCheapest(CheapestOp op, PatternRewriter &rewriter) {
  rewriter.replaceOpWithNewOp<segops::ScatterMinOp>(op, op->getResultTypes(),
                                                    op->getOperands());
  return success();
}

static constexpr const char *kProgram = R"(
!v = tensor<?xi32>
func.func @main(%budgets: !v, %items: !v, %prices: !v) -> !v {
  %0 = "toy.cheapest"(%budgets, %items, %prices) : (!v, !v, !v) -> !v
  return %0 : !v
})";

int main() {
  DialectRegistry registry;
  registry.insert<ToyDialect>();
  segops::registerDialects(registry);
  MLIRContext context(registry);
  OwningOpRef<ModuleOp> module =
      parseSourceString<ModuleOp>(kProgram, &context);
  if (!module)
    return 1;
  RewritePatternSet patterns(&context);
  patterns.add(lowerCheapest);
  walkAndApplyPatterns(*module, std::move(patterns));

  // This runs the pipeline of --segops-to-llvm, and then the JIT.
  std::shared_ptr<const SegopsModule> compiled = segops::compile(*module);
  if (!compiled)
    return 1;

  const int64_t length = 3;
  int32_t budgets[] = {9, 9, 9}, items[] = {2, 0, 2}, prices[] = {7, 4, 5};
  auto view = [&](int32_t *data) {
    SegopsTensor tensor{};
    tensor.type = SegopsI32;
    tensor.rank = 1;
    tensor.sizes = &length;
    tensor.data = data;
    return tensor;
  };
  SegopsTensor arguments[] = {view(budgets), view(items), view(prices)}, result;
  if (SegopsError *error =
          segopsInvoke(segopsFindFunction(compiled.get(), "main"), nullptr,
                       arguments, 3, &result, 1)) {
    llvm::errs() << error->message << "\n";
    segopsReleaseError(error);
    return 1;
  }
  llvm::interleaveComma(ArrayRef(static_cast<int32_t *>(result.data), length),
                        llvm::outs());
  llvm::outs() << "\n";
  segopsReleaseTensor(&result);
}
