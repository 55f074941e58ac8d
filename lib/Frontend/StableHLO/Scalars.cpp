//===- Scalars.cpp - StableHLO's arithmetic on one element ----------------===//

#include "Importer.h"

#include "Builder/Numbers.h"
#include "Builder/Tensors.h"
#include "Builder/Types.h"

#include "mlir/IR/IRMapping.h"
#include "mlir/IR/TypeUtilities.h"

using namespace mlir;
using namespace mlir::segops;
using namespace mlir::segops::stablehlo;

bool stablehlo::isElementwise(StringRef name) {
  return isArithmetic(name) ||
         llvm::is_contained<StringRef>(
             {"bitcast_convert", "compare", "convert", "select"}, name);
}

Index stablehlo::emitStart(Emitter &e, Value scalar, Type element) {
  if (!isNatural(element))
    return e.index(scalar);
  return e.unsignedIndex(scalar).apply<arith::MinUIOp>(INT64_MAX);
}

static Value importComparison(Node &node, Type element, ValueRange scalars) {
  std::string text = getText(node, "comparison_direction");
  std::string type = getText(node, "compare_type");
  StringRef natural = isa<FloatType>(element) ? "FLOAT"
                      : isNatural(element)    ? "UNSIGNED"
                                              : "SIGNED";
  if (!type.empty() &&
      !llvm::is_contained<StringRef>({natural, "NOTYPE"},
                                     parseEnum(type, "comparison_type")))
    return nullptr;
  return emitComparison(node.e, parseEnum(text, "comparison_direction"),
                        element, scalars);
}

static Value tryEmitElement(Node &node, ValueRange scalars) {
  auto types = llvm::map_to_vector(
      node.operands, [](Value each) { return getElementTypeOrSelf(each); });
  Type result = getResultType(node).getElementType();
  if (node.is("select", 3) && types[0].isInteger(1) && types[1] == types[2])
    return emitSelect({&node.e, scalars[0]}, scalars[1], scalars[2]);
  if (types.empty() || !llvm::all_equal(types))
    return nullptr;
  if (node.is("compare", 2))
    return importComparison(node, types[0], scalars);
  if (node.is("convert", 1))
    return emitConversion(node.e, scalars[0], types[0], result);
  if (node.is("bitcast_convert", 1) &&
      arith::BitcastOp::areCastCompatible(scalars[0].getType(),
                                          getSignless(result)))
    return arith::BitcastOp::create(node.e, getSignless(result), scalars[0]);
  return emitArithmetic(node.e, node.name, types[0], scalars);
}

Value stablehlo::emitElement(Node &node, ValueRange scalars) {
  Value element = tryEmitElement(node, scalars);
  if (element &&
      element.getType() == getSignless(getResultType(node).getElementType()))
    return element;
  node.refuse() << "segops does not have it for these types and attributes";
  return nullptr;
}

Results stablehlo::importElementwise(Node &node) {
  Emitter &e = node.e;
  RankedTensorType type = getResultType(node);
  SmallVector<Indexed> reads;
  Value whole;
  for (auto [number, operand] : llvm::enumerate(node.operands)) {
    bool mayBeScalar = (node.name == "select" && number == 0) ||
                       (node.name == "clamp" && number != 1);
    bool isWhole = getRank(operand) == type.getRank();
    if (!isWhole && (!mayBeScalar || getRank(operand) != 0))
      return node.refuse() << "its operands differ from its result in rank";
    reads.push_back({operand, AffineMap::getMinorIdentityMap(type.getRank(),
                                                             getRank(operand),
                                                             e.getContext())});
    whole = isWhole && !whole ? operand : whole;
  }
  if (!whole)
    return node.refuse() << "it has no operand in the shape of its result";
  Value result = emitElementwise(e, reads, type.getElementType(), e.dims(whole),
                                 [&](ValueRange scalars, ArrayRef<Index>) {
                                   return emitElement(node, scalars);
                                 });
  if (!result)
    return failure();
  return Values{result};
}

FailureOr<SmallVector<Type>> stablehlo::getCombinedTypes(Node &node) {
  Region &region = node.op->getRegion(0);
  auto types = llvm::map_to_vector(node.op->getResults(), [](Value each) {
    return getElementTypeOrSelf(each);
  });
  auto scalars = llvm::map_to_vector(
      types, [](Type each) -> Type { return RankedTensorType::get({}, each); });
  if (types.empty() || !region.hasOneBlock() || region.front().empty() ||
      region.front().back().getName().getStringRef() != "stablehlo.return" ||
      !llvm::equal(region.front().back().getOperandTypes(), scalars) ||
      !llvm::equal(region.getArgumentTypes(),
                   llvm::concat<Type>(scalars, scalars)))
    return node.refuse() << "its region must combine two scalars of each of "
                            "its results' types";
  return types;
}

Operation *stablehlo::findCombiningOp(Block &body) {
  Operation *op = body.back().getOperand(0).getDefiningOp();
  if (op != &body.front() || op->getNextNode() != &body.back() ||
      op->getNumOperands() != 2)
    return nullptr;
  auto isTaken = [&](Value each) {
    return llvm::is_contained(op->getOperands(), each);
  };
  return llvm::all_of(body.getArguments(), isTaken) ? op : nullptr;
}

StringRef stablehlo::getCombinerName(Operation *op) {
  Block &body = op->getRegion(0).front();
  if (op->getNumResults() != 1)
    return "";
  if (&body.front() == &body.back())
    return body.back().getOperand(0) == body.getArgument(1) ? "update" : "";
  Operation *only = findCombiningOp(body);
  if (!only || !only->getAttrs().empty() || only->getPropertiesAsAttribute())
    return "";
  StringRef name = only->getName().getStringRef();
  return name.consume_front("stablehlo.") ? name : "";
}

Results stablehlo::inlineCombiner(Node &node, ValueRange scalars) {
  Emitter &e = node.e;
  Block &body = node.op->getRegion(0).front();
  IRMapping known;
  known.map(body.getArguments(), scalars);
  // The region of an unregistered op may use a value before it is defined.
  auto lookUp = [&](Operation &op) -> Results {
    Values found;
    for (Value each : op.getOperands()) {
      bool isOutside =
          !node.op->isAncestor(each.getParentRegion()->getParentOp());
      if (getRank(each) != 0 || !(isOutside || known.contains(each)))
        return node.refuse() << "its region must compute on scalars, in order";
      found.push_back(isOutside ? e.load(emitSignless(e, each), {})
                                : known.lookup(each));
    }
    return found;
  };
  for (Operation &op : llvm::drop_end(body)) {
    FailureOr<Node> inner = readNode(e, &op);
    if (failed(inner))
      return failure();
    Results operands = lookUp(op);
    if (failed(operands))
      return failure();
    bool isConstant = inner->is("constant", 0);
    if ((!isConstant && !isElementwise(inner->name)) ||
        getResultType(*inner).getRank() != 0)
      return inner->refuse()
             << "a combiner may have only scalar constants and elementwise ops";
    Results constant = isConstant ? importConstant(*inner) : Values();
    if (failed(constant))
      return failure();
    Value element = isConstant ? e.load(emitSignless(e, constant->front()), {})
                               : emitElement(*inner, *operands);
    if (!element || failed(inner->checkAllAttributesAreRead()))
      return failure();
    known.map(op.getResult(0), element);
  }
  return lookUp(body.back());
}
