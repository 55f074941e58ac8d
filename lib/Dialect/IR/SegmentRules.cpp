//===- SegmentRules.cpp - The shapes of the ops on segments ---------------===//

#include "ShapeRules.h"

#include "mlir/IR/TypeUtilities.h"

using namespace mlir;
using namespace mlir::segops;

static StringRef getDataName(std::optional<ReductionKind> kind) {
  return kind ? "data" : "inputs";
}

static Type getResultElement(std::optional<ReductionKind> kind, Type element) {
  Builder b(element.getContext());
  if (kind == ReductionKind::ArgMin || kind == ReductionKind::ArgMax)
    return b.getI64Type();
  if (kind != ReductionKind::Mean || !element.isInteger())
    return element;
  return element.getIntOrFloatBitWidth() <= 16 ? b.getF32Type()
                                               : b.getF64Type();
}

/// What `kind` makes of `data`, whose first `rowRank` dimensions number its
/// rows.
static ResultShape describeSegments(std::optional<ReductionKind> kind,
                                    Value data, int64_t rowRank,
                                    ResultSize numSegments) {
  ResultShape shape = {getResultElement(kind, getElementTypeOrSelf(data))};
  bool keepsRows = kind == ReductionKind::Softmax;
  if (!keepsRows)
    shape.sizes.push_back(numSegments);
  appendDimensions(shape, data, keepsRows ? 0 : rowRank);
  return shape;
}

LogicalResult SegmentRule::verifyOperands(const ShapeErrors &error) const {
  ArrayRef<int64_t> found = getTensorType(data).getShape();
  ArrayRef<int64_t> start = getTensorType(ids).getShape();
  if (failed(verifyCompatibleShape(found.take_front(start.size()), start)))
    return error("expected the shape of `", getDataName(kind),
                 "` to start with the shape of `segment_ids`, ",
                 formatShape(start), ", but found ", formatShape(found));
  return verifyNotNegative(error, "num_segments", numSegments);
}

ResultShape SegmentRule::describeResult(unsigned) const {
  return describeSegments(kind, data, getTensorType(ids).getRank(),
                          valueOf(numSegments));
}

/// Whether the op that is named after `kind` takes data of this type.
static bool canReduce(ReductionKind kind, Type element) {
  using enum ReductionKind;
  if (element.isInteger())
    return llvm::is_contained({Sum, Mean, Prod, Min, Max, ArgMin, ArgMax},
                              kind);
  return isa<FloatType>(element) ||
         llvm::is_contained({Sum, Mean, SqrtN, Prod}, kind);
}

LogicalResult GroupedRule::verifyOperands(const ShapeErrors &error) const {
  Type element = getElementTypeOrSelf(data);
  if (kind && !canReduce(*kind, element))
    return error("cannot take the `", stringifyReductionKind(*kind),
                 "` of `data` with element type ", element);
  if (failed(verifyHasRows(error, getDataName(kind), data)) ||
      failed(verifyRank(error, "offsets", offsets, 1)) ||
      (order && failed(verifyRank(error, "order", order, 1))))
    return failure();
  if (getTensorType(offsets).getDimSize(0) == 0)
    return error("expected `offsets` to start with 0, but it is empty");
  return success();
}

ResultShape GroupedRule::describeResult(unsigned) const {
  return describeSegments(kind, data, /*rowRank=*/1,
                          dimensionOf(offsets, 0, /*offset=*/-1));
}

LogicalResult GroupRule::verifyOperands(const ShapeErrors &error) const {
  return verifyNotNegative(error, "num_segments", numSegments);
}

ResultShape GroupRule::describeResult(unsigned number) const {
  return {IntegerType::get(ids.getContext(), 64),
          {number == 0 ? valueOf(numSegments, /*offset=*/1)
                       : ResultSize{ResultSize::Kind::Data, ids}}};
}

LogicalResult MatmulRule::verifyOperands(const ShapeErrors &error) const {
  if (failed(verifyRank(error, "data", data, 2)) ||
      failed(verifyRank(error, "matrices", matrices, 3)) ||
      failed(verifyRank(error, ids ? "segment_ids" : "offsets",
                        ids ? ids : offsets, 1)))
    return failure();
  RankedTensorType rows = getTensorType(data), all = getTensorType(matrices);
  if (all.getElementType() != rows.getElementType())
    return error("expected `matrices` to have the element type of `data`, ",
                 rows.getElementType(), ", but found ", all.getElementType());
  if (!canMatch(rows.getDimSize(1), all.getDimSize(1)))
    return error("expected each of `matrices` to have ", rows.getDimSize(1),
                 " rows, as `data` has columns, but found ", all.getDimSize(1));
  if (ids && !canMatch(rows.getDimSize(0), getTensorType(ids).getDimSize(0)))
    return error("expected `segment_ids` to have ", rows.getDimSize(0),
                 " elements, as `data` has rows, but found ",
                 getTensorType(ids).getDimSize(0));
  if (offsets && !canMatch(dimensionOf(matrices, 0, /*offset=*/1).known,
                           getTensorType(offsets).getDimSize(0)))
    return error("expected `offsets` to have one element more than there are "
                 "`matrices`, but found ",
                 getTensorType(offsets).getDimSize(0));
  return success();
}

ResultShape MatmulRule::describeResult(unsigned) const {
  return {getTensorType(data).getElementType(),
          {dimensionOf(data, 0), dimensionOf(matrices, 2)}};
}
