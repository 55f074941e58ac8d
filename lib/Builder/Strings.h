//===- Strings.h - The two layouts of a tensor of strings -------*- C++ -*-===//

#ifndef SEGOPS_LIB_BUILDER_STRINGS_H
#define SEGOPS_LIB_BUILDER_STRINGS_H

#include "Emitter.h"

namespace mlir::segops {

/// The layout inside a function: each string is any span of `bytes`. `begin`
/// and `end` have the shape of the strings, so rearranging moves no bytes.
struct Spans {
  Value begin, end, bytes;
};

/// The layout at an entry point: strings lie end to end, in row-major order.
struct Packed {
  Value offsets, bytes;
};

/// `tensor<?xelement>`, the type of offsets and of bytes.
RankedTensorType getVectorType(Type element);

Spans emitToSpans(Emitter &e, Value strings);
Value emitFromSpans(Emitter &e, Spans spans);
Packed emitToOffsets(Emitter &e, Value strings);
Value emitFromOffsets(Emitter &e, Packed packed, ArrayRef<Index> sizes);

struct SpanToPack {
  Index begin, length;
  Bool addSeparator;
};

/// Lays `count` spans of `bytes` end to end, by a `scan` and a `copy_spans`.
Packed emitPack(Emitter &e, Index count, Value bytes, StringRef separator,
                function_ref<SpanToPack(Index)> getSpan);

/// Likewise for a whole tensor of strings, with no separator.
Packed emitPack(Emitter &e, Spans spans);

} // namespace mlir::segops

#endif // SEGOPS_LIB_BUILDER_STRINGS_H
