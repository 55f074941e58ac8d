//===- TMTensor.cpp - The scatters of torch-mlir and of IREE --------------===//
//
// Both take updates, indices and a table, and their regions take an update
// before the table's element. They leave an index out of range undefined; here
// it is an error, as in PyTorch.
//
//===----------------------------------------------------------------------===//

#include "Scatter.h"

#include "mlir/IR/IRMapping.h"
#include "mlir/IR/TypeUtilities.h"
#include "llvm/ADT/StringSwitch.h"

using namespace mlir;
using namespace mlir::segops;
using namespace mlir::segops::stablehlo;

/// StableHLO's name for what `body` does, as `getCombinerName` gives it.
static StringRef nameCombiner(Block &body) {
  if (&body.front() == &body.back())
    return body.back().getOperand(0) == body.getArgument(0) ? "update" : "";
  Operation *op = findCombiningOp(body);
  if (!op)
    return "";
  return llvm::StringSwitch<StringRef>(op->getName().getStringRef())
      .Cases({"arith.addf", "arith.addi", "complex.add"}, "add")
      .Cases({"arith.mulf", "arith.muli"}, "multiply")
      .Cases({"arith.maximumf", "arith.maxsi"}, "maximum")
      .Cases({"arith.minimumf", "arith.minsi"}, "minimum")
      .Default("");
}

static bool isCombiner(Region &region, Type element) {
  if (!region.hasOneBlock() || region.front().empty())
    return false;
  Block &body = region.front();
  // The region of an unregistered op may use a value before it is defined.
  WalkResult order = body.walk([&](Operation *op) {
    Operation *user = body.findAncestorOpInBlock(*op);
    auto isLater = [&](Value each) {
      Operation *source = each.getDefiningOp();
      return source && source->getBlock() == &body &&
             !source->isBeforeInBlock(user);
    };
    return llvm::any_of(op->getOperands(), isLater) ? WalkResult::interrupt()
                                                    : WalkResult::advance();
  });
  return !order.wasInterrupted() &&
         body.back().getName().stripDialect() == "yield" &&
         TypeRange(body.back().getOperands()) == TypeRange(element) &&
         TypeRange(body.getArguments()) == TypeRange({element, element});
}

/// The updates begin with the dimensions that number the indices, and end with
/// a window of the table's last dimensions.
static Windows::Numbers getNumbers(Node &node, ArrayRef<int64_t> started) {
  int64_t rank = getRank(node.operands[2]),
          rankOfUpdates = getRank(node.operands[0]);
  int64_t numLeading =
      node.name.starts_with("tm_tensor")
          ? 1
          : std::max<int64_t>(rankOfUpdates - rank + std::ssize(started), 0);
  int64_t numWindowed =
      std::clamp<int64_t>(rankOfUpdates - numLeading, 0, rank);
  return {.windowedInItems = llvm::to_vector(
              llvm::seq(rankOfUpdates - numWindowed, rankOfUpdates)),
          .collapsed = llvm::to_vector(llvm::seq(rank - numWindowed)),
          .batch = {},
          .batchInIndices = {},
          .started = Dims(started),
          .vectorDim = numLeading};
}

Results stablehlo::importTMTensorScatter(Node &node) {
  Emitter &e = node.e;
  Value updates = node.operands[0], indices = node.operands[1],
        table = node.operands[2];
  Type element = getElementTypeOrSelf(table);
  Region &region = node.op->getRegion(0);
  if (getElementTypeOrSelf(updates) != element || element.isUnsignedInteger() ||
      !isCombiner(region, element))
    return node.refuse() << "its region must combine, in order, two signless "
                            "elements of its table's type";
  node.getAttribute("operandSegmentSizes");
  node.getAttribute("unique_indices");
  FailureOr<Dims> started = getDims(node, "dimension_map");
  if (failed(started))
    return failure();

  Windows::Numbers numbers = getNumbers(node, *started);
  int64_t rank = getRank(table);
  bool listsElements = getRank(updates) == 1 && getRank(indices) == 2 &&
                       getTensorType(indices).getDimSize(1) == rank &&
                       llvm::equal(*started, llvm::seq(rank));
  if (auto slices =
          listsElements ? findSlices(e, updates, indices) : std::nullopt) {
    updates = slices->updates;
    indices = slices->ids;
    numbers = {getOtherDims({slices->dim}, rank),
               {slices->dim},
               {},
               {},
               {slices->dim},
               /*vectorDim=*/1};
  }
  FailureOr<Windows> windows = Windows::create(
      node, Windows::Kind::Scatter, table, indices, getRank(updates), numbers);
  if (failed(windows))
    return failure();
  windows->setWindowSizes(windows->getWindowSizes(updates));
  if (failed(windows->emitRangeChecks(node)))
    return failure();

  Block &body = region.front();
  auto combine = [&](ValueRange scalars) -> Results {
    IRMapping known;
    known.map(body.getArguments(), Values{scalars[1], scalars[0]});
    for (Operation &op : llvm::drop_end(body))
      e.clone(op, known);
    return Values{known.lookupOrDefault(body.back().getOperand(0))};
  };
  return emitScatter(node, *windows, table, updates,
                     {nameCombiner(body), combine});
}
