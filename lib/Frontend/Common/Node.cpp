//===- Node.cpp - An op of another framework's ----------------------------===//

#include "Node.h"

#include "Builder/Tensors.h"
#include "Dialect/Internal/Internal.h"

#include "mlir/Dialect/ControlFlow/IR/ControlFlowOps.h"
#include "mlir/IR/Verifier.h"

using namespace mlir;
using namespace mlir::segops;

/// No tensor has more dimensions, so a longer vector is no shape.
static constexpr int64_t kLongestShape = 64;

static DictionaryAttr getProperties(Operation *op) {
  auto properties =
      dyn_cast_if_present<DictionaryAttr>(op->getPropertiesAsAttribute());
  return properties ? properties : DictionaryAttr::get(op->getContext());
}

Attribute segops::findAttribute(Operation *op, StringRef key) {
  Attribute property = getProperties(op).get(key);
  return property ? property : op->getDiscardableAttr(key);
}

bool segops::isSupported(Type type) {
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

void segops::require(Bool condition, const Twine &message) {
  if (condition.getConstant() != true)
    cf::AssertOp::create(*condition.e, condition, message.str());
}

std::optional<Rule> segops::lookUpRule(ArrayRef<ArrayRef<Rule>> tables,
                                       StringRef name) {
  for (ArrayRef<Rule> rules : tables)
    for (const Rule &rule : rules)
      if (rule.name == name)
        return rule;
  return std::nullopt;
}

LogicalResult segops::refuseMissingOps(ArrayRef<Operation *> ops) {
  if (ops.empty())
    return success();
  SetVector<StringRef> names;
  for (Operation *op : ops)
    names.insert(op->getName().getStringRef());
  return emitError(ops.front()->getLoc())
         << "cannot be imported: segops has nothing for "
         << llvm::join(names, ", ");
}

LogicalResult Node::check(Bool condition, StringRef problem) const {
  if (condition.getConstant() == false)
    return refuse() << problem;
  require(condition, problem);
  return success();
}

void Node::require(Bool condition, StringRef problem) const {
  segops::require(condition, op->getName().getStringRef() + ": " + problem);
}

LogicalResult Node::checkCounts(const Rule &rule) const {
  auto fits = [](int wanted, int64_t count) {
    return wanted < 0 || wanted == count;
  };
  if (!fits(rule.numOperands, op->getNumOperands()) ||
      !fits(rule.numResults, op->getNumResults()) ||
      !fits(rule.numRegions, op->getNumRegions()) || op->hasSuccessors())
    return refuse()
           << "it has the wrong number of operands, results or regions";
  return success();
}

Results Node::apply(Results (*import)(Node &), size_t numResults) {
  Block *block = e.getInsertionBlock();
  Block::iterator end = e.getInsertionPoint();
  Operation *before = end == block->begin() ? nullptr : &*std::prev(end);
  Results results = import(*this);
  if (failed(results))
    return failure();
  std::string problem;
  {
    ScopedDiagnosticHandler handler(
        op->getContext(), [&](Diagnostic &found) { problem = found.str(); });
    for (Operation &added : llvm::make_range(
             before ? std::next(before->getIterator()) : block->begin(), end))
      if (failed(verify(&added)))
        break;
  }
  if (!problem.empty())
    return refuse() << "its operands do not fit it: " << problem;
  if (results->size() != numResults)
    return refuse() << "it has the wrong number of results";
  if (failed(checkAllAttributesAreRead()))
    return failure();
  return results;
}

Attribute Node::getAttribute(StringRef key) {
  readAttributes.insert(key);
  return findAttribute(op, key);
}

int64_t Node::getInteger(StringRef key) {
  auto number = dyn_cast_if_present<IntegerAttr>(getAttribute(key));
  return number ? number.getValue().trySExtValue().value_or(INT64_MAX) : 0;
}

SmallVector<NamedAttribute> Node::getAttributes() const {
  SmallVector<NamedAttribute> all(getProperties(op).getValue());
  llvm::append_range(all, op->getDiscardableAttrs());
  return all;
}

LogicalResult Node::checkAllAttributesAreRead() const {
  for (NamedAttribute each : getAttributes())
    if (StringRef key = each.getName();
        !key.contains('.') && !readAttributes.contains(key))
      return refuse() << "segops does not know its attribute '" << key << "'";
  return success();
}

std::optional<SmallVector<Index>> Node::getIndices(unsigned operand) const {
  Value vector = operands[operand];
  RankedTensorType type = getTensorType(vector);
  if (type.getRank() > 1 || !type.hasStaticShape() ||
      type.getNumElements() > kLongestShape ||
      !(type.getElementType().isSignlessInteger(32) ||
        type.getElementType().isSignlessInteger(64)))
    return std::nullopt;
  return llvm::map_to_vector(llvm::seq(type.getNumElements()), [&](int64_t i) {
    return e.loadIndex(vector, Values(type.getRank(), e.index(i)));
  });
}

std::optional<SmallVector<int64_t>> Node::getConstants(unsigned operand) const {
  std::optional<SmallVector<Index>> elements = getIndices(operand);
  return elements
             ? getConstantIntValues(getAsOpFoldResult(getValues(*elements)))
             : std::nullopt;
}

/// The earliest value that `size` is known to repeat. That is a size itself,
/// with no dimension, or else a tensor.
static std::pair<Value, std::optional<int64_t>> findOrigin(Value size) {
  auto read = size.getDefiningOp<tensor::DimOp>();
  std::optional<int64_t> dim = read ? read.getConstantIndex() : std::nullopt;
  if (!dim)
    return {size, std::nullopt};
  Value tensor = read.getSource();
  while (Operation *op = tensor.getDefiningOp()) {
    if (auto empty = dyn_cast<tensor::EmptyOp>(op);
        empty && empty.getType().isDynamicDim(*dim))
      return findOrigin(empty.getDynamicSize(*dim));
    if (auto writer = dyn_cast<DestinationStyleOpInterface>(op))
      tensor = writer.getTiedOpOperand(cast<OpResult>(tensor))->get();
    else if (isa<tensor::BitcastOp>(op))
      tensor = op->getOperand(0);
    else
      break;
  }
  return {tensor, dim};
}

bool segops::isSameSize(Index lhs, Index rhs) {
  return isEqualConstantIntOrValue(lhs.value, rhs.value) ||
         findOrigin(lhs) == findOrigin(rhs);
}

bool segops::isSizeOfTensor(Index size) {
  return size.value.getDefiningOp<tensor::DimOp>();
}

/// Whether each dimension of `tensor` is sure to have as many elements as its
/// group of `sizes`, given that the whole has.
static bool keepsGroups(Emitter &e, Value tensor, ArrayRef<Index> sizes,
                        ArrayRef<ReassociationIndices> groups) {
  RankedTensorType type = getTensorType(tensor);
  if (type.getNumDynamicDims() <= 1 && !llvm::is_contained(type.getShape(), 0))
    return true;
  return llvm::all_of_zip(
      e.dims(tensor), groups, [&](Index size, ArrayRef<int64_t> group) {
        auto factors = llvm::filter_to_vector(
            sizes.slice(group.front(), group.size()),
            [](Index factor) { return factor.getConstant() != 1; });
        return size.getConstant() ||
               (factors.size() == 1 && isSameSize(factors[0], size));
      });
}

Value segops::emitReshape(Emitter &e, Value tensor, ArrayRef<Index> sizes) {
  RankedTensorType from = getTensorType(tensor);
  auto [shape, dynamicSizes] = splitSizes(sizes);
  RankedTensorType to = from.clone(shape);
  if (from == to && llvm::all_of_zip(e.dims(tensor), sizes, isSameSize))
    return tensor;
  bool isExpansion = from.getRank() < to.getRank();
  auto [coarse, fine] = isExpansion ? std::pair(from, to) : std::pair(to, from);
  auto groups = getReassociationIndicesForReshape(from, to);
  if (groups && coarse.getRank() > 0 &&
      tensor::CollapseShapeOp::inferCollapsedType(fine, *groups) == coarse) {
    if (isExpansion && keepsGroups(e, tensor, sizes, *groups))
      return tensor::ExpandShapeOp::create(
          e, to, tensor, *groups, getMixedValues(shape, dynamicSizes, e));
    if (!isExpansion && from.hasStaticShape())
      return tensor::CollapseShapeOp::create(e, tensor, *groups);
  }
  return emitUnflatten(e, emitFlatten(e, tensor), sizes);
}
