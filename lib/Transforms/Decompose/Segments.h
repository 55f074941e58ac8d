//===- Segments.h - The operands of a segment op ----------------*- C++ -*-===//

#ifndef SEGOPS_LIB_TRANSFORMS_DECOMPOSE_SEGMENTS_H
#define SEGOPS_LIB_TRANSFORMS_DECOMPOSE_SEGMENTS_H

#include "Decompose.h"

#include "Builder/Tensors.h"
#include "Groupings.h"

namespace mlir::segops {

/// The segment that holds `position`, which is below the last of `offsets`.
Index emitSegmentAt(Value offsets, Index numSegments, Index position);

/// The checked operands of an op on segments: its data, and either ids with
/// `num_segments`, or offsets with perhaps an order.
struct Segments {
  /// An op on ids needs no `groupings`. With `prefersIds`, one on a grouping
  /// gets the ids of that too, if they are known.
  Segments(Emitter &e, SegmentOpInterface op, Groupings *groupings = nullptr,
           bool prefersIds = false);

  /// The data, or anything of its shape, with one row per id.
  Value toRows(Value data) const { return emitToMatrix(e, data, rowRank); }
  /// The inverse of that.
  Value fromRows(Value matrix) const {
    return emitFromMatrix(e, matrix, dataSizes, rowRank);
  }

  /// For ids: the checked key of a row.
  Key emitKey(Index row) const {
    return ids->checkSegment(ids->load(row), numSegments);
  }

  /// For a grouping.
  Index emitSegmentAt(Index position) const {
    return segops::emitSegmentAt(grouping->getOffsets(), numSegments, position);
  }
  /// For a grouping: the id of each row, or -1 if its order leaves the row out.
  /// It is an error if the order repeats one.
  Value emitIdsOfRows() const;

  Emitter &e;
  /// An op has ids, a grouping, or ids and a grouping as a shortcut.
  std::optional<Indices> ids;
  std::optional<Grouping> grouping;
  SmallVector<Index> dataSizes, rowSizes;
  /// How many dimensions of the data number its rows.
  int64_t rowRank;
  Index numRows, numSegments, width;
};

} // namespace mlir::segops

#endif // SEGOPS_LIB_TRANSFORMS_DECOMPOSE_SEGMENTS_H
