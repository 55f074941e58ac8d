//===- Segments.h - The operands of a segment op ----------------*- C++ -*-===//

#ifndef SEGOPS_LIB_DIALECT_TRANSFORMS_DECOMPOSE_SEGMENTS_H
#define SEGOPS_LIB_DIALECT_TRANSFORMS_DECOMPOSE_SEGMENTS_H

#include "segops/Codegen/Tensors.h"

namespace mlir::segops {

/// The checked operands of a segment op: data, ids and `num_segments`.
struct Segments {
  Segments(Emitter &e, Operation *op, StringRef dataName);

  /// The data, or anything of its shape, with one row per id.
  Value toRows(Value data) const { return emitToMatrix(e, data, idsRank); }

  Emitter &e;
  int64_t idsRank;
  /// A signless vector.
  Value ids;
  Index numIds;
  Index numSegments;
  SmallVector<Index> rowSizes;
  Index width;
};

} // namespace mlir::segops

#endif // SEGOPS_LIB_DIALECT_TRANSFORMS_DECOMPOSE_SEGMENTS_H
