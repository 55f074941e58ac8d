//===- SegmentOps.cpp - TensorFlow's ops that segops has ------------------===//

#include "Importer.h"

#include "Builder/Generics.h"

#include "mlir/Dialect/Bufferization/IR/Bufferization.h"
#include "mlir/Dialect/Linalg/IR/Linalg.h"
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

Results tensorflow::emitScatter(Node &node, Value ref, Value indices,
                                Value updates) {
  auto *make =
      llvm::StringSwitch<Results (*)(Emitter &, Value, Value, Value)>(node.name)
          .EndsWith("ScatterMin", create<ScatterMinOp>)
          .EndsWith("ScatterMax", create<ScatterMaxOp>)
          .Default(create<ScatterAddOp>);
  return make(node.e, ref, indices, updates);
}

/// An operand as an `index`, or null.
static Value getScalar(Node &node, unsigned operand) {
  std::optional<SmallVector<Index>> elements = node.getIndices(operand);
  return elements && elements->size() == 1 ? elements->front().value : nullptr;
}

/// TensorFlow wants these ids sorted; the last then gives the number of
/// segments.
static Value emitCountOfSorted(Emitter &e, Value ids) {
  Index count = e.dim(ids, 0);
  auto previous = [&](Index i) {
    return e.index(e.choose(
        i > 0, [&] { return Values{e.loadIndex(ids, {i - 1})}; },
        [&] { return Values{e.index(0)}; })[0]);
  };
  emitForEach(e, ids, [&](ValueRange id) {
    Index before = previous(e.index(linalg::IndexOp::create(e, 0)));
    require(e.index(id[0]) >= before,
            "segment ids must be sorted, and not negative");
  });
  return previous(count) + e.select(count > 0, 1, 0);
}

static Results importSparseSplit(Node &node) {
  Emitter &e = node.e;
  Value dim = getScalar(node, 0);
  int64_t count = node.getInteger("num_split");
  if (!dim || getRank(node.operands[3]) != 1 || count < 1 ||
      count > SparseSplitOp::kMaxNumSplit)
    return node.refuse() << "split_dim must be a scalar, shape a vector, and "
                            "num_split in [1, 65536]";
  Index given = e.index(dim), fromEnd = given + e.dim(node.operands[3], 0);
  dim = e.select((given < 0) & (fromEnd >= 0), fromEnd, given);
  return create<SparseSplitOp>(e, dim, node.operands[1], node.operands[2],
                               node.operands[3], count);
}

/// It works on a copy, since a scatter that is returned would update its
/// argument.
static Results importTensorScatter(Node &node) {
  Emitter &e = node.e;
  Value ref = node.operands[0], indices = node.operands[1];
  SmallVector<Index> sizes = e.dims(indices);
  if (sizes.empty() || sizes.pop_back_val().getConstant() != 1)
    return node.refuse() << "each of its indices must be one coordinate";
  if (auto policy = dyn_cast_if_present<StringAttr>(
          node.getAttribute("bad_indices_policy"));
      policy && !llvm::is_contained<StringRef>({"", "DEFAULT", "ERROR"},
                                               policy.getValue()))
    return node.refuse() << "its bad_indices_policy must make errors of them";
  ref = bufferization::AllocTensorOp::create(e, getTensorType(ref),
                                             ValueRange(), ref);
  return emitScatter(node, ref,
                     emitUnflatten(e, emitFlatten(e, indices), sizes),
                     node.operands[2]);
}

static Results importBincount(Node &node) {
  Values &operands = node.operands;
  Value size = getScalar(node, 3);
  if (!size)
    return node.refuse() << "size must be a scalar";
  return create<SparseBincountOp>(node.e, operands[0], operands[1], operands[2],
                                  size, operands[4],
                                  getFlag(node, "binary_output"));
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
  Value data = operands[0], ids = operands[1 + isSparse], count;
  if (isSorted) {
    if (getRank(ids) != 1 ||
        !getTensorType(ids).getElementType().isSignlessInteger())
      return node.refuse() << "segment_ids must be a vector of integers";
    count = emitCountOfSorted(e, ids);
  }
  if (isSparse) {
    // This is only about the op's gradient.
    node.getAttribute("sparse_gradient");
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
    return create<UnsortedSegmentJoinOp>(e, data, ids, count,
                                         separator ? separator.strref() : "");
  }
  if (isa<StringType>(getTensorType(data).getElementType()))
    return node.refuse() << "its data must be numbers";
  Results results = findReduction(name)(e, data, ids, count);
  if (succeeded(results) && isSorted && (name == "Min" || name == "Max"))
    results->front().getDefiningOp()->setAttr(
        kFillValueAttrName,
        e.getZeroAttr(getTensorType(data).getElementType()));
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
      {"SparseBincount", importBincount, 5},
      {"SparseSegmentMean", importSegmentOp, 3},
      {"SparseSegmentMeanWithNumSegments", importSegmentOp, 4},
      {"SparseSegmentSqrtN", importSegmentOp, 3},
      {"SparseSegmentSqrtNWithNumSegments", importSegmentOp, 4},
      {"SparseSegmentSum", importSegmentOp, 3},
      {"SparseSegmentSumWithNumSegments", importSegmentOp, 4},
      {"SparseSplit", importSparseSplit, 4, -1},
      {"TensorScatterAdd", importTensorScatter, 3},
      {"TensorScatterMax", importTensorScatter, 3},
      {"TensorScatterMin", importTensorScatter, 3},
      {"UnsortedSegmentJoin", importSegmentOp, 3},
      {"UnsortedSegmentMax", importSegmentOp, 3},
      {"UnsortedSegmentMean", importSegmentOp, 3},
      {"UnsortedSegmentMin", importSegmentOp, 3},
      {"UnsortedSegmentProd", importSegmentOp, 3},
      {"UnsortedSegmentSqrtN", importSegmentOp, 3},
      {"UnsortedSegmentSum", importSegmentOp, 3}};
  return kRules;
}
