//===- Rewrites.cpp - Rewriting a program for a framework -----------------===//

#include "Rewrites.h"

#include "Context.h"
#include "ForkGuard.h"
#include "Runtime/Call/Module.h"
#include "Source.h"
#include "Transforms/EntryPoints/Variables.h"
#include "Transforms/Motion/ExpectedSizes.h"
#include "Transforms/Passes.h"

#include "mlir/AsmParser/AsmParser.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"
#include "mlir/IR/TypeUtilities.h"
#include "mlir/Parser/Parser.h"
#include "mlir/Support/DebugStringHelper.h"
#include "mlir/Transforms/RegionUtils.h"
#include "llvm/Support/FormatVariadic.h"
#include "llvm/Support/JSON.h"

using namespace mlir;
using namespace mlir::segops;
namespace json = llvm::json;

/// The results of `func` from number `first` on.
static json::Array describeResults(func::FuncOp func, unsigned first) {
  json::Array results;
  for (unsigned number : llvm::seq(first, func.getNumResults())) {
    auto type = cast<RankedTensorType>(func.getResultTypes()[number]);
    ArrayRef<int64_t> sources;
    if (auto known =
            func.getResultAttrOfType<DenseI64ArrayAttr>(number, kSizesAttrName))
      sources = known;
    json::Array sizes;
    for (int64_t size : type.getShape()) {
      if (ShapedType::isStatic(size)) {
        sizes.push_back(size);
      } else if (sources.empty()) {
        sizes.push_back(nullptr);
      } else {
        sizes.push_back(json::Array(sources.take_front(2)));
        sources = sources.drop_front(2);
      }
    }
    results.push_back(json::Array{
        runtime::findElementType(debugString(type.getElementType())),
        std::move(sizes)});
  }
  return results;
}

/// Leaves only the arguments that `backward` reads, so that a framework keeps
/// no more alive than it must. Returns where each comes from.
static json::Array prune(func::FuncOp backward) {
  json::Array inputs;
  Block &block = backward.front();
  unsigned count = block.getNumArguments();
  // The new number of each argument that stays, by its old one.
  DenseMap<int64_t, int64_t> kept;
  DenseMap<int64_t, ArrayRef<int64_t>> expected;
  for (unsigned number : llvm::seq(count)) {
    BlockArgument old = block.getArgument(number);
    ArrayRef<int64_t> hint;
    if (auto sizes = backward.getArgAttrOfType<DenseI64ArrayAttr>(
            number, kExpectedSizesAttrName))
      hint = sizes;
    auto readsSize = [](Operation *user) {
      auto read = dyn_cast<tensor::DimOp>(user);
      return read && read.getConstantIndex();
    };
    if (!llvm::all_of(old.getUsers(), readsSize)) {
      old.replaceAllUsesWith(block.addArgument(old.getType(), old.getLoc()));
      kept[number] = std::ssize(inputs);
      expected[std::ssize(inputs)] = hint;
      inputs.push_back(number);
    }
    DenseMap<int64_t, Value> sizes;
    for (Operation *user : llvm::to_vector(old.getUsers())) {
      auto read = cast<tensor::DimOp>(user);
      int64_t dim = read.getConstantIndex().value_or(0);
      Value &size = sizes[dim];
      if (!size) {
        size = block.addArgument(read.getType(), old.getLoc());
        if (dim >= 0 && dim < std::ssize(hint))
          expected[std::ssize(inputs)] = hint.slice(dim, 1);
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
  for (auto [number, sizes] : expected)
    if (!sizes.empty())
      backward.setArgAttr(number, kExpectedSizesAttrName,
                          b.getDenseI64ArrayAttr(sizes));
  return inputs;
}

/// For each result, the arguments that reach it by way of floats alone.
static json::Array findSources(func::FuncOp func) {
  json::Array sources;
  for (Value result : func.front().getTerminator()->getOperands()) {
    SetVector<Value> reached;
    reached.insert(result);
    json::Array arguments;
    for (size_t next = 0; next < reached.size(); ++next) {
      Value value = reached[next];
      if (!isa<FloatType, ComplexType>(getElementTypeOrSelf(value)))
        continue;
      if (Operation *op = value.getDefiningOp()) {
        reached.insert_range(op->getOperands());
        getUsedValuesDefinedAbove(op->getRegions(), reached);
      } else {
        arguments.push_back(cast<BlockArgument>(value).getArgNumber());
      }
    }
    sources.push_back(std::move(arguments));
  }
  return sources;
}

static std::string printAsMain(func::FuncOp func) {
  func.setName("main");
  std::string text;
  llvm::raw_string_ostream stream(text);
  func.print(stream, OpPrintingFlags().useLocalScope());
  return text;
}

static FailureOr<json::Object> differentiate(func::FuncOp main,
                                             StringRef options) {
  auto module = main->getParentOfType<ModuleOp>();
  std::unique_ptr<Pass> pass = createDifferentiatePass();
  if (failed(pass->initializeOptions(
          options, [&](const Twine &text) { return module.emitError(text); })))
    return failure();
  PassManager pm(module.getContext());
  pm.addPass(std::move(pass));
  if (failed(pm.run(module)))
    return failure();
  auto forward = module.lookupSymbol<func::FuncOp>("main_forward");
  auto backward = module.lookupSymbol<func::FuncOp>("main_backward");
  return json::Object{{"saved", describeResults(forward, main.getNumResults())},
                      {"gradients", describeResults(backward, 0)},
                      {"inputs", prune(backward)},
                      {"sources", findSources(forward)},
                      {"forward", printAsMain(forward)},
                      {"backward", printAsMain(backward)}};
}

static json::Object bind(func::FuncOp main, ArrayRef<int32_t> stored) {
  MLIRContext *context = main.getContext();
  context->loadAllAvailableDialects();
  bindVariables(main, llvm::map_to_vector(stored, [&](int32_t code) {
                  return code < 0 ? nullptr
                                  : parseType(runtime::kElementTypes[code].name,
                                              context);
                }));
  json::Array variables;
  for (BlockArgument argument : main.getArguments())
    if (isVariable(argument))
      variables.push_back(argument.getArgNumber());
  return json::Object{{"source", printAsMain(main)},
                      {"variables", std::move(variables)}};
}

static SegopsError *
rewrite(StringRef source, SegopsReceiver receive, void *receiver,
        function_ref<FailureOr<json::Object>(func::FuncOp main)> body) {
  std::string text;
  auto run = [&](MLIRContext &context) -> LogicalResult {
    auto module = parseSourceString<ModuleOp>(source, &context);
    if (!module)
      return failure();
    auto main = module->lookupSymbol<func::FuncOp>("main");
    if (!main)
      return module->emitError("there is no function @main");
    FailureOr<json::Object> found = body(main);
    if (succeeded(found))
      text = llvm::formatv("{0}", json::Value(std::move(*found)));
    return found;
  };
  std::optional<runtime::Message> error;
  runOnLargeStack([&] {
    ForkGuard forkGuard;
    error = withOwnContext(run);
  });
  if (error)
    return runtime::exportError(*error);
  receive(receiver, text.c_str());
  return nullptr;
}

SegopsError *segopsDifferentiate(const char *source, const char *options,
                                 SegopsReceiver receive, void *receiver) {
  return rewrite(source, receive, receiver, [&](func::FuncOp main) {
    return differentiate(main, options);
  });
}

SegopsError *segopsBindVariables(const char *source, const int32_t *stored,
                                 size_t count, SegopsReceiver receive,
                                 void *receiver) {
  return rewrite(source, receive, receiver, [&](func::FuncOp main) {
    return bind(main, {stored, count});
  });
}
