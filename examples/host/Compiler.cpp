//===- Compiler.cpp - A compiler that keeps its own pipeline --------------===//
//
// Prints a program as LLVM IR. By this compiler's calling convention, a
// function returns no tensors: it lends each to the application, with
// `mini.output`.
//
//===----------------------------------------------------------------------===//

#include "segops/Pipelines/Pipelines.h"

#include "mlir/Dialect/Bufferization/IR/BufferizableOpInterface.h"
#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/InitAllExtensions.h"
#include "mlir/InitAllPasses.h"
#include "mlir/Parser/Parser.h"
#include "mlir/Pass/PassManager.h"
#include "mlir/Pass/PassRegistry.h"
#include "mlir/Support/DebugStringHelper.h"
#include "mlir/Target/LLVMIR/Dialect/All.h"
#include "mlir/Target/LLVMIR/Export.h"
#include "llvm/IR/Module.h"

using namespace mlir;
using namespace mlir::bufferization;

namespace {
/// `"mini.output"(%vector)` shows a vector to the application.
struct OutputOp : Op<OutputOp, OpTrait::ZeroResults, OpTrait::OneOperand> {
  using Op::Op;
  static StringRef getOperationName() { return "mini.output"; }
  static ArrayRef<StringRef> getAttributeNames() { return {}; }
};

/// It bufferizes to a call of the application's `output_<element type>`.
struct OutputModel
    : BufferizableOpInterface::ExternalModel<OutputModel, OutputOp> {
  bool bufferizesToMemoryRead(Operation *, OpOperand &,
                              const AnalysisState &) const {
    return true;
  }
  bool bufferizesToMemoryWrite(Operation *, OpOperand &,
                               const AnalysisState &) const {
    return false;
  }
  AliasingValueList getAliasingValues(Operation *, OpOperand &,
                                      const AnalysisState &) const {
    return {};
  }

  LogicalResult bufferize(Operation *op, RewriterBase &rewriter,
                          const BufferizationOptions &options,
                          BufferizationState &state) const {
    FailureOr<Value> buffer =
        getBuffer(rewriter, op->getOperand(0), options, state);
    if (failed(buffer))
      return failure();
    Type element = cast<MemRefType>(buffer->getType()).getElementType();
    auto callee = SymbolTable::lookupNearestSymbolFrom<func::FuncOp>(
        op, rewriter.getStringAttr("output_" + debugString(element)));
    if (!callee)
      return op->emitOpError("has no function for ") << element;
    Value view = rewriter.createOrFold<memref::CastOp>(
        op->getLoc(), callee.getArgumentTypes()[0], *buffer);
    rewriter.replaceOpWithNewOp<func::CallOp>(op, callee, view);
    return success();
  }
};

struct MiniDialect : Dialect {
  explicit MiniDialect(MLIRContext *context)
      : Dialect(getDialectNamespace(), context, TypeID::get<MiniDialect>()) {
    addOperations<OutputOp>();
    OutputOp::attachInterface<OutputModel>(*context);
  }
  static StringRef getDialectNamespace() { return "mini"; }
};
} // namespace

static constexpr const char *kBufferization = R"(
  one-shot-bufferize{bufferize-function-boundaries
                     function-boundary-type-conversion=identity-layout-map},
  canonicalize, cse, buffer-deallocation-pipeline)";

static constexpr const char *kLowering = R"(
  convert-bufferization-to-memref, convert-linalg-to-loops, memref-expand,
  convert-scf-to-openmp, convert-vector-to-scf, expand-strided-metadata,
  lower-affine, finalize-memref-to-llvm, convert-scf-to-cf,
  convert-vector-to-llvm, convert-to-llvm, reconcile-unrealized-casts)";

static LogicalResult lower(ModuleOp module) {
  segops::ExpandCPUOptions options;
  options.allocate = "allocateScratch";
  options.deallocate = "freeScratch";
  options.errorHandler = "reportError";

  auto pm = PassManager::on<ModuleOp>(module.getContext());
  segops::buildPreparePipeline(pm);
  if (failed(parsePassPipeline(kBufferization, pm)))
    return failure();
  segops::buildExpandCPUPipeline(pm, options);
  if (failed(parsePassPipeline(kLowering, pm)))
    return failure();
  return pm.run(module);
}

int main(int argc, char **argv) {
  if (argc != 2) {
    llvm::errs() << "usage: mini-compile FILE.mlir\n";
    return 2;
  }
  DialectRegistry registry;
  registry.insert<MiniDialect>();
  segops::registerDialects(registry);
  registerAllExtensions(registry);
  registerAllToLLVMIRTranslations(registry);
  registerAllPasses();
  MLIRContext context(registry);

  auto module = parseSourceFile<ModuleOp>(argv[1], &context);
  if (!module || failed(lower(*module)))
    return 1;
  llvm::LLVMContext llvmContext;
  std::unique_ptr<llvm::Module> code =
      translateModuleToLLVMIR(*module, llvmContext);
  if (!code)
    return 1;
  llvm::outs() << *code;
}
