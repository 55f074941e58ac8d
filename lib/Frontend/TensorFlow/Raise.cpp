//===- Raise.cpp - Finding what TensorFlow has spelled out ----------------===//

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

static Attribute findConstant(Value value) {
  Operation *constant = match(value, "tf.Const", 0);
  return constant ? findAttribute(constant, "value") : nullptr;
}

static bool isOnes(Value value) {
  if (Operation *fill = match(value, "tf.Fill", 2))
    return isOnes(fill->getOperand(1));
  auto elements = dyn_cast_if_present<DenseFPElementsAttr>(findConstant(value));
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

static void raiseSegmentOps(func::FuncOp func) {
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

/// Whether `op` takes rows of its first operand by its second.
static bool takesRows(Operation *op) {
  StringRef name = op->getName().getStringRef();
  auto batchDims =
      dyn_cast_if_present<IntegerAttr>(findAttribute(op, "batch_dims"));
  if (op->getNumOperands() < 2 || op->getNumResults() != 1 ||
      (batchDims && !batchDims.getValue().isZero()))
    return false;
  if (name != "tf.GatherV2" || op->getNumOperands() != 3)
    return name == "tf.Gather" || name == "tf.ResourceGather" ||
           name.starts_with("tf.SparseSegment");
  auto axis = dyn_cast_if_present<DenseIntElementsAttr>(
      findConstant(op->getOperand(2)));
  return axis && axis.isSplat() && axis.getSplatValue<APInt>().isZero();
}

/// A lookup takes the rows of its distinct ids, and then those of each id from
/// them. To take the latter straight from the table lets the gather fuse.
static void skipUnique(Operation *unique) {
  Value distinct = unique->getResult(0), places = unique->getResult(1);
  if (!distinct.hasOneUse() || !places.hasOneUse())
    return;
  Operation *first = *distinct.user_begin(), *second = *places.user_begin();
  if (!takesRows(first) || !takesRows(second) ||
      first->getOperand(1) != distinct || second->getOperand(1) != places ||
      first->getName().getStringRef().starts_with("tf.SparseSegment"))
    return;
  Value rows = second->getOperand(0);
  while (rows.hasOneUse() && match(rows, "tf.Identity", 1))
    rows = rows.getDefiningOp()->getOperand(0);
  if (rows != first->getResult(0) || !rows.hasOneUse())
    return;
  IRRewriter rewriter(first);
  rewriter.replaceOp(
      first, rewriter.create(first->getLoc(),
                             rewriter.getStringAttr("tf.ReadVariableOp"),
                             first->getOperand(0), rows.getType()));
  second->setOperand(1, unique->getOperand(0));
  unique->erase();
}

/// The message has the constant strings among the data.
static void nameAssert(Operation *op) {
  std::string message = "assertion failed:";
  for (Value data : op->getOperands().drop_front())
    if (auto strings =
            dyn_cast_if_present<DenseStringElementsAttr>(findConstant(data)))
      for (StringRef each : strings.getRawStringData())
        message += (" [" + each + "]").str();
  op->eraseOperands(1, op->getNumOperands() - 1);
  op->setDiscardableAttr("message", StringAttr::get(op->getContext(), message));
}

void tensorflow::raiseOps(func::FuncOp func) {
  raiseSegmentOps(func);
  SmallVector<Operation *> uniques;
  for (Operation &op : func.front()) {
    StringRef name = op.getName().getStringRef();
    if (name == "tf.Assert" && op.getNumOperands() > 0)
      nameAssert(&op);
    if (name == "tf.Unique" && op.getNumOperands() == 1 &&
        op.getNumResults() == 2)
      uniques.push_back(&op);
  }
  llvm::for_each(uniques, skipUnique);
}
