//===- Import.cpp - From StableHLO to segops and linalg -------------------===//

#include "Importer.h"
#include "Stubs.h"

#include "Builder/Tensors.h"
#include "Transforms/EntryPoints/Ties.h"
#include "Transforms/Passes.h"

#include "mlir/IR/TypeUtilities.h"

namespace mlir::segops {
#define GEN_PASS_DEF_IMPORTSTABLEHLOPASS
#include "Transforms/Passes.h.inc"
} // namespace mlir::segops

using namespace mlir;
using namespace mlir::segops;
using namespace mlir::segops::stablehlo;

static constexpr Rule kRules[] = {
    {"dot_general", importDotGeneral, 2},
    {"dynamic_gather", importGather, 3},
    {"gather", importGather, 2},
    {"reduce", importReduce, -1, -1, 1},
    {"reduce_window", importReduceWindow, 2, 1, 1},
    {"scatter", importScatter, -1, -1, 1},
    {"iree_linalg_ext.scatter", importTMTensorScatter, 3, 1, 1},
    {"tm_tensor.scatter", importTMTensorScatter, 3, 1, 1}};

static bool isForeign(Operation *op) {
  return llvm::is_contained(kDialects, op->getName().getDialectNamespace());
}

static std::optional<Rule> findRule(Operation *op) {
  StringRef name = op->getName().getStringRef();
  name.consume_front("stablehlo.");
  if (isElementwise(name))
    return Rule{"", importElementwise, -1};
  return lookUpRule(
      {kRules, getControlRules(), getShapeRules(), getSliceRules()}, name);
}

FailureOr<Node> stablehlo::readNode(Emitter &e, Operation *op) {
  Node node = {e, op, op->getName().getStringRef(), op->getOperands()};
  node.name.consume_front("stablehlo.");
  std::optional<Rule> rule = isForeign(op) ? findRule(op) : std::nullopt;
  if (!rule)
    return node.refuse() << "segops has nothing for it";
  if (failed(node.checkCounts(*rule)))
    return failure();
  for (TypeRange types :
       {TypeRange(op->getOperands()), TypeRange(op->getResults())})
    for (Type type : types)
      if (!isSupported(type))
        return node.refuse() << "segops does not have its type " << type;
  return node;
}

std::string stablehlo::getText(Node &node, StringRef key) {
  std::string text;
  if (Attribute attribute = node.getAttribute(key))
    llvm::raw_string_ostream(text) << attribute;
  return text;
}

FailureOr<Dims> stablehlo::getDims(Node &node, StringRef key, int64_t length) {
  auto array = dyn_cast_if_present<DenseI64ArrayAttr>(node.getAttribute(key));
  if (!array)
    return node.refuse() << "its '" << key << "' must be an array<i64>";
  if (length >= 0 && array.size() != length)
    return node.refuse() << "its '" << key << "' must have " << length
                         << " elements";
  return Dims(array.asArrayRef());
}

Dims stablehlo::getOtherDims(ArrayRef<ArrayRef<int64_t>> lists, int64_t rank) {
  return llvm::filter_to_vector(llvm::seq(rank), [&](int64_t dim) {
    return llvm::none_of(lists, [&](ArrayRef<int64_t> list) {
      return llvm::is_contained(list, dim);
    });
  });
}

bool stablehlo::areDistinctDims(ArrayRef<ArrayRef<int64_t>> lists,
                                int64_t rank) {
  int64_t count = std::ssize(getOtherDims(lists, rank));
  for (ArrayRef<int64_t> list : lists)
    count += std::ssize(list);
  return count == rank;
}

bool stablehlo::isCompatible(Type found, Type wanted) {
  return getElementTypeOrSelf(found) == getElementTypeOrSelf(wanted) &&
         succeeded(verifyCompatibleShape(found, wanted));
}

static LogicalResult verifyTypes(const Node &node, ValueRange results) {
  for (auto [found, declared] :
       llvm::zip_equal(results.getTypes(), node.op->getResultTypes()))
    if (!isCompatible(found, declared))
      return node.refuse() << "its operands give it a " << found << ", not a "
                           << declared;
  return success();
}

/// Erases `root`, which has no uses, and what only it uses. Once it has been
/// guarded, a list of coordinates that is no longer read would stay for its
/// checks.
static void eraseWithSources(Operation *root) {
  SetVector<Operation *> pending;
  pending.insert(root);
  while (!pending.empty()) {
    Operation *op = pending.pop_back_val();
    // A result has the sizes of its destination.
    if (auto writer = dyn_cast<DestinationStyleOpInterface>(op))
      for (OpResult result : op->getResults())
        result.replaceUsesWithIf(
            writer.getTiedOpOperand(result)->get(),
            [](OpOperand &use) { return isa<tensor::DimOp>(use.getOwner()); });
    if (op != root && !isOpTriviallyDead(op))
      continue;
    op->walk([&](Operation *inner) {
      for (Value operand : inner->getOperands())
        if (Operation *source = operand.getDefiningOp();
            source && !op->isAncestor(source) && !isForeign(source))
          pending.insert(source);
    });
    op->erase();
  }
}

static LogicalResult importOp(Operation *op) {
  Emitter e(op);
  FailureOr<Node> node = readNode(e, op);
  std::optional<Rule> rule = findRule(op);
  if (failed(node) || !rule)
    return failure();
  Results results = node->apply(*rule);
  if (failed(results) || failed(verifyTypes(*node, *results)))
    return failure();
  for (auto [result, old] : llvm::zip_equal(*results, op->getResults()))
    old.replaceAllUsesWith(emitCast(e, result, getTensorType(old).getShape()));
  // Another op's sources keep their checks, since it has read them.
  if (rule->import == importTMTensorScatter)
    eraseWithSources(op);
  else
    op->erase();
  return success();
}

static SmallVector<Operation *> findMissingOps(ModuleOp module) {
  SmallVector<Operation *> missing;
  module.walk<WalkOrder::PreOrder>([&](Operation *op) {
    StringRef name = op->getName().stripDialect();
    bool endsRegion =
        (name == "return" || name == "yield") && isForeign(op->getParentOp());
    if (isForeign(op) && !findRule(op) && !endsRegion)
      missing.push_back(op);
  });
  return missing;
}

/// StableHLO never changes an argument, unless the caller has donated it.
static void protectArguments(func::FuncOp func) {
  Dims donated = llvm::filter_to_vector(
      llvm::seq<int64_t>(func.getNumArguments()), [&](int64_t n) {
        return func.getArgAttr(n, "tf.aliasing_output") != nullptr;
      });
  if (func.isPublic() && !func->hasAttr(kUpdatesAttrName))
    func->setAttr(kUpdatesAttrName,
                  DenseI64ArrayAttr::get(func.getContext(), donated));
}

namespace {
struct ImportStableHLOPass final
    : segops::impl::ImportStableHLOPassBase<ImportStableHLOPass> {
  using Base::Base;

  void runOnOperation() override {
    ModuleOp module = getOperation();
    if (!keepOthers && failed(refuseMissingOps(findMissingOps(module))))
      return signalPassFailure();
    // Once loops and branches have been moved, scatters go first, while they
    // can still see what their operands are.
    SmallVector<Operation *> ops, scatters, others;
    module.walk<WalkOrder::PreOrder>([&](Operation *op) {
      if (!isForeign(op) || !findRule(op))
        return WalkResult::advance();
      StringRef name = op->getName().stripDialect();
      bool isControl = lookUpRule({getControlRules()}, name).has_value();
      if (name == "scatter")
        scatters.push_back(op);
      else if (!keepOthers || name.ends_with("gather"))
        (isControl ? ops : others).push_back(op);
      else
        return WalkResult::advance();
      return isControl ? WalkResult::advance() : WalkResult::skip();
    });
    ops.append(scatters);
    ops.append(others);
    if (!ops.empty() && !keepOthers)
      module.walk(protectArguments);
    for (Operation *op : ops)
      if (failed(importOp(op)))
        return signalPassFailure();
  }
};
} // namespace
