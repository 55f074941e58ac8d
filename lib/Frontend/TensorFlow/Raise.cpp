//===- Raise.cpp - Finding sqrt_n and mean in their parts -----------------===//

#include "Importer.h"

#include "mlir/IR/TypeUtilities.h"

using namespace mlir;
using namespace mlir::segops;

/// The op that makes `value`, if it has this name and this many operands.
static Operation *match(Value value, StringRef name, unsigned numOperands) {
  Operation *op = value ? value.getDefiningOp() : nullptr;
  return op && op->getName().getStringRef() == name &&
                 op->getNumOperands() == numOperands
             ? op
             : nullptr;
}

static Value operandOf(Value value, StringRef name, unsigned numOperands) {
  Operation *op = match(value, name, numOperands);
  return op ? op->getOperand(0) : nullptr;
}

static int64_t findRank(Value value) {
  auto type = dyn_cast<RankedTensorType>(value.getType());
  return type ? type.getRank() : -1;
}

static bool isOnes(Value value) {
  if (Operation *fill = match(value, "tf.Fill", 2))
    return isOnes(fill->getOperand(1));
  Operation *constant = match(value, "tf.Const", 0);
  auto elements = dyn_cast_if_present<DenseFPElementsAttr>(
      constant ? findAttribute(constant, "value") : nullptr);
  return elements && elements.isSplat() &&
         elements.getSplatValue<APFloat>().isExactlyValue(1);
}

/// Whether `value` is the size of each segment of `sum`, or 1 if that is more,
/// shaped to broadcast over its rows.
static bool isSizeOf(Value value, Operation *sum) {
  Operation *maximum = match(value, "tf.Maximum", 2);
  if (!maximum || !isOnes(maximum->getOperand(1)) ||
      findRank(maximum->getOperand(1)) != 0)
    return false;
  Value sizes = maximum->getOperand(0);
  int64_t rank = findRank(sizes), idsRank = findRank(sum->getOperand(1));
  if (rank < 1 || idsRank < 0 ||
      rank != findRank(sum->getOperand(0)) - idsRank + 1 ||
      !llvm::all_of(
          cast<ShapedType>(sizes.getType()).getShape().drop_front(),
          [](int64_t n) { return n == 1; }))
    return false;
  Value flat = operandOf(sizes, "tf.Reshape", 2);
  Operation *count = match(flat ? flat : sizes, "tf.UnsortedSegmentSum", 3);
  return count && isOnes(count->getOperand(0)) &&
         findRank(count->getOperand(0)) == idsRank &&
         llvm::equal(count->getOperands().drop_front(),
                     sum->getOperands().drop_front());
}

void tensorflow::raiseSegmentOps(func::FuncOp func) {
  for (Operation &op : llvm::make_early_inc_range(func.front())) {
    StringRef name = op.getName().getStringRef();
    bool multiplies = name == "tf.Mul";
    if ((!multiplies && name != "tf.RealDiv") || op.getNumOperands() != 2 ||
        op.getNumResults() != 1)
      continue;
    Operation *sum = match(op.getOperand(0), "tf.UnsortedSegmentSum", 3);
    Value scale = op.getOperand(1);
    Value underRoot = operandOf(scale, multiplies ? "tf.Rsqrt" : "tf.Sqrt", 1);
    Value divisor = multiplies ? operandOf(scale, "tf.Reciprocal", 1) : scale;
    if (!sum || !isSizeOf(underRoot ? underRoot : divisor, sum))
      continue;
    IRRewriter rewriter(&op);
    rewriter.replaceOp(&op, rewriter.insert(Operation::create(OperationState(
                                op.getLoc(),
                                underRoot ? "tf.UnsortedSegmentSqrtN"
                                          : "tf.UnsortedSegmentMean",
                                sum->getOperands(), op.getResultTypes()))));
  }
}
