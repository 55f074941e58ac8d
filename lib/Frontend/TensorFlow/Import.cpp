//===- Import.cpp - From what TensorFlow exports to segops ----------------===//

#include "Importer.h"

#include "Dialect/Transforms/Passes.h"
#include "Support/Elementwise.h"
#include "Support/Tensors.h"

#include "mlir/IR/IRMapping.h"
#include "mlir/IR/TypeUtilities.h"
#include "mlir/IR/Verifier.h"
#include "llvm/ADT/StringSwitch.h"

namespace mlir::segops {
#define GEN_PASS_DEF_IMPORTTENSORFLOWPASS
#include "Dialect/Transforms/Passes.h.inc"
} // namespace mlir::segops

using namespace mlir;
using namespace mlir::segops;
using namespace mlir::segops::tensorflow;

static bool isResource(Value value) {
  auto opaque = dyn_cast<OpaqueType>(getElementTypeOrSelf(value));
  return opaque && opaque.getTypeData().starts_with("resource");
}

Type tensorflow::convertElementType(Type type) {
  auto opaque = dyn_cast<OpaqueType>(type);
  if (!opaque)
    return type;
  return opaque.getTypeData() == "string" ? StringType::get(type.getContext())
                                          : nullptr;
}

Type tensorflow::getResultElement(const Node &node) {
  Operation *op = node.op;
  return op->getNumResults() > 0
             ? convertElementType(getElementTypeOrSelf(op->getResult(0)))
             : nullptr;
}

static Imported importArithmetic(Node &node) {
  StringRef function = llvm::StringSwitch<StringRef>(node.name)
                           .Cases({"Add", "AddV2", "BiasAdd"}, "add")
                           .Case("Sub", "subtract")
                           .Cases({"Mul", "Square"}, "multiply")
                           .Cases({"RealDiv", "Div", "Reciprocal"}, "divide")
                           .Cases({"Maximum", "Relu"}, "maximum")
                           .Case("Minimum", "minimum")
                           .Case("Neg", "negative")
                           .Case("Abs", "abs")
                           .Case("Sqrt", "sqrt")
                           .Case("Rsqrt", "rsqrt")
                           .Case("Exp", "exp")
                           .Case("Log", "log")
                           .Case("Tanh", "tanh")
                           .Case("Cast", "cast")
                           .Default("");
  Emitter &e = node.e;
  Values operands = node.operands;
  Type element = getResultElement(node);
  if (function.empty() || operands.empty() ||
      node.getAttribute("data_format") == e.getStringAttr("NCHW"))
    return std::nullopt;
  auto number = [&](int8_t n) -> Value {
    return arith::ConstantOp::create(
        e, DenseElementsAttr::get(RankedTensorType::get({}, e.getI8Type()), n));
  };
  if (node.name == "Square")
    operands.push_back(operands[0]);
  else if (node.name == "Relu")
    operands.push_back(number(0));
  else if (node.name == "Reciprocal")
    operands.insert(operands.begin(), number(1));
  if (Value result = emitElementwise(e, function, operands, element))
    return Values{result};
  return FailureOr<Values>(node.refuse()
                           << "it is not supported for "
                           << getElementTypeOrSelf(node.operands[0]) << " to "
                           << element);
}

/// The type of the variable behind an argument. TensorFlow leaves that out,
/// unless a caller adds it as `segops.type`, so it may have to follow from a
/// use.
static Type findVariableType(func::FuncOp func, BlockArgument resource) {
  if (auto given = func.getArgAttrOfType<TypeAttr>(resource.getArgNumber(),
                                                   "segops.type"))
    return given.getValue();
  auto ranked = [](Value value) {
    return dyn_cast<RankedTensorType>(value.getType());
  };
  for (Operation *user : resource.getUsers()) {
    StringRef name = user->getName().getStringRef();
    if (name == "tf.ReadVariableOp" && user->getNumResults() == 1 &&
        ranked(user->getResult(0)))
      return user->getResult(0).getType();
    Value rows =
        name.starts_with("tf.ResourceScatter") && user->getNumOperands() == 3
            ? user->getOperand(2)
        : name == "tf.ResourceGather" && user->getNumResults() == 1
            ? Value(user->getResult(0))
            : nullptr;
    if (!rows || user->getNumOperands() < 2 || !ranked(rows) ||
        !ranked(user->getOperand(1)) ||
        getRank(rows) < std::max<int64_t>(getRank(user->getOperand(1)), 1))
      continue;
    SmallVector<int64_t> shape = {ShapedType::kDynamic};
    llvm::append_range(shape, ranked(rows).getShape().drop_front(
                                  getRank(user->getOperand(1))));
    return ranked(rows).clone(shape);
  }
  return nullptr;
}

/// A variable is mapped to its latest value, so reading it is the identity.
static LogicalResult importOp(Emitter &e, Operation &op, IRMapping &values) {
  e.setLoc(op.getLoc());
  Node node = {e, &op, op.getName().getStringRef(),
               llvm::map_to_vector(op.getOperands(),
                                   [&](Value v) { return values.lookup(v); })};
  Imported results;
  if (node.name.consume_front("tf.")) {
    if (node.name == "NoOp" || node.is("ReadVariableOp", 1))
      results = node.operands;
    else if (node.name.starts_with("ResourceScatter") &&
             node.operands.size() == 3) {
      FailureOr<Values> updated = emitScatter(
          node, node.operands[0], node.operands[1], node.operands[2]);
      if (failed(updated))
        return failure();
      values.map(op.getOperand(0), updated->front());
      results = Values();
    } else if (llvm::none_of(op.getResults(), isResource) &&
               getResultElement(node)) {
      for (auto *import : {importSegmentOp, importShapeOp, importArithmetic})
        if (!results)
          results = import(node);
    }
  }
  if (!results)
    return node.refuse() << "segops has nothing for it";
  if (failed(*results))
    return failure();
  if ((*results)->size() != op.getNumResults())
    return node.refuse() << "it has the wrong number of results";
  for (Value result : **results)
    if (!isa<RankedTensorType>(result.getType()) ||
        (result.getDefiningOp() && failed(verify(result.getDefiningOp()))))
      return node.refuse() << "its operands do not fit it";
  values.map(op.getResults(), **results);
  return success();
}

static FailureOr<func::FuncOp> importFunction(func::FuncOp old) {
  if (!old.getBody().hasOneBlock())
    return old.emitError("cannot be imported: expected one block");
  raiseSegmentOps(old);
  // As TensorFlow would, drop what has no effect and is not used.
  SmallVector<Operation *> ops(
      llvm::make_pointer_range(old.front().without_terminator()));
  for (Operation *op : llvm::reverse(ops))
    if (op->getNumResults() > 0 && op->use_empty() &&
        op->getName().getStringRef().starts_with("tf.") &&
        llvm::all_of(op->getOperandTypes(), [](Type type) {
          return convertElementType(getElementTypeOrSelf(type));
        }))
      op->erase();

  Emitter e(old);
  auto func = func::FuncOp::create(e, old.getName(), e.getFunctionType({}, {}));
  Block *entry = func.addEntryBlock();
  e.setInsertionPointToStart(entry);
  IRMapping values;
  for (BlockArgument argument : old.getArguments()) {
    auto type = dyn_cast_if_present<RankedTensorType>(
        isResource(argument) ? findVariableType(old, argument)
                             : argument.getType());
    Type element = type ? convertElementType(type.getElementType()) : nullptr;
    if (!element)
      return old.emitError("cannot be imported: the rank or the element type "
                           "of argument #")
             << argument.getArgNumber()
             << " is not known, or is not one that segops has";
    values.map(argument,
               entry->addArgument(type.clone(element), argument.getLoc()));
  }
  for (Operation &op : old.front().without_terminator())
    if (failed(importOp(e, op, values)))
      return failure();

  // Returning an updated variable is what has it updated in place.
  Values results =
      llvm::map_to_vector(old.front().getTerminator()->getOperands(),
                          [&](Value v) { return values.lookup(v); });
  for (auto [variable, argument] :
       llvm::zip_equal(old.getArguments(), entry->getArguments()))
    if (Value latest = values.lookup(variable);
        latest != argument && !llvm::is_contained(results, latest))
      results.push_back(latest);
  func::ReturnOp::create(e, results);
  func.setType(e.getFunctionType(entry->getArgumentTypes(),
                                 ValueRange(results).getTypes()));
  old.erase();
  return func;
}

namespace {
struct ImportTensorFlowPass final
    : segops::impl::ImportTensorFlowPassBase<ImportTensorFlowPass> {
  void runOnOperation() override {
    ModuleOp module = getOperation();
    auto funcs = llvm::filter_to_vector(
        module.getOps<func::FuncOp>(),
        [](func::FuncOp func) { return func.isPublic(); });
    for (func::FuncOp &func : funcs) {
      FailureOr<func::FuncOp> imported = importFunction(func);
      if (failed(imported))
        return signalPassFailure();
      func = *imported;
    }
    // Calls are refused, so nothing uses the private functions.
    for (func::FuncOp func : llvm::to_vector(module.getOps<func::FuncOp>()))
      if (!func.isPublic())
        func.erase();
    if (funcs.size() == 1)
      funcs[0].setName("main");
    module->removeAttr("tf.versions");
  }
};
} // namespace
