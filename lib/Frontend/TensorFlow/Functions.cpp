//===- Functions.cpp - The ops of a function, and its calls ---------------===//

#include "Functions.h"

#include "Builder/Tensors.h"

#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/IR/TypeUtilities.h"
#include "mlir/IR/Verifier.h"
#include "llvm/Support/SaveAndRestore.h"

using namespace mlir;
using namespace mlir::segops;
using namespace mlir::segops::tensorflow;

/// Calls that nest or multiply further are recursive, or as good as.
static constexpr int64_t kDeepestCall = 64, kMostOps = 100'000;

bool tensorflow::isResource(Value value) {
  auto opaque = dyn_cast<OpaqueType>(getElementTypeOrSelf(value));
  return opaque && opaque.getTypeData().starts_with("resource");
}

static Results importAssert(Node &node) {
  Value holds = node.operands[0];
  auto message = dyn_cast_if_present<StringAttr>(node.getAttribute("message"));
  node.getAttribute("summarize");
  if (getRank(holds) != 0 || !getElementTypeOrSelf(holds).isInteger(1) ||
      !message)
    return node.refuse() << "its condition must be one boolean";
  require({&node.e, node.e.load(holds, {})}, message.getValue());
  return Values();
}

static Results importNothing(Node &node) { return node.operands; }

/// `BodyImporter` itself takes the ops whose rule has no function.
static constexpr Rule kRules[] = {{"Assert", importAssert, 1, 0},
                                  {"If", nullptr, -1, -1},
                                  {"NoOp", importNothing, 0, 0},
                                  {"PartitionedCall", nullptr, -1, -1},
                                  {"ReadVariableOp", importNothing, 1},
                                  {"StatefulPartitionedCall", nullptr, -1, -1},
                                  {"StatelessIf", nullptr, -1, -1}};

static std::optional<Rule> findRule(Operation &op) {
  StringRef name = op.getName().getStringRef();
  if (!name.consume_front("tf."))
    return std::nullopt;
  if (std::optional<Rule> rule = findElementwiseRule(name))
    return rule;
  return lookUpRule({kRules, getCountRules(), getReductionRules(),
                     getScatterRules(), getSegmentRules(), getSequenceRules(),
                     getShapeRules(), getSliceRules(), getSparseRules()},
                    name);
}

static func::FuncOp findCallee(Attribute name, SymbolTable &symbols) {
  auto symbol = dyn_cast_if_present<FlatSymbolRefAttr>(name);
  return symbol ? symbols.lookup<func::FuncOp>(symbol.getAttr()) : nullptr;
}

//===----------------------------------------------------------------------===//
// Preparing
//===----------------------------------------------------------------------===//

/// An op that segops does not know may have an effect, unless the export says
/// that its function has none.
static bool isDead(Operation &op) {
  if (op.getNumResults() == 0 || !op.use_empty())
    return false;
  if (std::optional<Rule> rule = findRule(op))
    return rule->import && rule->name != "CheckNumerics";
  auto entry =
      op.getParentOp()->getAttrOfType<DictionaryAttr>("tf.entry_function");
  return entry &&
         entry.get("control_outputs") == StringAttr::get(op.getContext());
}

LogicalResult tensorflow::prepareFunctions(ArrayRef<func::FuncOp> roots,
                                           SymbolTable &symbols) {
  SetVector<func::FuncOp> reached(llvm::from_range, roots);
  SmallVector<Operation *> missing;
  for (size_t next = 0; next < reached.size(); ++next) {
    func::FuncOp func = reached[next];
    if (!func.getBody().hasOneBlock() ||
        !isa<func::ReturnOp>(func.front().back()))
      return func.emitError(
          "cannot be imported: expected one block, which returns");
    raiseOps(func);
    for (Operation &op :
         llvm::make_early_inc_range(llvm::reverse(func.front())))
      if (isDead(op))
        op.erase();
    for (Operation &op : func.front().without_terminator()) {
      if (!findRule(op))
        missing.push_back(&op);
      for (StringRef key : {"f", "then_branch", "else_branch"})
        if (func::FuncOp callee = findCallee(findAttribute(&op, key), symbols))
          reached.insert(callee);
    }
  }
  return refuseMissingOps(missing);
}

//===----------------------------------------------------------------------===//
// Importing
//===----------------------------------------------------------------------===//

/// These say where an op runs, or repeat its operands' number and types.
static void skipHints(Node &node) {
  node.getAttribute("device");
  node.getAttribute("N");
  for (NamedAttribute each : node.getAttributes()) {
    auto list = dyn_cast<ArrayAttr>(each.getValue());
    bool isTypes = list ? each.getName().strref().starts_with("T") &&
                              llvm::all_of(list, llvm::IsaPred<TypeAttr>)
                        : isa<TypeAttr>(each.getValue());
    if (isTypes || each.getName().strref().starts_with("_"))
      node.getAttribute(each.getName());
  }
}

Results BodyImporter::importCall(Node &node, StringRef key,
                                 ValueRange arguments) {
  func::FuncOp callee = findCallee(node.getAttribute(key), symbols);
  if (!callee || callee.getNumArguments() != arguments.size() ||
      callee.getNumResults() != node.op->getNumResults())
    return node.refuse()
           << "its '" << key
           << "' must name a function of as many arguments and results";
  if (depth == kDeepestCall)
    return node.refuse() << "calls may nest only " << kDeepestCall << " deep";
  llvm::SaveAndRestore deeper(depth, depth + 1);
  return importBody(callee, arguments);
}

Results BodyImporter::importIf(Node &node) {
  node.getAttribute("is_stateless");
  Values operands = node.operands;
  if (operands.empty() || getRank(operands[0]) != 0 ||
      !getElementTypeOrSelf(operands[0]).isInteger(1))
    return node.refuse() << "its condition must be one boolean";
  llvm::SaveAndRestore inBranch(numBranches, numBranches + 1);
  // The types of the results are known only after both branches.
  auto draft = scf::IfOp::create(e, TypeRange(), e.load(operands[0], {}),
                                 /*addThenBlock=*/true, /*addElseBlock=*/true);
  SmallVector<Values> found;
  for (auto [key, region] :
       llvm::zip_equal(ArrayRef<StringRef>{"then_branch", "else_branch"},
                       draft->getRegions())) {
    e.setInsertionPointToEnd(&region.front());
    Results results = importCall(node, key, ArrayRef(operands).drop_front());
    if (failed(results))
      return failure();
    found.push_back(*results);
  }
  SmallVector<Type> types;
  for (auto [first, second] : llvm::zip_equal(found[0], found[1])) {
    RankedTensorType a = getTensorType(first), b = getTensorType(second);
    if (a.getRank() != b.getRank() || a.getElementType() != b.getElementType())
      return node.refuse() << "its branches differ in rank or in type";
    SmallVector<int64_t> shape;
    for (auto [one, other] : llvm::zip_equal(a.getShape(), b.getShape()))
      shape.push_back(one == other ? one : ShapedType::kDynamic);
    types.push_back(a.clone(shape));
  }
  e.setInsertionPointAfter(draft);
  auto branch = scf::IfOp::create(e, types, draft.getCondition());
  for (auto [from, to, results] :
       llvm::zip_equal(draft->getRegions(), branch->getRegions(), found)) {
    to.takeBody(from);
    e.setInsertionPointToEnd(&to.front());
    for (auto [result, type] : llvm::zip_equal(results, types))
      result = emitCast(e, result, cast<ShapedType>(type).getShape());
    scf::YieldOp::create(e, results);
  }
  draft.erase();
  e.setInsertionPointAfter(branch);
  return Values(branch.getResults());
}

Results BodyImporter::importOp(Operation &op, const IRMapping &values) {
  e.setLoc(op.getLoc());
  Node node = {e, &op, op.getName().stripDialect(),
               llvm::map_to_vector(op.getOperands(),
                                   [&](Value v) { return values.lookup(v); })};
  std::optional<Rule> rule = findRule(op);
  if (!rule || failed(node.checkCounts(*rule)))
    return failure();
  if (++numOps > kMostOps && depth > 0)
    return node.refuse() << "calls may expand to only " << kMostOps << " ops";
  for (Value result : op.getResults())
    if (!convertElementType(getElementTypeOrSelf(result)))
      return node.refuse() << "segops does not have its type "
                           << result.getType();
  skipHints(node);

  if (node.name.ends_with("If") || node.name.ends_with("Call")) {
    // These say how TensorFlow would schedule the function.
    for (StringRef key : {"config", "config_proto", "executor_type"})
      node.getAttribute(key);
    Results results = node.name.ends_with("If")
                          ? importIf(node)
                          : importCall(node, "f", node.operands);
    if (failed(results) || failed(node.checkAllAttributesAreRead()))
      return failure();
    return results;
  }
  Values given = node.operands;
  for (auto [operand, old] : llvm::zip_equal(node.operands, op.getOperands()))
    operand = isResource(old) ? getLatest(operand) : operand;
  if (rule->import)
    return node.apply(*rule);

  if (!isResource(op.getOperand(0)) || numBranches > 0)
    return node.refuse() << "it must update a variable, outside any branch";
  Results updated = node.apply(emitUpdate, /*numResults=*/1);
  if (failed(updated))
    return failure();
  updates.map(given[0], updated->front());
  return Values();
}

Results BodyImporter::importBody(func::FuncOp func, ValueRange arguments) {
  IRMapping values;
  values.map(func.getArguments(), arguments);
  for (Operation &op : func.front().without_terminator()) {
    Results results = importOp(op, values);
    if (failed(results))
      return failure();
    for (auto [found, old] : llvm::zip_equal(*results, op.getResults()))
      if (getElementTypeOrSelf(found) !=
          convertElementType(getElementTypeOrSelf(old)))
        return op.emitOpError("cannot be imported: its operands give it a ")
               << found.getType() << ", not a " << old.getType();
    // TensorFlow's gradient of this op is a function in Python, so ours must be
    // an error.
    if (findAttribute(&op, "_gradient_op_type"))
      for (Value &result : *results)
        if (isa<FloatType, ComplexType>(getElementTypeOrSelf(result)))
          result = emitCopy(e, result);
    values.map(op.getResults(), *results);
  }
  return llvm::map_to_vector(func.front().back().getOperands(), [&](Value old) {
    return isResource(old) ? getLatest(values.lookup(old)) : values.lookup(old);
  });
}
