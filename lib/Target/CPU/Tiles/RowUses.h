//===- RowUses.h - Ops that work row by row ---------------------*- C++ -*-===//
//
// A *row* is what one index into the first dimension selects. Only rows of a
// static shape count.
//
//===----------------------------------------------------------------------===//

#ifndef SEGOPS_LIB_TARGET_CPU_TILES_ROWUSES_H
#define SEGOPS_LIB_TARGET_CPU_TILES_ROWUSES_H

#include "Builder/Emitter.h"

namespace mlir::segops::cpu {

/// How an op with one result and no effects takes each row on its own.
struct RowUses {
  static std::optional<RowUses> find(Operation *op);

  /// The operands, of the op or within it, of which step `i` reaches only row
  /// `i`. The first has as many rows as there are steps.
  SmallVector<OpOperand *> uses;
  /// The loop of a linalg op that counts the steps.
  unsigned loop = 0;
  /// Whether the steps add to the whole result, and do not make a row each.
  bool isSum = false;
};

/// Whether row `i` of the result of `op`, which may be null, is a part of row
/// `i` of its first operand, perhaps in another shape.
bool isRowView(Operation *op);

/// What `tensor` is such a view of, or else itself.
Value skipRowViews(Value tensor);

/// Some neighbouring rows.
struct Tile {
  Index first, count;
};

/// The view `op` of `source`, which is a tile.
Value emitViewOfTile(Emitter &e, Operation *op, Value source, Tile tile);

/// A copy of `op`, which has `RowUses`, that takes only the steps of `tile`.
/// `getRows` gives that tile of each use, and `sum` is what a sum adds to.
Value emitOnTile(Emitter &e, Operation *op, Tile tile,
                 function_ref<Value(OpOperand &)> getRows, Value sum);

} // namespace mlir::segops::cpu

#endif // SEGOPS_LIB_TARGET_CPU_TILES_ROWUSES_H
