//===- StringRules.cpp - The shapes of the ops on offsets and bytes -------===//

#include "ShapeRules.h"

using namespace mlir;
using namespace mlir::segops;

LogicalResult FromOffsetsRule::verifyOperands(const ShapeErrors &error) const {
  if (failed(verifyRank(error, "offsets", offsets, 1)) ||
      failed(verifyRank(error, "bytes", bytes, 1)))
    return failure();
  if (getTensorType(offsets).getDimSize(0) == 0)
    return error("expected `offsets` to have one element more than there are "
                 "strings, but it is empty");
  return success();
}

ResultShape FromOffsetsRule::describeResult(unsigned) const {
  return {StringType::get(offsets.getContext()),
          {dimensionOf(offsets, 0, /*offset=*/-1)}};
}

LogicalResult ToOffsetsRule::verifyOperands(const ShapeErrors &) const {
  return success();
}

ResultShape ToOffsetsRule::describeResult(unsigned number) const {
  Builder b(strings.getContext());
  if (number == 0)
    return {b.getI64Type(), {countOf(strings, /*offset=*/1)}};
  return {b.getI8Type(), {ResultSize{ResultSize::Kind::Data}}};
}
