//===- CopySpans.cpp - Laying strings end to end --------------------------===//

#include "Kernels.h"
#include "Tasks.h"

#include "mlir/Dialect/Vector/IR/VectorOps.h"

using namespace mlir;
using namespace mlir::segops;

/// Most words fit in one vector that every CPU has.
static constexpr int64_t kShortString = 16;

static bool isContiguous(Value vector) {
  return cast<MemRefType>(vector.getType()).isLastDimUnitStride();
}

///   parallel for chunk: for i in chunk:
///     if the span is short, and a whole vector fits at both ends:
///       copy one vector, then the separator   // the next item overwrites the
///     else:                                   // excess, so nothing branches
///       copy the bytes; if there is room, the separator
void cpu::emitKernel(Emitter &e, CopySpansOp op) {
  Value source = op.getSource(), starts = op.getStarts(), dest = op.getDest();
  StringRef separator = op.getSeparator();
  Index numItems = e.index(op.getNumItems());
  Index sourceSize = e.dim(source, 0);
  auto storeSeparator = [&](Index at) {
    if (separator.empty())
      return;
    auto type = VectorType::get({std::ssize(separator)}, e.getI8Type());
    Value bytes = arith::ConstantOp::create(
        e, DenseElementsAttr::getFromRawBuffer(
               type, {separator.data(), separator.size()}));
    vector::StoreOp::create(e, bytes, dest, at.value);
  };

  Chunks chunks(numItems, numItems + e.dim(dest, 0) / kShortString);
  forEachChunk(e, chunks, [&](Index, Index begin, Index end) {
    // Past this, the excess would land in another task's bytes.
    Index lastSafe =
        e.loadIndex(starts, {end}) - (kShortString + std::ssize(separator));
    e.forRange(begin, end, [&](Index i) {
      Values span = inlineRegion(e, op.getItem(), i.value);
      Index from = e.index(span[0]), length = e.index(span[1]);
      Index to = e.loadIndex(starts, {i});
      Bool isShort = e.boolean(isContiguous(source));
      isShort = (length <= kShortString) & isShort;
      isShort = (from <= sourceSize - kShortString) & isShort;
      isShort = (to <= lastSafe) & isShort;
      auto copyVector = [&] {
        Value bytes = vector::LoadOp::create(
            e, VectorType::get({kShortString}, e.getI8Type()), source,
            from.value);
        vector::StoreOp::create(e, bytes, dest, to.value);
        storeSeparator(to + length);
      };
      auto copyBytes = [&] {
        // LLVM makes a `memcpy` of this.
        e.forRange(0, length, [&](Index b) {
          Value byte = e.load(source, {from + b});
          e.store(byte, dest, {to + b});
        });
        Index next = e.loadIndex(starts, {i + 1});
        e.when(to + length < next, [&] { storeSeparator(to + length); });
      };
      e.when(isShort, copyVector, copyBytes);
    });
  });
}
