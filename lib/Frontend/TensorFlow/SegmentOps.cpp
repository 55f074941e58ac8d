//===- SegmentOps.cpp - TensorFlow's ops that segops has ------------------===//

#include "Indices.h"

#include "llvm/ADT/StringSwitch.h"

using namespace mlir;
using namespace mlir::segops;
using namespace mlir::segops::tensorflow;

static auto findReduction(StringRef name) {
  return llvm::StringSwitch<Results (*)(Emitter &, Value, Value, Value)>(name)
      .Case("Sum", create<UnsortedSegmentSumOp>)
      .Case("Mean", create<UnsortedSegmentMeanOp>)
      .Case("SqrtN", create<UnsortedSegmentSqrtNOp>)
      .Case("Prod", create<UnsortedSegmentProdOp>)
      .Case("Min", create<UnsortedSegmentMinOp>)
      .Case("Max", create<UnsortedSegmentMaxOp>)
      .Default(nullptr);
}

/// TensorFlow wants these ids sorted; the last then gives the number of
/// segments.
static Index emitCountOfSorted(Node &node, Value ids) {
  Emitter &e = node.e;
  Index count = e.dim(ids, 0);
  auto previous = [&](Index i) {
    return e.index(e.choose(
        i > 0, [&] { return Values{e.loadIndex(ids, {i - 1})}; },
        [&] { return Values{e.index(0)}; })[0]);
  };
  requireOfEach(node, ids, "segment ids must be sorted, and not negative",
                [&](Index i, Index id) { return id >= previous(i); });
  return previous(count) + e.select(count > 0, 1, 0);
}

static Results importGather(Node &node) {
  Values &operands = node.operands;
  // TensorFlow checks the indices whatever this says.
  node.getAttribute("validate_indices");
  std::optional<SmallVector<int64_t>> axis =
      operands.size() > 2 ? node.getConstants(2) : SmallVector<int64_t>{0};
  if (node.getInteger("batch_dims") != 0 || !axis || axis->size() != 1 ||
      (axis->front() != 0 && axis->front() != -getRank(operands[0])))
    return node.refuse()
           << "segops gathers only along dimension 0, with no batch dimensions";
  return create<GatherOp>(node.e, operands[0], operands[1]);
}

static Results importSegmentOp(Node &node) {
  Emitter &e = node.e;
  Values &operands = node.operands;
  StringRef name = node.name;
  bool isSparse = name.consume_front("Sparse"),
       isSorted = !name.consume_front("Unsorted");
  bool hasCount = name.consume_back("WithNumSegments") || !isSorted;
  name.consume_front("Segment");
  Value data = operands[0], ids = operands[1 + isSparse];
  std::optional<Index> count;
  if (isSorted) {
    if (getRank(ids) != 1 ||
        !getTensorType(ids).getElementType().isSignlessInteger())
      return node.refuse() << "segment_ids must be a vector of integers";
    count = emitCountOfSorted(node, ids);
  }
  if (isSparse) {
    // This is only about the op's gradient.
    node.getAttribute("sparse_gradient");
    if (failed(node.check(emitSameShape(e, operands[1], ids),
                          "it needs an index for each segment id")))
      return failure();
    Results rows = create<GatherOp>(e, data, operands[1]);
    if (failed(rows))
      return rows;
    data = rows->front();
  }
  if (hasCount)
    count = getScalar(node, operands.size() - 1);
  if (!count)
    return node.refuse() << "num_segments must be a scalar";

  if (name == "Join") {
    auto separator =
        dyn_cast_if_present<StringAttr>(node.getAttribute("separator"));
    return create<UnsortedSegmentJoinOp>(e, data, ids, count->value,
                                         separator ? separator.strref() : "");
  }
  // The sorted mean of integers is rounded to an integer, unlike segops'.
  Type element = getTensorType(data).getElementType();
  if (isa<StringType>(element) ||
      (isSorted && name == "Mean" && element.isInteger()))
    return node.refuse() << "it is not supported for " << element;
  Results results = findReduction(name)(e, data, ids, *count);
  if (succeeded(results) && isSorted && (name == "Min" || name == "Max"))
    results->front().getDefiningOp()->setAttr(kFillValueAttrName,
                                              e.getZeroAttr(element));
  return results;
}

ArrayRef<Rule> tensorflow::getSegmentRules() {
  static constexpr Rule kRules[] = {
      {"Gather", importGather, 2},
      {"GatherV2", importGather, 3},
      {"ResourceGather", importGather, 2},
      {"SegmentMax", importSegmentOp, 2},
      {"SegmentMean", importSegmentOp, 2},
      {"SegmentMin", importSegmentOp, 2},
      {"SegmentProd", importSegmentOp, 2},
      {"SegmentSum", importSegmentOp, 2},
      {"SparseSegmentMean", importSegmentOp, 3},
      {"SparseSegmentMeanWithNumSegments", importSegmentOp, 4},
      {"SparseSegmentSqrtN", importSegmentOp, 3},
      {"SparseSegmentSqrtNWithNumSegments", importSegmentOp, 4},
      {"SparseSegmentSum", importSegmentOp, 3},
      {"SparseSegmentSumWithNumSegments", importSegmentOp, 4},
      {"UnsortedSegmentJoin", importSegmentOp, 3},
      {"UnsortedSegmentMax", importSegmentOp, 3},
      {"UnsortedSegmentMean", importSegmentOp, 3},
      {"UnsortedSegmentMin", importSegmentOp, 3},
      {"UnsortedSegmentProd", importSegmentOp, 3},
      {"UnsortedSegmentSqrtN", importSegmentOp, 3},
      {"UnsortedSegmentSum", importSegmentOp, 3}};
  return kRules;
}
