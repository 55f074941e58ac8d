//===- Import.cpp - From what TensorFlow exports to segops ----------------===//

#include "Functions.h"

#include "Builder/Tensors.h"
#include "Transforms/Passes.h"

#include "mlir/IR/TypeUtilities.h"

namespace mlir::segops {
#define GEN_PASS_DEF_IMPORTTENSORFLOWPASS
#include "Transforms/Passes.h.inc"
} // namespace mlir::segops

using namespace mlir;
using namespace mlir::segops;
using namespace mlir::segops::tensorflow;

Type tensorflow::convertElementType(Type type) {
  auto opaque = dyn_cast<OpaqueType>(type);
  if (!opaque)
    return TensorType::isValidElementType(type) &&
                   isSupported(RankedTensorType::get({}, type))
               ? type
               : nullptr;
  return opaque.getTypeData() == "string" ? StringType::get(type.getContext())
                                          : nullptr;
}

Type tensorflow::getResultElement(const Node &node) {
  Operation *op = node.op;
  return op->getNumResults() > 0
             ? convertElementType(getElementTypeOrSelf(op->getResult(0)))
             : nullptr;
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

/// Returning an updated variable is what has it updated in place. The first
/// result that comes from its scatters decides, so any other that may be, or
/// fold to, an earlier value of it is copied.
static void addUpdates(Emitter &e, const BodyImporter &importer,
                       ValueRange arguments, Values &results) {
  Values updated;
  for (Value argument : arguments)
    if (Value latest = importer.getLatest(argument); latest != argument)
      updated.push_back(latest);
  for (Value &result : results) {
    auto isAlike = [&](Value latest) {
      return getElementTypeOrSelf(result) == getElementTypeOrSelf(latest) &&
             succeeded(
                 verifyCompatibleShape(result.getType(), latest.getType()));
    };
    if (!isa<BlockArgument>(result) && !llvm::is_contained(updated, result) &&
        llvm::any_of(updated, isAlike))
      result = emitCopy(e, result);
  }
  for (Value latest : updated)
    if (!llvm::is_contained(results, latest))
      results.push_back(latest);
}

static FailureOr<func::FuncOp> importFunction(func::FuncOp old,
                                              SymbolTable &symbols) {
  Emitter e(old);
  auto func = func::FuncOp::create(e, old.getName(), e.getFunctionType({}, {}));
  Block *entry = func.addEntryBlock();
  e.setInsertionPointToStart(entry);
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
    entry->addArgument(type.clone(element), argument.getLoc());
  }
  BodyImporter importer(e, symbols);
  Results imported = importer.importBody(old, entry->getArguments());
  if (failed(imported))
    return failure();

  Values results = *imported;
  addUpdates(e, importer, entry->getArguments(), results);
  func::ReturnOp::create(e, results);
  func.setType(e.getFunctionType(entry->getArgumentTypes(),
                                 ValueRange(results).getTypes()));
  return func;
}

namespace {
struct ImportTensorFlowPass final
    : segops::impl::ImportTensorFlowPassBase<ImportTensorFlowPass> {
  void runOnOperation() override {
    ModuleOp module = getOperation();
    SymbolTable symbols(module);
    auto olds = llvm::to_vector(module.getOps<func::FuncOp>());
    auto funcs = llvm::filter_to_vector(
        olds, [](func::FuncOp func) { return func.isPublic(); });
    if (failed(prepareFunctions(funcs, symbols)))
      return signalPassFailure();
    for (func::FuncOp &func : funcs) {
      FailureOr<func::FuncOp> imported = importFunction(func, symbols);
      if (failed(imported))
        return signalPassFailure();
      func = *imported;
    }
    for (func::FuncOp old : olds)
      old.erase();
    if (funcs.size() == 1)
      funcs[0].setName("main");
    module->removeAttr("tf.versions");
  }
};
} // namespace
