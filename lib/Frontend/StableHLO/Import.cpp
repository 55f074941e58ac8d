//===- Import.cpp - From StableHLO to segops and linalg -------------------===//

#include "Importer.h"

#include "Dialect/Transforms/Passes.h"
#include "Dialect/Transforms/Ties.h"
#include "Support/Tensors.h"

#include "mlir/IR/TypeUtilities.h"
#include "mlir/IR/Verifier.h"

namespace mlir::segops {
#define GEN_PASS_DEF_IMPORTSTABLEHLOPASS
#include "Dialect/Transforms/Passes.h.inc"
} // namespace mlir::segops

using namespace mlir;
using namespace mlir::segops;
using namespace mlir::segops::stablehlo;

static constexpr Rule kRules[] = {{"dot_general", importDotGeneral, 2},
                                  {"dynamic_gather", importGather, 3},
                                  {"gather", importGather, 2},
                                  {"reduce", importReduce, -1, -1, 1},
                                  {"scatter", importScatter, -1, -1, 1}};

static bool isStableHLO(Operation *op) {
  StringRef dialect = op->getName().getDialectNamespace();
  return dialect == "stablehlo" || dialect == "chlo";
}

static std::optional<Rule> findRule(Operation *op) {
  StringRef name = op->getName().getStringRef();
  name.consume_front("stablehlo.");
  if (isElementwise(name))
    return Rule{"", importElementwise, -1};
  for (ArrayRef<Rule> rules :
       {ArrayRef(kRules), getShapeRules(), getSliceRules()})
    for (const Rule &rule : rules)
      if (rule.name == name)
        return rule;
  return std::nullopt;
}

static bool isSupported(Type type) {
  auto tensor = dyn_cast<RankedTensorType>(type);
  if (!tensor || tensor.getEncoding())
    return false;
  // Even a tensor that is empty has strides.
  int64_t count = 1;
  for (int64_t size : tensor.getShape())
    if (llvm::MulOverflow(count, std::max<int64_t>(size, 1), count))
      return false;
  Type element = tensor.getElementType();
  if (auto complexType = dyn_cast<ComplexType>(element))
    return isa<Float32Type, Float64Type>(complexType.getElementType());
  return isa<BFloat16Type, Float16Type, Float32Type, Float64Type>(element) ||
         element.isSignlessInteger(1) ||
         (element.isInteger() && !element.isSignedInteger() &&
          llvm::is_contained({8U, 16U, 32U, 64U},
                             element.getIntOrFloatBitWidth()));
}

FailureOr<Node> stablehlo::readNode(Emitter &e, Operation *op) {
  Node node = {e, op, op->getName().getStringRef(), op->getOperands()};
  node.name.consume_front("stablehlo.");
  std::optional<Rule> rule = isStableHLO(op) ? findRule(op) : std::nullopt;
  if (!rule)
    return node.refuse() << "segops has nothing for it";
  auto fits = [](int wanted, int64_t count) {
    return wanted < 0 || wanted == count;
  };
  if (!fits(rule->numOperands, op->getNumOperands()) ||
      !fits(rule->numResults, op->getNumResults()) ||
      rule->numRegions != op->getNumRegions() || op->hasSuccessors())
    return node.refuse()
           << "it has the wrong number of operands, results or regions";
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

/// The ops from `first` up to `node`'s stand for it. Upstream's verifiers find
/// the static sizes that do not fit.
static LogicalResult verifyImport(Node &node, Block::iterator first,
                                  ValueRange results) {
  std::string problem;
  {
    ScopedDiagnosticHandler handler(
        node.op->getContext(),
        [&](Diagnostic &found) { problem = found.str(); });
    for (Operation &added : llvm::make_range(first, node.op->getIterator()))
      if (failed(verify(&added)))
        break;
  }
  if (!problem.empty())
    return node.refuse() << "its operands do not fit it: " << problem;
  if (results.size() != node.op->getNumResults())
    return node.refuse() << "it has the wrong number of results";
  for (auto [found, declared] :
       llvm::zip_equal(results.getTypes(), node.op->getResultTypes()))
    if (getElementTypeOrSelf(found) != getElementTypeOrSelf(declared) ||
        failed(verifyCompatibleShape(found, declared)))
      return node.refuse() << "its operands give it a " << found << ", not a "
                           << declared;
  return node.checkAllAttributesAreRead();
}

static LogicalResult importOp(Operation *op) {
  Emitter e(op);
  FailureOr<Node> node = readNode(e, op);
  std::optional<Rule> rule = findRule(op);
  if (failed(node) || !rule)
    return failure();
  Operation *before = op->getPrevNode();
  Results results = rule->import(*node);
  if (failed(results) ||
      failed(verifyImport(*node,
                          before ? std::next(before->getIterator())
                                 : op->getBlock()->begin(),
                          *results)))
    return failure();
  for (auto [result, old] : llvm::zip_equal(*results, op->getResults()))
    old.replaceAllUsesWith(emitCast(e, result, getTensorType(old).getShape()));
  op->erase();
  return success();
}

/// One error names them all, so that a user learns at once what is in the way.
static LogicalResult refuseMissingOps(ModuleOp module) {
  SetVector<StringRef> names;
  Operation *first = nullptr;
  module.walk<WalkOrder::PreOrder>([&](Operation *op) {
    StringRef name = op->getName().getStringRef();
    if (!isStableHLO(op) || findRule(op) ||
        (name == "stablehlo.return" && isStableHLO(op->getParentOp())))
      return;
    names.insert(name);
    first = first ? first : op;
  });
  if (!first)
    return success();
  return emitError(first->getLoc())
         << "cannot be imported: segops has nothing for "
         << llvm::join(names, ", ");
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
    if (!keepOthers && failed(refuseMissingOps(module)))
      return signalPassFailure();
    // Scatters go first, while they can still see what their operands are.
    SmallVector<Operation *> ops, others;
    module.walk<WalkOrder::PreOrder>([&](Operation *op) {
      StringRef name = op->getName().getStringRef();
      bool isScatter = name == "stablehlo.scatter";
      bool isGather =
          name == "stablehlo.gather" || name == "stablehlo.dynamic_gather";
      if (!isScatter && !isGather && (keepOthers || !isStableHLO(op)))
        return WalkResult::advance();
      (isScatter ? ops : others).push_back(op);
      return WalkResult::skip();
    });
    ops.append(others);
    if (!ops.empty() && !keepOthers)
      module.walk(protectArguments);
    for (Operation *op : ops)
      if (failed(importOp(op)))
        return signalPassFailure();
  }
};
} // namespace
