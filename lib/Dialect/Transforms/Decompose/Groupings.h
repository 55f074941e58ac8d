//===- Groupings.h - Making and checking offsets and orders -----*- C++ -*-===//

#ifndef SEGOPS_LIB_DIALECT_TRANSFORMS_DECOMPOSE_GROUPINGS_H
#define SEGOPS_LIB_DIALECT_TRANSFORMS_DECOMPOSE_GROUPINGS_H

#include "Segments.h"

namespace mlir::segops {

/// Checks a caller's `offsets`, which has `numSegments + 1` elements, and its
/// `order`, which may be null. The result has vectors that read as signed.
Grouping emitCheckedGrouping(Emitter &e, Value offsets, Value order,
                             Index numSegments, Index numRows,
                             StringRef dataName);

/// Groups the ids of `segments` for several reductions, if it finds at run time
/// that this pays. If not, it has too few offsets to be valid.
Grouping emitSharedGrouping(Emitter &e, const Segments &segments);

/// The segment that holds `position`, which is below the last offset.
Index emitSegmentAt(Emitter &e, const Segments &segments, Index position);

/// For a grouping: the id of each row, or -1 if its order leaves the row out.
/// It is an error if the order repeats one.
Value emitIdsOfRows(Emitter &e, const Segments &segments);

} // namespace mlir::segops

#endif // SEGOPS_LIB_DIALECT_TRANSFORMS_DECOMPOSE_GROUPINGS_H
