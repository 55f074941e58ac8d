//===- Types.cpp - Measuring and swapping element types -------------------===//

#include "Types.h"

#include "mlir/IR/BuiltinAttributes.h"
#include "mlir/IR/DialectResourceBlobManager.h"

using namespace mlir;

int64_t segops::getElementSize(Type type) {
  if (auto complexType = dyn_cast<ComplexType>(type))
    return 2 * getElementSize(complexType.getElementType());
  return type.isIndex() ? 8 : llvm::divideCeil(type.getIntOrFloatBitWidth(), 8);
}

Type segops::getSignless(Type type) {
  return type.isUnsignedInteger()
             ? IntegerType::get(type.getContext(), type.getIntOrFloatBitWidth())
             : type;
}

Type segops::getArithmeticType(Type type) {
  return type.isF16() || type.isBF16() ? Float32Type::get(type.getContext())
                                       : type;
}

AttrTypeReplacer
segops::getScalarTypeReplacer(const std::function<Type(Type)> &replace) {
  AttrTypeReplacer replacer;
  replacer.addReplacement([=](Type type) -> std::optional<Type> {
    if (Type replacement = replace(type))
      return replacement;
    return std::nullopt;
  });
  replacer.addReplacement([=](FloatAttr attr) -> Attribute {
    Type type = replace(attr.getType());
    if (!type)
      return attr;
    return IntegerAttr::get(type, attr.getValue().bitcastToAPInt());
  });
  replacer.addReplacement([=](DenseIntOrFPElementsAttr attr) -> Attribute {
    Type type = replace(attr.getElementType());
    return type ? attr.bitcast(type) : attr;
  });
  replacer.addReplacement([=](DenseResourceElementsAttr attr) -> Attribute {
    Type type = replace(attr.getElementType());
    if (!type)
      return attr;
    return DenseResourceElementsAttr::get(attr.getType().clone(type),
                                          attr.getRawHandle());
  });
  return replacer;
}

void segops::replaceScalarTypes(Operation *root,
                                const std::function<Type(Type)> &replace) {
  getScalarTypeReplacer(replace).recursivelyReplaceElementsIn(
      root, /*replaceAttrs=*/true, /*replaceLocs=*/false,
      /*replaceTypes=*/true);
}
