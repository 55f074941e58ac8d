//===- Node.cpp - An op of another framework's ----------------------------===//

#include "Frontend/Node.h"

#include "Dialect/Internal/Internal.h"
#include "Support/Tensors.h"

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

Attribute Node::getAttribute(StringRef key) {
  readAttributes.insert(key);
  return findAttribute(op, key);
}

int64_t Node::getInteger(StringRef key) {
  auto number = dyn_cast_if_present<IntegerAttr>(getAttribute(key));
  return number ? number.getValue().trySExtValue().value_or(INT64_MAX) : 0;
}

LogicalResult Node::checkAllAttributesAreRead() const {
  for (DictionaryAttr all :
       {getProperties(op), op->getDiscardableAttrDictionary()})
    for (NamedAttribute each : all)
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

Value segops::emitReshape(Emitter &e, Value tensor, ArrayRef<Index> sizes) {
  RankedTensorType from = getTensorType(tensor);
  auto [shape, dynamicSizes] = splitSizes(sizes);
  RankedTensorType to = from.clone(shape);
  if (from == to && from.hasStaticShape())
    return tensor;
  bool isExpansion = from.getRank() < to.getRank();
  auto [coarse, fine] = isExpansion ? std::pair(from, to) : std::pair(to, from);
  auto groups = getReassociationIndicesForReshape(from, to);
  if (groups && coarse.getRank() > 0 &&
      tensor::CollapseShapeOp::inferCollapsedType(fine, *groups) == coarse) {
    if (isExpansion)
      return tensor::ExpandShapeOp::create(
          e, to, tensor, *groups, getMixedValues(shape, dynamicSizes, e));
    if (from.hasStaticShape())
      return tensor::CollapseShapeOp::create(e, tensor, *groups);
  }
  return emitUnflatten(e, emitFlatten(e, tensor), sizes);
}
