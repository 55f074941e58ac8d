//===- Resources.cpp - Constants that lie outside the IR ------------------===//

#include "Resources.h"

#include "mlir/IR/BuiltinTypes.h"
#include "mlir/IR/DialectResourceBlobManager.h"

using namespace mlir;

DenseElementsAttr
segops::readResource(DenseResourceElementsAttr resource,
                     function_ref<InFlightDiagnostic()> refuse) {
  ShapedType type = resource.getType();
  StringRef key = resource.getRawHandle().getKey();
  if (!resource.getRawHandle().getBlob()) {
    refuse() << "the file has no data for the resource '" << key
             << "'; print it without eliding large constants";
    return nullptr;
  }
  auto complexType = dyn_cast<ComplexType>(type.getElementType());
  Type part =
      complexType ? complexType.getElementType() : type.getElementType();
  int64_t size = part.isIntOrFloat() ? part.getIntOrFloatBitWidth() : 64;
  size = llvm::divideCeilSigned(size, 8) * (complexType ? 2 : 1);
  ArrayRef<char> bytes = resource.getData();
  if (!type.hasStaticShape() || !part.isIntOrIndexOrFloat() ||
      std::ssize(bytes) != type.getNumElements() * size) {
    refuse() << "the resource '" << key << "' has " << bytes.size()
             << " bytes, which are no " << type;
    return nullptr;
  }
  // A resource has a byte for each boolean.
  if (type.getElementType().isInteger(1))
    return DenseElementsAttr::get(
        type, SmallVector<bool>(bytes.begin(), bytes.end()));
  return DenseElementsAttr::getFromRawBuffer(type, bytes);
}
