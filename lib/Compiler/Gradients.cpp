//===- Gradients.cpp - Differentiating a program as text ------------------===//

#include "Gradients.h"

#include "Context.h"
#include "ForkGuard.h"
#include "Runtime/Call/Module.h"
#include "Source.h"
#include "Transforms/Passes.h"

#include "mlir/Dialect/Tensor/IR/Tensor.h"
#include "mlir/Parser/Parser.h"
#include "mlir/Support/DebugStringHelper.h"
#include "llvm/Support/FormatVariadic.h"
#include "llvm/Support/JSON.h"

using namespace mlir;
using namespace mlir::segops;
namespace json = llvm::json;

static json::Array describeSaved(func::FuncOp forward, unsigned numResults) {
  json::Array saved;
  for (unsigned number : llvm::seq(numResults, forward.getNumResults())) {
    auto type = cast<RankedTensorType>(forward.getResultTypes()[number]);
    ArrayRef<int64_t> sources =
        cast<DenseI64ArrayAttr>(forward.getResultAttr(number, kSizesAttrName));
    json::Array sizes;
    for (int64_t size : type.getShape()) {
      if (ShapedType::isStatic(size)) {
        sizes.push_back(size);
        continue;
      }
      sizes.push_back(json::Array(sources.take_front(2)));
      sources = sources.drop_front(2);
    }
    saved.push_back(json::Array{
        runtime::findElementType(debugString(type.getElementType())),
        std::move(sizes)});
  }
  return saved;
}

/// Leaves only the arguments that `backward` reads, so that a framework keeps
/// no more alive than it must. Returns where each comes from.
static json::Array prune(func::FuncOp backward) {
  json::Array inputs;
  Block &block = backward.front();
  unsigned count = block.getNumArguments();
  // The new number of each argument that stays, by its old one.
  DenseMap<int64_t, int64_t> kept;
  for (unsigned number : llvm::seq(count)) {
    BlockArgument old = block.getArgument(number);
    auto readsSize = [](Operation *user) {
      auto read = dyn_cast<tensor::DimOp>(user);
      return read && read.getConstantIndex();
    };
    if (!llvm::all_of(old.getUsers(), readsSize)) {
      old.replaceAllUsesWith(block.addArgument(old.getType(), old.getLoc()));
      kept[number] = std::ssize(inputs);
      inputs.push_back(number);
    }
    DenseMap<int64_t, Value> sizes;
    for (Operation *user : llvm::to_vector(old.getUsers())) {
      auto read = cast<tensor::DimOp>(user);
      int64_t dim = read.getConstantIndex().value_or(0);
      Value &size = sizes[dim];
      if (!size) {
        size = block.addArgument(read.getType(), old.getLoc());
        inputs.push_back(json::Array{number, dim});
      }
      IRRewriter(user).replaceOp(user, size);
    }
  }
  SmallVector<IntegerAttr> links =
      llvm::map_to_vector(llvm::seq(count), [&](unsigned number) {
        return backward.getArgAttrOfType<IntegerAttr>(number, kIdsAttrName);
      });
  block.eraseArguments(0, count);
  backward.removeArgAttrsAttr();
  Builder b(backward);
  backward.setType(
      b.getFunctionType(block.getArgumentTypes(), backward.getResultTypes()));
  for (auto [old, number] : kept)
    if (links[old] && kept.contains(links[old].getInt()))
      backward.setArgAttr(number, kIdsAttrName,
                          b.getI64IntegerAttr(kept.at(links[old].getInt())));
  return inputs;
}

static std::string printAsMain(func::FuncOp func) {
  func.setName("main");
  std::string text;
  llvm::raw_string_ostream stream(text);
  func.print(stream, OpPrintingFlags().useLocalScope());
  return text;
}

static FailureOr<json::Object>
differentiate(MLIRContext &context, StringRef source, StringRef options) {
  auto module = parseSourceString<ModuleOp>(source, &context);
  std::unique_ptr<Pass> pass = createDifferentiatePass();
  if (!module ||
      failed(pass->initializeOptions(options, [&](const Twine &text) {
        return emitError(module->getLoc(), text);
      })))
    return failure();
  PassManager pm(&context);
  pm.addPass(std::move(pass));
  if (failed(pm.run(*module)))
    return failure();
  SymbolTable symbols(*module);
  unsigned numResults = symbols.lookup<func::FuncOp>("main").getNumResults();
  auto forward = symbols.lookup<func::FuncOp>("main_forward");
  auto backward = symbols.lookup<func::FuncOp>("main_backward");
  return json::Object{{"saved", describeSaved(forward, numResults)},
                      {"inputs", prune(backward)},
                      {"forward", printAsMain(forward)},
                      {"backward", printAsMain(backward)}};
}

SegopsError *segopsDifferentiate(const char *source, const char *options,
                                 void (*receive)(void *, const char *),
                                 void *receiver) {
  std::string text;
  std::optional<runtime::Message> error;
  runOnLargeStack([&] {
    ForkGuard forkGuard;
    error = withOwnContext([&](MLIRContext &context) {
      FailureOr<json::Object> found = differentiate(context, source, options);
      if (succeeded(found))
        text = llvm::formatv("{0}", json::Value(std::move(*found)));
      return LogicalResult(found);
    });
  });
  if (error)
    return runtime::exportError(*error);
  receive(receiver, text.c_str());
  return nullptr;
}
