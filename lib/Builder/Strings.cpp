//===- Strings.cpp - The two layouts of a tensor of strings ---------------===//

#include "Strings.h"

#include "Dialect/Internal/Internal.h"
#include "Tensors.h"

using namespace mlir;
using namespace mlir::segops;

RankedTensorType segops::getVectorType(Type element) {
  return RankedTensorType::get({ShapedType::kDynamic}, element);
}

Spans segops::emitToSpans(Emitter &e, Value strings) {
  Type positions = getPositionsType(strings.getType());
  auto op = ToSpansOp::create(e, positions, positions,
                              getVectorType(e.getI8Type()), strings);
  return {op.getBegin(), op.getEnd(), op.getBytes()};
}

Value segops::emitFromSpans(Emitter &e, Spans spans) {
  Type type = e.getType<StringType>();
  if (auto shaped = dyn_cast<ShapedType>(spans.begin.getType()))
    type = shaped.clone(type);
  return FromSpansOp::create(e, type, spans.begin, spans.end, spans.bytes);
}

Packed segops::emitToOffsets(Emitter &e, Value strings) {
  auto op = ToOffsetsOp::create(e, getVectorType(e.getIndexType()),
                                getVectorType(e.getI8Type()), strings);
  return {op.getOffsets(), op.getBytes()};
}

Value segops::emitFromOffsets(Emitter &e, Packed packed,
                              ArrayRef<Index> sizes) {
  Type type =
      RankedTensorType::get(splitSizes(sizes).first, e.getType<StringType>());
  Value offsets = emitCast(e, packed.offsets, ShapedType::kDynamic);
  Value bytes = emitCast(e, packed.bytes, ShapedType::kDynamic);
  return FromOffsetsOp::create(e, type, offsets, bytes, getValues(sizes));
}

Packed segops::emitPack(Emitter &e, Index count, Value bytes,
                        StringRef separator,
                        function_ref<SpanToPack(Index)> getSpan) {
  Value empty = emitEmpty(e, e.getIndexType(), count + 1);
  auto scan = ScanOp::create(e, empty.getType(), count, empty);
  e.fillRegion(scan.getItem(), e.getIndexType(), [&](ValueRange item) {
    SpanToPack span = getSpan(e.index(item[0]));
    return Values{span.length +
                  e.select(span.addSeparator, std::ssize(separator), 0)};
  });
  Value offsets = scan.getResult(0);

  Value dest = emitEmpty(e, e.getI8Type(), e.loadIndex(offsets, {count}));
  auto copy = CopySpansOp::create(e, dest.getType(), count, bytes, offsets,
                                  dest, separator);
  e.fillRegion(copy.getItem(), e.getIndexType(), [&](ValueRange item) {
    SpanToPack span = getSpan(e.index(item[0]));
    return Values{span.begin, span.length};
  });
  return {emitCast(e, offsets, ShapedType::kDynamic), copy.getResult(0)};
}

Packed segops::emitPack(Emitter &e, Spans spans) {
  Value begins = emitFlatten(e, spans.begin);
  Value ends = emitFlatten(e, spans.end);
  return emitPack(
      e, e.dim(begins, 0), spans.bytes, "", [&](Index i) -> SpanToPack {
        Index begin = e.loadIndex(begins, {i});
        return {begin, e.loadIndex(ends, {i}) - begin, e.boolean(false)};
      });
}
