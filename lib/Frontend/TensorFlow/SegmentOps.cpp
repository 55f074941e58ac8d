//===- SegmentOps.cpp - TensorFlow's ops that segops has ------------------===//

#include "Importer.h"

#include "Dialect/Internal/Internal.h"
#include "Support/Tensors.h"

#include "mlir/Dialect/Bufferization/IR/Bufferization.h"
#include "mlir/Dialect/ControlFlow/IR/ControlFlowOps.h"
#include "mlir/Dialect/Linalg/IR/Linalg.h"
#include "mlir/IR/Verifier.h"
#include "llvm/ADT/StringSwitch.h"

using namespace mlir;
using namespace mlir::segops;
using namespace mlir::segops::tensorflow;

/// Reports operands that do not fit, for which the op has no results.
template <typename OpTy, typename... Operands>
static Results create(Emitter &e, Operands... operands) {
  Operation *op = OpTy::create(e, operands...);
  if (op->getNumResults() == 0)
    return op->emitOpError(
        "cannot be imported: its operands give its result no shape");
  if (failed(verify(op)))
    return failure();
  return Values(op->getResults());
}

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
          .EndsWith("ScatterAdd", create<ScatterAddOp>)
          .Default(nullptr);
  if (!make)
    return node.refuse() << "segops scatters only minima, maxima and sums";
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
    cf::AssertOp::create(e, e.index(id[0]) >= before,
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
  ref = bufferization::AllocTensorOp::create(e, getTensorType(ref),
                                             ValueRange(), ref);
  return emitScatter(node, ref,
                     emitUnflatten(e, emitFlatten(e, indices), sizes),
                     node.operands[2]);
}

Imported tensorflow::importSegmentOp(Node &node) {
  Emitter &e = node.e;
  Values &operands = node.operands;
  auto refuse = [&](StringRef why) { return Results(node.refuse() << why); };
  auto getFlag = [&](StringRef name) {
    return node.getAttribute(name) == e.getBoolAttr(true);
  };
  if (node.is("SparseSplit", 4))
    return importSparseSplit(node);
  if (node.name.starts_with("TensorScatter") && operands.size() == 3)
    return importTensorScatter(node);
  if (node.is("SparseBincount", 5)) {
    if (Value size = getScalar(node, 3))
      return create<SparseBincountOp>(e, operands[0], operands[1], operands[2],
                                      size, operands[4],
                                      getFlag("binary_output"));
    return refuse("size must be a scalar");
  }
  if (node.is("Gather", 2) || node.is("ResourceGather", 2) ||
      node.is("GatherV2", 3)) {
    std::optional<SmallVector<int64_t>> axis =
        operands.size() > 2 ? node.getConstants(2) : SmallVector<int64_t>{0};
    if (node.getInteger("batch_dims") != 0 || !axis || axis->size() != 1 ||
        (axis->front() != 0 && axis->front() != -getRank(operands[0])))
      return refuse(
          "segops gathers only along dimension 0, with no batch dimensions");
    return create<GatherOp>(e, operands[0], operands[1]);
  }

  StringRef name = node.name;
  bool isSparse = name.consume_front("SparseSegment");
  bool hasCount = name.consume_back("WithNumSegments") ||
                  name.consume_front("UnsortedSegment");
  auto *reduce = findReduction(name);
  if ((!isSparse && !hasCount) || (!reduce && name != "Join") ||
      operands.size() != 2U + isSparse + hasCount)
    return std::nullopt;
  Value data = operands[0], ids = operands[1 + isSparse], count;
  if (isSparse) {
    if (getRank(ids) != 1 ||
        !getTensorType(ids).getElementType().isSignlessInteger())
      return refuse("segment_ids must be a vector of integers");
    count = emitCountOfSorted(e, ids);
    Results rows = create<GatherOp>(e, data, operands[1]);
    if (failed(rows))
      return rows;
    data = rows->front();
  }
  if (hasCount)
    count = getScalar(node, operands.size() - 1);
  if (!count)
    return refuse("num_segments must be a scalar");

  if (reduce)
    return reduce(e, data, ids, count);
  auto separator =
      dyn_cast_if_present<StringAttr>(node.getAttribute("separator"));
  return create<UnsortedSegmentJoinOp>(e, data, ids, count,
                                       separator ? separator.strref() : "");
}
