//===- CopySpans.cpp - Laying strings end to end --------------------------===//

#include "Target/CPU/Kernels.h"
#include "Target/CPU/Parallel/Tasks.h"

#include "mlir/Dialect/Vector/IR/VectorOps.h"

using namespace mlir;
using namespace mlir::segops;

///   if the span is short, and a whole vector fits at both ends:
///     copy one vector, then the separator   // the next span overwrites the
///   else:                                   // excess, so nothing branches
///     copy the bytes; if there is room, the separator
void cpu::SpanCopier::emit(Index from, Index length, Index to, Index limit,
                           function_ref<Index()> getEnd) const {
  auto storeSeparator = [&] {
    if (separator.empty())
      return;
    auto type = VectorType::get({std::ssize(separator)}, e.getI8Type());
    Value bytes = arith::ConstantOp::create(
        e, DenseElementsAttr::getFromRawBuffer(
               type, {separator.data(), separator.size()}));
    vector::StoreOp::create(e, bytes, dest, (to + length).value);
  };
  auto copyVector = [&] {
    Value bytes = vector::LoadOp::create(
        e, VectorType::get({kShortString}, e.getI8Type()), source, from.value);
    vector::StoreOp::create(e, bytes, dest, to.value);
    storeSeparator();
  };
  auto copyBytes = [&] {
    // LLVM makes a `memcpy` of this.
    e.forRange(0, length, [&](Index b) {
      Value byte = e.load(source, {from + b});
      e.store(byte, dest, {to + b});
    });
    e.when(to + length < getEnd(), storeSeparator);
  };
  Bool isShort =
      e.boolean(cast<MemRefType>(source.getType()).isLastDimUnitStride());
  isShort = (length <= kShortString) & isShort;
  isShort = (from <= e.dim(source, 0) - kShortString) & isShort;
  isShort = (to <= limit - (kShortString + std::ssize(separator))) & isShort;
  e.when(isShort, copyVector, copyBytes);
}

void cpu::emitKernel(Emitter &e, CopySpansOp op) {
  Value starts = op.getStarts();
  Index numItems = e.index(op.getNumItems());
  SpanCopier copier = {e, op.getSource(), op.getDest(), op.getSeparator()};
  Chunks chunks(numItems, numItems + e.dim(op.getDest(), 0) / kShortString);
  forEachChunk(e, chunks, [&](Index, Index begin, Index end) {
    Index limit = e.loadIndex(starts, {end});
    e.forRange(begin, end, [&](Index i) {
      Values span = inlineRegion(e, op.getItem(), i.value);
      copier.emit(e.index(span[0]), e.index(span[1]), e.loadIndex(starts, {i}),
                  limit, [&] { return e.loadIndex(starts, {i + 1}); });
    });
  });
}
