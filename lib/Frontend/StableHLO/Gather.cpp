//===- Gather.cpp - StableHLO's gather ------------------------------------===//

#include "Windows.h"

#include "Builder/Tensors.h"

#include "mlir/Dialect/Utils/IndexingUtils.h"

using namespace mlir;
using namespace mlir::segops;
using namespace mlir::segops::stablehlo;

Results stablehlo::importGather(Node &node) {
  Emitter &e = node.e;
  Value operand = node.operands[0];
  FailureOr<Windows> windows =
      Windows::read(node, Windows::Kind::Gather, operand, node.operands[1],
                    getResultType(node).getRank());
  if (failed(windows))
    return failure();
  auto sizes = getBounds(node, "slice_sizes", /*operand=*/2);
  if (failed(sizes) ||
      failed(node.check(windows->fits(*sizes),
                        "its slices do not fit in its operand")))
    return failure();
  windows->setWindowSizes(*sizes);

  Value table = windows->toRows(operand);
  auto rows = GatherOp::create(e, table, windows->emitKeys());
  // The keys are in range, so this only saves checking them.
  rows.setMode(IndexMode::Clamp);
  if (rows->getNumResults() == 0)
    return node.refuse() << "its operands give its result no shape";
  return Values{
      emitTranspose(e, rows.getResult(),
                    invertPermutationVector(windows->getOrderOfItems()))};
}
