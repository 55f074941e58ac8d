//===- Gather.cpp - StableHLO's gather ------------------------------------===//

#include "Windows.h"

#include "Support/Tensors.h"

#include "mlir/Dialect/Utils/IndexingUtils.h"

using namespace mlir;
using namespace mlir::segops;
using namespace mlir::segops::stablehlo;

static FailureOr<SmallVector<Index>> getSliceSizes(Node &node) {
  int64_t rank = getRank(node.operands[0]);
  if (node.name == "gather") {
    FailureOr<Dims> sizes = getDims(node, "slice_sizes", rank);
    if (failed(sizes))
      return failure();
    return llvm::map_to_vector(*sizes,
                               [&](int64_t n) { return node.e.index(n); });
  }
  std::optional<SmallVector<Index>> sizes = node.getIndices(2);
  if (!sizes || std::ssize(*sizes) != rank)
    return node.refuse()
           << "its slice sizes must be an i32 or an i64 for each dimension";
  return *sizes;
}

Results stablehlo::importGather(Node &node) {
  Emitter &e = node.e;
  Value operand = node.operands[0];
  FailureOr<Windows> windows =
      Windows::read(node, Windows::Kind::Gather, operand, node.operands[1],
                    getResultType(node).getRank());
  if (failed(windows))
    return failure();
  auto sizes = getSliceSizes(node);
  if (failed(sizes))
    return failure();
  Bool fits = windows->fits(*sizes);
  if (fits.getConstant() == false)
    return node.refuse() << "its slices do not fit in its operand";
  require(fits, "the slices of a gather do not fit in its operand");
  windows->setWindowSizes(*sizes);

  Value table = windows->toRows(operand);
  auto rows = GatherOp::create(e, table, windows->emitKeys());
  // The keys are in range, so this only saves checking them.
  rows->setAttr(kModeAttrName, e.getStringAttr("clamp"));
  if (rows->getNumResults() == 0)
    return failure();
  return Values{
      emitTranspose(e, rows.getResult(),
                    invertPermutationVector(windows->getOrderOfItems()))};
}
