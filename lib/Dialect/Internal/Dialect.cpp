//===- Dialect.cpp - Registration and generated definitions ---------------===//

#include "Dialect/IR/Inliner.h"
#include "Internal.h"

using namespace mlir;
using namespace mlir::segops;

#include "Dialect/Internal/Dialect.cpp.inc"
#include "Dialect/Internal/Enums.cpp.inc"
#include "Dialect/Internal/Interfaces.cpp.inc"

#define GET_OP_CLASSES
#include "Dialect/Internal/Ops.cpp.inc"

void SegopsInternalDialect::initialize() {
  // It has the string type, and canonicalises these ops too.
  getContext()->loadDialect<SegopsDialect>();
  addOperations<
#define GET_OP_LIST
#include "Dialect/Internal/Ops.cpp.inc"
      >();
  addInterfaces<SegopsInliner>();
}
