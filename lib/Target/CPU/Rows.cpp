//===- Rows.cpp - Loops over the elements of rows -------------------------===//

#include "Rows.h"
#include "Hints.h"

#include "Dialect/Internal/Internal.h"

using namespace mlir;
using namespace mlir::segops;

void cpu::forEachColumn(Emitter &e, Index width,
                        function_ref<void(Index)> body) {
  if (width.getConstant() == 1)
    return body(e.index(0));
  e.forRange(0, width, body);
  std::prev(e.getInsertionPoint())->setAttr(kRowAttrName, e.getUnitAttr());
}

void cpu::forEachRow(Emitter &e, Index width, IndexOperand begin,
                     IndexOperand end, function_ref<void(Index)> body) {
  e.forRange(begin, end, body);
  if (width.getConstant() == 1)
    keepOneVectorWide(e);
  else
    keepRolled(e);
}
