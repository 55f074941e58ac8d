//===- Parse.cpp - From a file to a module that can be compiled -----------===//

#include "Parse.h"

#include "Source.h"

#include "Frontend/StableHLO/Stubs.h"
#include "Pipelines/Internal.h"

#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/Dialect/LLVMIR/LLVMDialect.h"
#include "mlir/Parser/Parser.h"
#include "mlir/Pass/PassManager.h"
#include "llvm/ADT/StringSwitch.h"
#include "llvm/Support/Regex.h"

using namespace mlir;
using namespace mlir::segops;

void segops::registerReadableDialects(DialectRegistry &registry) {
  registerDialects(registry);
  registerStableHLOStubs(registry);
  registerTensorFlowStubs(registry);
}

/// Bytecode and IR from a builder have no brackets to count. This must not
/// recurse itself.
LogicalResult segops::checkNesting(ModuleOp module) {
  SmallVector<std::pair<Operation *, int64_t>> pending = {{module, 0}};
  while (!pending.empty()) {
    auto [op, depth] = pending.pop_back_val();
    if (depth > kMaxNesting)
      return emitError(op->getLoc())
             << "regions nest more than " << kMaxNesting << " deep";
    for (Region &region : op->getRegions())
      for (Operation &inner : region.getOps())
        if (inner.getNumRegions() > 0)
          pending.emplace_back(&inner, depth + 1);
  }
  return success();
}

/// The dialect that an error of the parser says is missing, or nothing. Its own
/// advice is a flag that could not help.
static std::optional<std::string> findMissingDialect(StringRef error) {
  for (StringRef pattern :
       {"^Dialect `([^']+)' not found", "^dialect '([^']+)' is unknown",
        "^operation being parsed with an unregistered dialect()",
        "^`?[!#]\"?([A-Za-z0-9_]+).* created with unregistered dialect"})
    if (SmallVector<StringRef> groups;
        llvm::Regex(pattern).match(error, &groups))
      return groups[1].str();
  return std::nullopt;
}

static std::string describeMissingDialect(StringRef name) {
  StringRef advice =
      llvm::StringSwitch<StringRef>(name)
          .Cases({"torch", "torch_c"},
                 "Have torch-mlir lower it, with the output type "
                 "\"linalg-on-tensors\" or \"stablehlo\"")
          .Case("onnx", "Lower it to linalg or to StableHLO first")
          .Case("mhlo", "Convert it with `--hlo-legalize-to-stablehlo`")
          .Case("sdy", "Export the program for one device, with no shardings")
          .Default("It reads upstream's dialects, StableHLO and TensorFlow's; "
                   "lower the others to those");
  return ((name.empty() ? Twine("this op is of a dialect")
                        : "the program has the dialect '" + name + "',") +
          " which segops does not read. " + advice)
      .str();
}

/// The output of our own pipelines has lost the signatures that a caller needs.
static LogicalResult refuseLowered(ModuleOp module) {
  StringRef advice = " segops compiles from the start, so give it the program "
                     "that this was lowered from";
  if (!module.getOps<LLVM::LLVMFuncOp>().empty() &&
      module.getOps<func::FuncOp>().empty())
    return emitError(module.getLoc())
           << "the program has been lowered to the LLVM dialect." << advice;
  if (auto stage = module->getAttrOfType<StringAttr>(kStageAttrName))
    return emitError(module.getLoc())
           << "the program is the output of --segops-to-" << stage.getValue()
           << "." << advice;
  return success();
}

static LogicalResult importIfExported(ModuleOp module) {
  MLIRContext *context = module.getContext();
  PassManager pm(context);
  if (module->hasAttr("tf.versions"))
    buildImportTensorFlowPipeline(pm);
  // The parser loads a dialect when it meets one of its ops.
  if (llvm::any_of(stablehlo::kDialects, [&](StringRef name) {
        return context->getLoadedDialect(name);
      }))
    buildImportStableHLOPipeline(pm);
  return success(pm.empty() || (succeeded(checkNesting(module)) &&
                                succeeded(pm.run(module))));
}

OwningOpRef<ModuleOp> segops::parseProgram(const llvm::SourceMgr &sources,
                                           MLIRContext &context) {
  OwningOpRef<ModuleOp> module;
  std::optional<std::pair<Location, std::string>> missing;
  {
    ScopedDiagnosticHandler handler(&context, [&](Diagnostic &diagnostic) {
      if (auto name = findMissingDialect(diagnostic.str()); name && !missing)
        missing = {diagnostic.getLocation(), *name};
      return success(missing.has_value());
    });
    module = parseSourceFile<ModuleOp>(sources, &context);
  }
  if (missing)
    emitError(missing->first, describeMissingDialect(missing->second));
  if (!module || failed(refuseLowered(*module)) ||
      failed(importIfExported(*module)))
    return nullptr;
  return module;
}
