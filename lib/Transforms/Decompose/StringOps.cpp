//===- StringOps.cpp - Decompositions of the ops on offsets and bytes -----===//

#include "Decompose.h"
#include "Indices.h"
#include "Preconditions.h"

#include "Builder/Generics.h"
#include "Builder/Strings.h"

using namespace mlir;
using namespace mlir::segops;

Values segops::decompose(Emitter &e, StringsFromOffsetsOp op) {
  Index count = e.dim(op.getOffsets(), 0) - 1;
  Preconditions checks(e);
  checks.require(count >= 0, "offsets is empty, but must have an element", {});
  checks.requireShape(op->getResult(0), count);
  checks.guard(&count);

  Indices given(e, op.getOffsets());
  Value bytes = emitSignless(e, op.getBytes());
  Index numBytes = e.dim(bytes, 0);
  Value dest = emitEmpty(e, e.getIndexType(), e.dims(given.vector));
  Value offsets = emitGenerate(e, dest, [&](ArrayRef<Index> at) {
    Index offset = given.load(at[0]);
    Index least = e.select(at[0] == 0, 0, given.load(at[0].max(1) - 1));
    e.check(offset.isBelow(numBytes + 1) & (offset >= least),
            "offsets[{0}] is " + given.getPlaceholder(1) +
                ", which is not between {2} and the number of bytes, {3}",
            {at[0], offset, least, numBytes});
    return offset;
  });
  return {emitFromOffsets(e, {offsets, bytes}, count)};
}

Values segops::decompose(Emitter &e, StringsToOffsetsOp op) {
  Packed packed = emitToOffsets(e, op.getStrings());
  Index numOffsets = e.product(e.dims(op.getStrings())) + 1;
  Preconditions checks(e);
  checks.requireShape(op->getResult(0), numOffsets);
  checks.requireShape(op->getResult(1), e.dim(packed.bytes, 0));
  checks.guard(&numOffsets);

  Value dest = emitEmpty(e, e.getI64Type(), numOffsets);
  Value offsets = emitGenerate(e, dest, [&](ArrayRef<Index> at) {
    return e.integer(e.getI64Type(), e.loadIndex(packed.offsets, {at[0]}));
  });
  return {offsets, packed.bytes};
}
