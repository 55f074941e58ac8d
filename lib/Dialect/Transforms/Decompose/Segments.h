//===- Segments.h - The operands of a segment op ----------------*- C++ -*-===//

#ifndef SEGOPS_LIB_DIALECT_TRANSFORMS_DECOMPOSE_SEGMENTS_H
#define SEGOPS_LIB_DIALECT_TRANSFORMS_DECOMPOSE_SEGMENTS_H

#include "Decompose.h"
#include "Indices.h"

#include "Support/Tensors.h"

namespace mlir::segops {

/// The checked operands of an op on segments: its data, and either ids with
/// `num_segments`, or offsets with perhaps an order.
struct Segments {
  Segments(Emitter &e, Operation *op, StringRef dataName);

  /// The data, or anything of its shape, with one row per id.
  Value toRows(Value data) const { return emitToMatrix(e, data, rowRank); }
  /// The inverse of that.
  Value fromRows(Value matrix) const;

  Emitter &e;
  /// An op has either ids or a grouping.
  std::optional<Indices> ids;
  Grouping grouping;
  SmallVector<Index> dataSizes, rowSizes;
  /// How many dimensions of the data number its rows.
  int64_t rowRank;
  Index numRows, numSegments, width;
};

} // namespace mlir::segops

#endif // SEGOPS_LIB_DIALECT_TRANSFORMS_DECOMPOSE_SEGMENTS_H
